package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export"
)

// addOutputFlags adds the flags that [writeReports] reads. The command itself
// handles its extra formats.
func addOutputFlags(cmd *cobra.Command, extraFormats ...string) {
	flags := cmd.Flags()
	flags.StringP("format", "f", "text", strings.Join(append(export.FormatNames(), extraFormats...), ", "))
	flags.StringP("output", "o", "", "write to this `file` instead of standard output")
	flags.Bool("all", false, "text: shorten no list, and show all evidence and the rejected values")
	flags.Int("lifetime", export.DefaultLifetime, "`days` after its report's date at which an address expires")
	flags.Bool("include-expired", false, "blocklist, misp: treat expired addresses as current")
	flags.String("max-tlp", "", "leave out reports marked stricter than this `level`: clear, green, amber, amber+strict")
	flags.String("type", "", "write only indicators of these `types`, such as domain,ipv4")
	flags.String("layer-domain", "", "navigator: the layer's `domain`: enterprise, mobile or ics")
}

// writeReports writes the reports that produce adds, as the output flags ask.
// If produce ends in errReported, the output holds the reports that it did add.
func writeReports(cmd *cobra.Command, produce func(add func(*ctimill.Report) error) error) error {
	setting := func(name string) string { return cmd.Flags().Lookup(name).Value.String() }
	format, err := export.ParseFormat(setting("format"))
	if err != nil {
		return err
	}
	opts, err := export.ParseOptions(setting)
	if err != nil {
		return err
	}
	var status error
	write := func(out io.Writer) error {
		w := export.NewWriter(out, format, opts)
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
	if err := writeOutput(cmd, write); err != nil {
		return err
	}
	return status
}
