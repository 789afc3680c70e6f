package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/export"
)

// inputHelp ends the long help of every command that takes inputs.
const inputHelp = `INPUT is a file (PDF, HTML, Markdown, DOCX, XLSX, PPTX, mail, CSV, STIX, MISP,
JSON, XML or text; gzipped or not), a folder, an http(s) URL, or - for standard
input. JSON with "text" or "body" in each row is a document a row.`

// inputFlags are the flags of every command that reads documents.
type inputFlags struct {
	password string
	jobs     uint16
	tlp      document.TLP
	forceTLP *document.TLP
	date     time.Time
	offline  *bool        // the encoder's flag, in a command that has one
	gate     *export.Gate // in a command that prints each document as it is emitted
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f := new(inputFlags)
	cmd.Flags().StringVar(&f.password, "password", "", "password of encrypted PDFs (default $CTIMILL_PASSWORD)")
	cmd.Flags().Uint16Var(&f.jobs, "jobs", 0, "documents to work on at once (default: one for each core)")
	cmd.Flags().Func("tlp", "mark the inputs with at least this TLP `level`", func(s string) (err error) {
		if s == "" {
			return errors.New("it is empty")
		}
		level, err := document.ParseTLP(s)
		f.tlp = f.tlp.Stricter(level)
		return err
	})
	cmd.Flags().Func("force-tlp", "correct a misread marking to this `level`, or to none, even if that loosens it", func(s string) error {
		level, err := input.ParseCorrection(s)
		f.forceTLP = &level
		return err
	})
	cmd.Flags().Func("date", "the `day` on which the inputs were published, as YYYY-MM-DD", func(s string) (err error) {
		f.date, err = document.ParseDate(s)
		return err
	})
	return f
}

// addGate adds --max-tlp, by which [eachInput] leaves documents out.
func (f *inputFlags) addGate(cmd *cobra.Command) {
	f.gate = new(export.Gate)
	share.AddMaxTLP(cmd.Flags(), &f.gate.Max)
}

func (f *inputFlags) options(cmd *cobra.Command) ctimill.InputOptions {
	opts := ctimill.InputOptions{Password: cmp.Or(f.password, os.Getenv("CTIMILL_PASSWORD")), Stdin: cmd.InOrStdin()}
	opts.TLP, opts.ForceTLP, opts.Date = f.tlp, f.forceTLP, f.date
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
		tlp    document.TLP
	}
	opts, passedOver := inputs.options(cmd), make(chan string, len(names))
	opts.PassedOver = func(folder string, paths []string) { passedOver <- passedOverLine(folder, paths) }
	results := ctimill.MapInputs(cmd.Context(), ctimill.Inputs(names, opts), int(inputs.jobs),
		func(ctx context.Context, source string, d *document.Document) (noted, error) {
			value, err := work(ctx, source, d)
			return noted{value, source, d.Notes, d.TLP}, err
		})

	bar := newInputProgress()
	defer bar.Clear() //nolint:errcheck // progress is not output
	var status error
	for result, err := range results {
		if cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		if err == nil && inputs.gate != nil && !inputs.gate.Admit(result.tlp) {
			continue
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
	for len(passedOver) > 0 {
		_ = bar.Clear()
		warn(cmd.ErrOrStderr(), <-passedOver)
	}
	if inputs.gate != nil {
		_ = bar.Clear()
		tellOfGate(cmd, *inputs.gate)
	}
	return status
}

// passedOverLine says how many files of a folder were not read, and names the first.
func passedOverLine(folder string, paths []string) string {
	const named = 5
	var names []string
	for _, path := range paths[:min(len(paths), named)] {
		names = append(names, filepath.Base(path))
	}
	if len(paths) == 1 {
		return fmt.Sprintf("%s: passed over 1 file of a kind that is not read: %s", folder, names[0])
	} else if len(paths) > named {
		names = append(names, "…")
	}
	return fmt.Sprintf("%s: passed over %d files of kinds that are not read: %s", folder, len(paths), strings.Join(names, ", "))
}
