package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
)

// Config says what a [Tagger] is made of. Graph and Model are required.
type Config struct {
	Graph *kg.Graph
	Model *Model
	// Encoder is the pretrained encoder. With none, or with a Model that was
	// trained with none, the method is [Lexical].
	Encoder Encoder
	// AnyEncoder accepts an encoder that Model was not trained with, for the
	// method [Similarity]. Without it, that is an error.
	AnyEncoder bool
	Precision  bert.Precision
	// Linker, unless nil, finds the entities on which a sentence's branches hang,
	// in place of the graph's own matching of names.
	Linker Linker
	// Stance lends its lexical model of stance to a Model that was trained
	// without one, so that advice and denials are still set aside.
	Stance *Model
	// Domains are those whose techniques are inferred; nil means Enterprise.
	// A stated id is reported whatever its domain.
	Domains []kg.Domain
	// CacheDir keeps packed weights and techniques' vectors; "" means no cache.
	CacheDir string
}

// A Tagger finds threat actions and techniques. It is safe for concurrent use.
type Tagger struct {
	model       *Model
	method      Method
	catalog     *catalog
	calibration *link.Calibration

	stance *Model // the one whose model of stance is used; may be nil

	network      *network // nil under Lexical, and without heads unless Trained
	descriptions *task.Index
	patterns     *task.Index
	patternIDs   []string // sorted
}

// A Linker returns the entities that a text names, in order.
type Linker func(text string) []kg.Mention

// NewTagger loads the encoder, if there is one, with the model's adapter. It
// computes the vectors of the techniques that are in neither the model nor the
// cache, which for a new encoder are all.
func NewTagger(ctx context.Context, cfg Config) (*Tagger, error) {
	if cfg.Graph == nil || cfg.Model == nil {
		return nil, errors.New("a tagger needs a graph and a model")
	}
	method := Similarity
	switch own := cfg.Model.Encoder(); {
	case cfg.Encoder == Encoder{}, own == Encoder{}:
		method = Lexical
	case own.SHA256 == cfg.Encoder.SHA256:
		method = Trained
	case !cfg.AnyEncoder:
		return nil, fmt.Errorf("the model was trained with the encoder %s (SHA-256 %.12s), not %s (%.12s)",
			own.Name, own.SHA256, cfg.Encoder.Name, cfg.Encoder.SHA256)
	}
	if err := cmp.Or(cfg.Model.check(method), cfg.Stance.check(Lexical)); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return newTagger(ctx, cfg, method)
}

func newTagger(ctx context.Context, cfg Config, method Method) (*Tagger, error) {
	if len(cfg.Domains) == 0 {
		cfg.Domains = []kg.Domain{kg.Enterprise}
	}
	mf := &cfg.Model.manifest
	t := &Tagger{model: cfg.Model, method: method, catalog: newCatalog(cfg.Graph, cfg.Domains, mf), calibration: mf.Calibrations[method]}
	if len(t.catalog.ids) == 0 {
		return nil, fmt.Errorf("the knowledge graph has no ATT&CK techniques of the domains %v", cfg.Domains)
	}
	for _, m := range []*Model{cfg.Stance, cfg.Model} {
		if m != nil && m.stance != nil {
			t.stance = m
		}
	}
	if method == Lexical {
		return t, nil
	}
	options := bert.Options{Precision: cfg.Precision, CacheDir: cfg.CacheDir}
	var err error
	if method == Trained {
		if options.Adapter, err = bert.NewAdapter(under(cfg.Model.tensors, adapterPrefix)); err != nil {
			return nil, err
		}
	}
	encoder, err := bert.Load(cfg.Encoder.Dir, options)
	if err != nil {
		return nil, err
	}
	if t.network = newNetwork(encoder, cfg.Graph, cfg.Linker, mf); method == Trained {
		t.network.addHeads(mf)
		err = t.network.Restore(under(cfg.Model.tensors, headsPrefix))
	}
	if err == nil {
		err = t.loadVectors(ctx, cfg)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close releases the encoder. The tagger must not be used afterwards.
func (t *Tagger) Close() error {
	if t.network == nil {
		return nil
	}
	return t.network.Close()
}

// FindsMentions reports whether the tagger has a head for names.
func (t *Tagger) FindsMentions() bool { return t.network != nil && t.network.names != nil }

// Method returns the way in which the tagger finds techniques.
func (t *Tagger) Method() Method { return t.method }
