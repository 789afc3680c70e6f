package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// inputHelp ends the long help of every command that takes inputs.
const inputHelp = `INPUT is a file (PDF, HTML, Markdown, DOCX, CSV or text; gzipped or not), a
folder, an http(s) URL, or - for standard input. A JSON Lines file with "text"
or "body" in each row is a document a row.`

// inputFlags are the flags of every command that reads documents.
type inputFlags struct {
	password string
	jobs     uint16
	offline  *bool // the encoder's flag, in a command that has one
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := new(inputFlags)
	cmd.Flags().StringVar(&f.password, "password", "", "password of encrypted PDFs (default $CTIMILL_PASSWORD)")
	cmd.Flags().Uint16Var(&f.jobs, "jobs", 0, "documents to work on at once (default: one for each core)")
	return f
}

func (f *inputFlags) options(cmd *cobra.Command) ctimill.InputOptions {
	opts := ctimill.InputOptions{Password: cmp.Or(f.password, os.Getenv("CTIMILL_PASSWORD")), Stdin: cmd.InOrStdin()}
	if f.offline == nil || !*f.offline {
		opts.Client = &http.Client{Timeout: 2 * time.Minute}
	}
	return opts
}

// eachInput calls work on the inputs in parallel, and emit on the results in
// order. It prints each document's notes. An input that fails is reported and
// the rest go on, after which the error is errReported; an error of emit ends
// the run.
func eachInput[T any](cmd *cobra.Command, inputs *inputFlags, names []string,
	work func(ctx context.Context, source string, d *document.Document) (T, error), emit func(T) error,
) error {
	type noted struct {
		value  T
		source string
		notes  []string
	}
	results := ctimill.MapInputs(cmd.Context(), ctimill.Inputs(names, inputs.options(cmd)), int(inputs.jobs),
		func(ctx context.Context, source string, d *document.Document) (noted, error) {
			value, err := work(ctx, source, d)
			return noted{value, source, d.Notes}, err
		})

	bar := newInputProgress()
	defer bar.Clear() //nolint:errcheck // progress is not output
	var status error
	for result, err := range results {
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		if err != nil || len(result.notes) > 0 || isTerminal(cmd.OutOrStdout()) {
			_ = bar.Clear()
		}
		for _, note := range result.notes {
			warn(cmd.ErrOrStderr(), result.source+": "+note)
		}
		if errors.Is(err, document.ErrPassword) {
			err = fmt.Errorf("%w; give it with --password", err)
		}
		if err != nil {
			warn(cmd.ErrOrStderr(), err)
			status = errReported
		} else if err := emit(result.value); err != nil {
			return err
		}
		_ = bar.Add(1)
	}
	return status
}
