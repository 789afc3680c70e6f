package main

import (
	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/weights/builtin"
)

// addTaggerFlags adds the flags that choose a tagger, and returns its maker.
func addTaggerFlags(cmd *cobra.Command) func() (*action.Tagger, error) {
	encoder := addEncoderFlags(cmd)
	addGraphFlag(cmd)
	dir := cmd.Flags().String("model", "", "`folder` of a model that \"ctimill train\" made, in place of the built-in one")
	return func() (_ *action.Tagger, err error) {
		cfg := action.Config{AnyEncoder: *dir == "", CacheDir: encoder.bertOptions().CacheDir, Precision: encoder.bertOptions().Precision}
		if cfg.Graph, err = loadGraph(cmd); err != nil {
			return nil, err
		}
		if *dir == "" {
			cfg.Model, err = action.ParseModel(builtin.Techniques())
		} else {
			cfg.Model, err = action.OpenModel(*dir)
		}
		if err != nil {
			return nil, err
		}
		if !encoder.none() {
			found, err := encoder.find(cmd)
			if err != nil {
				return nil, err
			}
			cfg.Encoder = action.Encoder(found)
		}
		return action.NewTagger(cmd.Context(), cfg)
	}
}
