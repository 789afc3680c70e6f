package ctimill

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

// NoEncoder is the [Config.Encoder] that leaves techniques to the lexical model.
const NoEncoder = "none"

// Config chooses an [Analyzer]'s models and knowledge. The zero value uses the
// built-in ones, and the default encoder if it is on this machine.
type Config struct {
	// Encoder is a folder, a hub id or [NoEncoder]. One that is named and
	// cannot be had is an error. The default is the model's own.
	Encoder string
	// Hub says whether an encoder may be downloaded. By default it may not.
	Hub hub.Options
	// Precision is that of the encoder's arithmetic. The default is int8 on
	// a processor that has fast kernels for it, and otherwise float32.
	Precision bert.Precision
	// Model is the folder of a technique model that [action.Model.Save] wrote.
	// The default is the built-in model.
	Model string
	// Classifier tells threat articles from others; default [builtin.Classifier].
	Classifier *article.Classifier
	// Entities judges names, roles, targets and claims; default [builtin.Entities].
	Entities *entity.Model

	// Graph is the knowledge graph; default [builtin.Graph].
	Graph *kg.Graph
	// Domains are the parts of ATT&CK in which to look for techniques; default
	// Enterprise.
	Domains []kg.Domain
	// IndicatorModel tells indicators from other values; default [hbksl.Builtin].
	IndicatorModel *hbksl.Model
	// Allow holds values that are never indicators.
	Allow *hbksl.Allowlist
	// Have names the defences that the site has, as for [NewAdvisor].
	Have []string
}

// NewTagger returns the tagger of actions and techniques that an [Analyzer] with
// the same configuration has, for use on single sentences. Unlike [NewAnalyzer]
// it fails if the default encoder cannot be had. The caller closes it.
func NewTagger(ctx context.Context, c Config) (*action.Tagger, error) {
	parts, unavailable, err := c.load(ctx)
	if err = errors.Join(err, unavailable); err != nil {
		return nil, err
	}
	return action.NewTagger(ctx, parts)
}

// load gathers the tagger's parts, side by side. If only the default encoder is
// missing, the parts lack it and unavailable says why.
func (c Config) load(ctx context.Context) (parts action.Config, unavailable, err error) {
	parts = action.Config{Graph: c.Graph, AnyEncoder: c.Model == "", Domains: c.Domains, CacheDir: hub.CacheDir()}
	parts.Precision = cmp.Or(c.Precision, bert.Fastest())
	var group errgroup.Group
	if c.Graph == nil {
		group.Go(func() error {
			parts.Graph = builtin.Graph()
			return nil
		})
	}
	group.Go(func() (err error) {
		if parts.Model, err = c.loadModel(); err != nil {
			return err
		}
		if c.Model != "" {
			if parts.Stance, err = (Config{}).loadModel(); err != nil {
				return err
			}
		}
		name := c.Encoder
		if name == "" && c.Model != "" {
			name = cmp.Or(parts.Model.Encoder().Name, NoEncoder)
		}
		if name == NoEncoder {
			return nil
		}
		found, err := hub.Find(ctx, name, c.Hub)
		if c.Encoder == "" && errors.Is(err, hub.ErrUnavailable) {
			unavailable = err
			return nil
		}
		parts.Encoder = action.Encoder(found)
		return err
	})
	err = group.Wait()
	return parts, unavailable, err
}

func (c Config) loadModel() (*action.Model, error) {
	if c.Model != "" {
		return action.OpenModel(c.Model)
	}
	model, err := action.ParseModel(builtin.Techniques())
	if err != nil {
		return nil, fmt.Errorf("the built-in technique model: %w", err)
	}
	return model, nil
}
