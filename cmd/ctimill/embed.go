package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/weights/hub"
)

const (
	embedBatch   = 1024     // lines
	maxEmbedLine = 64 << 20 // bytes
)

func embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Turn lines of text into vectors",
		Long: `Print a JSON array for each line of standard input, as soon as it arrives: the
mean of its tokens' states in the plain encoder, with no adapter and no knowledge.`,
		Example: `  echo "The loader injects into explorer.exe." | ctimill embed
  ctimill embed --encoder google-bert/bert-base-uncased --precision f32 <sentences.txt`,
		Args: cobra.NoArgs,
	}
	encoder := addEncoderFlags(cmd)
	var opts bert.Options
	cmd.Flags().BoolVar(&opts.SentenceTransformers, "sentence-transformers", false, "cut, pool and normalise as the encoder's modules.json declares")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		encoder.update = opts.SentenceTransformers // an earlier download may lack modules.json
		found, err := encoder.find(cmd)
		if err != nil {
			return err
		}
		opts.Precision, opts.CacheDir = cmp.Or(bert.Precision(encoder.precision), bert.Fastest()), hub.CacheDir()
		model, err := bert.Load(found.Dir, opts)
		if err != nil {
			return err
		}
		defer model.Close()
		if task := model.Task(); task != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), terminal.Line(fmt.Sprintf(
				"ctimill: %s has a head for %s, which embed does not run: these are its hidden states, not its scores", found.Name, task)))
		}
		return embedLines(cmd.Context(), model, stdin(cmd), cmd.OutOrStdout())
	}
	return cmd
}

func embedLines(ctx context.Context, model *bert.Model, r io.Reader, w io.Writer) error {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	in, out := plaintext.Lines(text, maxEmbedLine), bufio.NewWriter(w)
	lines := func(yield func(string) bool) {
		for in.Scan() {
			if !yield(in.Text()) {
				return
			}
		}
	}
	for batch := range batches(ctx, lines, embedBatch) {
		vectors, err := model.Embed(ctx, batch)
		for i := 0; i < len(vectors) && err == nil; i++ {
			err = json.NewEncoder(out).Encode(vectors[i])
		}
		if err := cmp.Or(err, out.Flush()); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := in.Err(); err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	return nil
}
