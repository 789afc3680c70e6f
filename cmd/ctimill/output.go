package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
)

// outputFlags are the flags of the commands that write reports.
type outputFlags struct {
	format  string
	path    string
	options export.Options

	// What the output must not replace, which the command sets.
	store  string
	inputs []string
}

// addOutputFlags adds them. The command itself handles its extra formats.
func addOutputFlags(cmd *cobra.Command, extraFormats ...string) *outputFlags {
	flags, f := cmd.Flags(), new(outputFlags)
	flags.StringVarP(&f.format, "format", "f", "text", strings.Join(append(export.FormatNames(), extraFormats...), ", "))
	flags.StringVarP(&f.path, "output", "o", "", "write to this `file` instead of standard output")
	share.AddOptions(flags, &f.options)
	return f
}

// writeReports writes the reports that produce adds, as the output flags ask.
// If produce ends in errReported, the output holds the reports that it did add.
func (f *outputFlags) writeReports(cmd *cobra.Command, produce func(add func(*ctimill.Report) error) error) error {
	format, err := export.ParseFormat(f.format)
	if err != nil {
		return err
	}
	var status error
	write := func(out io.Writer) error {
		w := export.NewWriter(out, format, f.options)
		added := false
		status = produce(func(r *ctimill.Report) error {
			added = true
			return w.Add(r)
		})
		if status != nil && (!added || !errors.Is(status, errReported)) {
			return status
		}
		err := w.Close()
		for _, notice := range w.Notices() {
			warn(cmd.ErrOrStderr(), notice)
		}
		return err
	}
	if err := f.write(cmd, write); err != nil {
		return err
	}
	return status
}
