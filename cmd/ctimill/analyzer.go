package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/hub"
)

// modelFlags are the flags of every command that finds techniques.
type modelFlags struct {
	encoder    *encoderFlags
	graph      *graphFlag
	classifier *classifierFlag
	indicators *indicatorModelFlag
	model      string
	entities   string
	domains    []string
	allow      []string
}

// addTaggerFlags adds the flags that choose the encoder, the model and the graph.
func addTaggerFlags(cmd *cobra.Command) *modelFlags {
	f := &modelFlags{encoder: addEncoderFlags(cmd), graph: addGraphFlag(cmd), classifier: new(classifierFlag), indicators: new(indicatorModelFlag)}
	cmd.Flags().StringVar(&f.model, "model", "", "`folder` of a technique model that \"ctimill train\" made (default the built-in one)")
	cmd.Flags().StringSliceVar(&f.domains, "domain", nil, "ATT&CK `domains` to find techniques in: enterprise (the default), mobile, ics")
	return f
}

// addAnalyzerFlags adds those and the flags of the rest of the pipeline.
func addAnalyzerFlags(cmd *cobra.Command) *modelFlags {
	f := addTaggerFlags(cmd)
	f.classifier, f.indicators = addClassifierFlag(cmd), addIndicatorModelFlag(cmd)
	cmd.Flags().StringVar(&f.entities, "entities", "", "`file` of a model that \"ctimill train entities\" made (default the built-in one)")
	cmd.Flags().StringArrayVar(&f.allow, "allow", nil, "never report what this `file` lists: values, a MISP warning list, or a folder of those (repeatable)")
	return f
}

func (f *modelFlags) config() (c ctimill.Config, err error) {
	c = ctimill.Config{Encoder: f.encoder.name, Hub: f.encoder.hubOptions(), Precision: bert.Precision(f.encoder.precision), Model: f.model}
	for _, name := range f.domains {
		domain, err := kg.ParseDomain(name)
		if err != nil {
			return c, err
		}
		c.Domains = append(c.Domains, domain)
	}
	if c.Allow, err = hbksl.ReadAllowlist(f.allow...); err != nil {
		return c, err
	}
	if c.IndicatorModel, err = f.indicators.load(); err != nil {
		return c, err
	}
	if f.classifier.path != "" {
		if c.Classifier, err = f.classifier.load(); err != nil {
			return c, err
		}
	}
	if f.entities != "" {
		if c.Entities, err = entity.OpenModel(f.entities); err != nil {
			return c, err
		}
	}
	// The built-in graph is left to load beside the models.
	if f.graph.path != "" {
		c.Graph, err = f.graph.load()
	}
	return c, err
}

// tagger returns the tagger that the flags ask for, and never a lesser one.
func (f *modelFlags) tagger(cmd *cobra.Command) (*action.Tagger, error) {
	c, err := f.config()
	if err != nil {
		return nil, err
	}
	t, err := ctimill.NewTagger(cmd.Context(), c)
	return t, explainEncoder(err)
}

// newAnalyzer returns an analyzer, and says so if it lacks the encoder.
func newAnalyzer(cmd *cobra.Command, c ctimill.Config) (*ctimill.Analyzer, error) {
	a, err := ctimill.NewAnalyzer(cmd.Context(), c)
	if err != nil {
		return nil, explainEncoder(err)
	}
	if reason := a.Fallback(); reason != nil {
		warn(cmd.ErrOrStderr(), fmt.Errorf("no encoder, so techniques come from the lexical model: %w", explainEncoder(reason)))
	}
	return a, nil
}

func explainEncoder(err error) error {
	if errors.Is(err, hub.ErrUnavailable) {
		return fmt.Errorf(`%w; see "ctimill model pull --help"`, err)
	}
	return err
}
