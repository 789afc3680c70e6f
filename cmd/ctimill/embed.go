package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/internal/plaintext"
)

const (
	embedBatch   = 1024     // lines
	maxEmbedLine = 64 << 20 // bytes
)

func embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Turn lines of text into vectors",
		Long: `Print a JSON array for each line of standard input: the mean of its tokens'
states in the plain encoder, with no adapter and no knowledge.`,
		Example: `  echo "The loader injects into explorer.exe." | ctimill embed
  ctimill embed --encoder google-bert/bert-base-uncased --precision f32 <sentences.txt`,
		Args: cobra.NoArgs,
	}
	encoder := addEncoderFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		model, err := encoder.load(cmd)
		if err != nil {
			return err
		}
		defer model.Close()

		text, err := plaintext.NewReader(stdin(cmd))
		if err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		in := plaintext.Lines(text, maxEmbedLine)
		out := json.NewEncoder(cmd.OutOrStdout())
		for more := true; more; {
			var lines []string
			for len(lines) < embedBatch && more {
				if more = in.Scan(); more {
					lines = append(lines, in.Text())
				}
			}
			vectors, err := model.Embed(cmd.Context(), lines)
			for i := 0; i < len(vectors) && err == nil; i++ {
				err = out.Encode(vectors[i])
			}
			if err != nil {
				return err
			}
		}
		if err := in.Err(); err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		return nil
	}
	return cmd
}
