package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

// outputFlags are the flags of the commands that write reports.
type outputFlags struct {
	format    string
	path      string
	overwrite bool
	options   export.Options

	// What the output must not replace, which the command sets.
	store  string
	inputs []string
}

func addOutputFlags[F ~string](cmd *cobra.Command, formats []F) *outputFlags {
	flags, f, names := cmd.Flags(), new(outputFlags), make([]string, len(formats))
	for i, format := range formats {
		names[i] = string(format)
	}
	flags.StringVarP(&f.format, "format", "f", "text", strings.Join(names, ", "))
	flags.StringVarP(&f.path, "output", "o", "", "write to this `file` instead of standard output")
	flags.BoolVar(&f.overwrite, "overwrite", false, "let --output replace a text file that is no earlier output")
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
	err = f.write(cmd, func(out io.Writer) (share.Outcome, error) {
		w := export.NewWriter(out, format, f.options)
		status = produce(w.Add)
		if admitted, withheld := w.Gate().Counts(); status != nil && (admitted+withheld == 0 || !errors.Is(status, errReported)) {
			return share.Outcome{}, status
		}
		err := w.Close()
		return share.Outcome{Marking: w.Gate().Marking(), Notices: w.Notices()}, err
	})
	return cmp.Or(err, status)
}

// write gives write the file that --output names, or standard output, and then
// prints its notices.
func (f *outputFlags) write(cmd *cobra.Command, write func(io.Writer) (share.Outcome, error)) error {
	var outcome share.Outcome
	writeTo := func(w io.Writer) (err error) {
		if outcome, err = write(w); err == nil {
			for _, notice := range outcome.Notices {
				warn(cmd.ErrOrStderr(), notice)
			}
		}
		return err
	}
	file, err := os.Stat(f.path)
	stdout, _ := os.Stdout.Stat()
	switch {
	case f.path == "" || f.path == "-" || os.SameFile(file, stdout):
		return writeTo(cmd.OutOrStdout())
	case err == nil && !file.Mode().IsRegular(): // a device or a pipe, which cannot be replaced
		out, err := os.OpenFile(f.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(writeTo(out), out.Close())
	}
	if err := f.checkTarget(file); err != nil {
		return err
	}
	restricted := func() bool { return export.Restricted(outcome.Marking) }
	if err := atomicfile.WriteGuarded(f.path, writeTo, restricted); err != nil {
		return err
	}
	if restricted() && file != nil && file.Mode().Perm()&0o077 != 0 {
		warn(cmd.ErrOrStderr(), fmt.Sprintf("%s is now %s, so only you can read it", f.path, view.TLP(outcome.Marking)))
	}
	return nil
}

// tellOfGate ends an output that may have no place for a marking.
func tellOfGate(cmd *cobra.Command, gate export.Gate) {
	if notice := gate.Notice(); notice != "" {
		warn(cmd.ErrOrStderr(), notice)
	}
	if export.Restricted(gate.Marking()) {
		warn(cmd.ErrOrStderr(), "this output is "+view.TLP(gate.Marking()))
	}
}
