package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/kg"
)

const checkpointFile = "checkpoint.safetensors"

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train --out DIR FILE...",
		Short: "Train a model of threat actions and techniques",
		Long: `Train a model of threat actions and techniques, for the --model flag of other
commands.

FILE is JSON Lines as "ctimill tag" prints it, CoNLL with BIO tags, or an ATT&CK
bundle, gzipped or not. Each teaches only what it annotates. Give a file with
--closed or --dev-closed if its annotators chose from a fixed list of techniques,
so that its rows deny no other technique.

The dev files choose the epoch, calibrate the scores and set the thresholds.
After Ctrl-C, the same command goes on from where it was. With --encoder none the
model is lexical, finds no actions, and takes seconds.`,
		Example: `  ctimill train --out my-model --dev dev.jsonl train.jsonl
  ctimill train --out my-model --dev dev.jsonl train.jsonl enterprise-attack.json
  ctimill train --out tram --closed tram2/train.jsonl.gz --dev-closed tram2/dev.jsonl.gz
  ctimill train --out words --encoder none --dev dev.jsonl train.jsonl`,
	}
	cmd.AddCommand(trainAdviceCommand(), trainArticlesCommand(), trainEntitiesCommand(), trainIndicatorsCommand())
	flags, cfg := cmd.Flags(), action.TrainConfig{Settings: action.DefaultSettings()}
	out := flags.String("out", "", "`folder` for the model and its checkpoint")
	closed := flags.StringArray("closed", nil, "training `file` labelled from a fixed list of techniques")
	dev := flags.StringArray("dev", nil, "development `file`")
	devClosed := flags.StringArray("dev-closed", nil, "development `file` labelled from a fixed list of techniques")
	holdOut := flags.StringArray("hold-out", nil, "test `file`: ATT&CK's examples that cite its reports are not trained on")
	addSettingsFlags(cmd, &cfg.Settings)
	trees := addTreeFlags(cmd)
	encoder := addEncoderFlags(cmd)
	_ = flags.MarkHidden("precision") // training has no choice
	graph := addGraphFlag(cmd)
	_ = cmd.MarkFlagRequired("out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if len(paths)+len(*closed) == 0 {
			return errors.New("no file to train on")
		}
		if trees.Budget > 0 {
			cfg.Settings.Knowledge = trees
		}
		if cfg.Graph, err = graph.load(); err != nil {
			return err
		}
		if cfg.Data, err = readDatasets(cfg.Graph, paths, *closed); err != nil {
			return err
		}
		if cfg.Dev, err = readDatasets(cfg.Graph, *dev, *devClosed); err != nil {
			return err
		}
		tests, err := readDatasets(cfg.Graph, *holdOut, nil)
		if err != nil {
			return err
		}
		for _, d := range tests {
			for _, row := range d.Rows {
				cfg.HoldOut = append(cfg.HoldOut, row.Doc)
			}
		}
		if !encoder.none() {
			found, err := encoder.find(cmd)
			if err != nil {
				return err
			}
			cfg.Encoder = action.Encoder(found)
		}
		if err := os.MkdirAll(*out, 0o777); err != nil {
			return err
		}
		cfg.Checkpoint, cfg.Progress = filepath.Join(*out, checkpointFile), trainingProgress(cmd.ErrOrStderr())
		model, err := action.Train(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		if err := model.Save(*out); err != nil {
			return err
		}
		if err := os.Remove(cfg.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "model %s is in %s\n", model.ID(), terminal.Line(*out))
		return err
	}
	return cmd
}

func addSettingsFlags(cmd *cobra.Command, s *action.Settings) {
	flags := cmd.Flags()
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "seed of all random choices")
	flags.IntVar(&s.Epochs, "epochs", s.Epochs, "most epochs")
	flags.IntVar(&s.Patience, "patience", s.Patience, "stop after this many epochs without a better dev score")
	flags.IntVar(&s.Batch, "batch", s.Batch, "sentences a step")
	flags.IntVar(&s.Rank, "rank", s.Rank, "rank of the LoRA adapter; 0 trains all weights, and wants a --rate near 0.0001")
	flags.IntVar(&s.Frozen, "frozen", s.Frozen, "lowest layers to leave untrained; with any, letter case is not learnt")
	flags.Float64Var(&s.Rate, "rate", s.Rate, "learning rate of the encoder")
	flags.Float64Var(&s.HeadRate, "head-rate", s.HeadRate, "learning rate of the heads")
	flags.Float64Var(&s.Dropout, "dropout", s.Dropout, "dropout in the encoder")
	flags.Float64Var(&s.Negatives, "negatives", s.Negatives, "share of the rows without any label that an epoch draws")
	flags.IntVar(&s.Procedures, "procedures", s.Procedures, "an epoch draws √(n × this) of a technique's n examples in ATT&CK")
	flags.BoolVar(&s.DeedsOnly, "deeds-only", false, `make the model leave out verbs such as "contains" and "uses", which a parser marks too`)
}

func addTreeFlags(cmd *cobra.Command) *kg.TreeOptions {
	flags, trees := cmd.Flags(), action.DefaultKnowledge()
	flags.IntVar(&trees.Budget, "budget", 0, "hang up to this many `tokens` of knowledge on each sentence, as K-CTIAA does")
	flags.Float64Var(&trees.Threshold, "threshold", trees.Threshold, "relevance that a branch of knowledge must exceed; -1 prunes none")
	flags.BoolVar(&trees.Symmetric, "symmetric", false, "let a branch see only its entity, as in K-BERT")
	return trees
}

func readDatasets(g *kg.Graph, open, closed []string) ([]action.Dataset, error) {
	var sets []action.Dataset
	for i, path := range append(closed[:len(closed):len(closed)], open...) {
		d, err := action.ReadDataset(path, g)
		if err != nil {
			return nil, err
		}
		d.Closed = i < len(closed)
		sets = append(sets, d)
	}
	return sets, nil
}

// trainingProgress prints each note, and the steps in one line that a terminal
// overwrites and a log gets once a minute.
func trainingProgress(w io.Writer) func(action.Progress) {
	erase, end, interval := "", "\n", time.Minute
	if isTerminal(w) {
		erase, end, interval = "\r\x1b[K", "", time.Second/4
	}
	shown := time.Now()
	return func(p action.Progress) {
		switch {
		case p.Note != "":
			fmt.Fprintf(w, "%s%s\n", erase, p.Note)
		case time.Since(shown) >= interval:
			shown = time.Now()
			fmt.Fprintf(w, "%sstep %d of %d, loss %.3f, %s left%s", erase, p.Step, p.Steps, p.Loss, p.Left.Round(time.Second), end)
		}
	}
}

// checkReplaceable refuses a path that holds anything but a model that parse reads.
func checkReplaceable[Model any](path, kind string, parse func([]byte) (Model, error)) error {
	if old, _ := os.ReadFile(path); len(old) > 0 {
		if _, err := parse(old); err != nil {
			return fmt.Errorf("%s: not replaced, since it is no %s that this ctimill reads: %w", path, kind, err)
		}
	}
	return nil
}
