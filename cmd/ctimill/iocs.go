package main

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/article"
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
reason, evidence and places of each. For a blocklist that heeds the age and TLP
marking of reports, see "ctimill analyze --format blocklist".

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
	inputs := addInputFlags(cmd)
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
		// Little stays live between documents, so the collector would run every few
		// megabytes. This block is never touched, and spaces its runs out.
		defer runtime.KeepAlive(make([]byte, 32<<20))
		return eachInput(cmd, inputs, names, func(_ context.Context, source string, d *document.Document) (iocsRecord, error) {
			topics := func() []string { return article.Topics(d, 10) }
			return iocsRecord{source, d.TLP, hbksl.Extract(d, hbksl.Options{Topics: topics, Allow: allowlist, Types: types})}, nil
		}, iocsWriter(cmd.OutOrStdout(), *format, *explain))
	}
	return cmd
}
