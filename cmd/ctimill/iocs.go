package main

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

func iocsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "iocs INPUT...",
		Short: "List the indicators of compromise in documents",
		Long: `List the values that each document gives as indicators of compromise, and leave
out its references, legitimate sites and victims. It needs no encoder.

Formats: text is defanged, for people. list prints live values, one a line, each
once. json is a line a document, with live values, the rejected ones, and the
reason, evidence and places of each. For a list that is safe to block unread, and
heeds the age and marking of reports, see "ctimill analyze --format blocklist".

` + inputHelp,
		Example: `  ctimill iocs report.pdf
  ctimill iocs --explain page.html
  ctimill iocs --allow ours.txt --allow misp-warninglists/lists/tranco10k reports/
  ctimill iocs --format list --type domain,ipv4 reports/ > hosts.txt`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, "text, list or json", "list", "json")
	explain := cmd.Flags().Bool("explain", false, "show the reason and evidence for each value, and the rejected values")
	allow := cmd.Flags().StringArray("allow", nil, "never report what this `file` lists: values, a MISP warning list, or a folder of those (repeatable)")
	typeNames := cmd.Flags().StringSlice("type", nil, "report only these `types`, such as domain,url,ipv4,sha256")
	inputs, modelFlag := addInputFlags(cmd), addIndicatorModelFlag(cmd)
	inputs.addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		types := make([]ioc.Type, len(*typeNames))
		for i, name := range *typeNames {
			if types[i], err = ioc.ParseType(name); err != nil {
				return err
			}
		}
		allowlist, err := hbksl.ReadAllowlist(*allow...)
		if err != nil {
			return err
		}
		model, err := modelFlag.load()
		if err != nil {
			return err
		}
		// Little stays live between documents, so the collector would run every few
		// megabytes. This block is never touched, and spaces its runs out.
		defer runtime.KeepAlive(make([]byte, 32<<20))
		return eachInput(cmd, inputs, names, func(_ context.Context, source string, d *document.Document) (iocsRecord, error) {
			return iocsRecord{source, d.TLP, hbksl.Extract(d, hbksl.Options{Model: model, Allow: allowlist, Types: types})}, nil
		}, iocsWriter(cmd.OutOrStdout(), *format, *explain, len(types) > 0))
	}
	return cmd
}

// An indicatorModelFlag names a model that "ctimill train indicators" made.
type indicatorModelFlag struct{ path string }

func addIndicatorModelFlag(cmd *cobra.Command) *indicatorModelFlag {
	f := new(indicatorModelFlag)
	cmd.Flags().StringVar(&f.path, "indicator-model", "", "`file` of a model that \"ctimill train indicators\" made (default the built-in one)")
	return f
}

// load returns nil for the built-in model.
func (f *indicatorModelFlag) load() (*hbksl.Model, error) {
	if f.path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	model, err := hbksl.LoadModel(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return model, nil
}
