package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

func init() { commands = append(commands, iocsCommand) }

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
	format := cmd.Flags().String("format", "text", "text, list or json")
	explain := cmd.Flags().Bool("explain", false, "show the reason and evidence for each value, and the rejected values")
	allow := cmd.Flags().StringArray("allow", nil, "never report what `FILE` lists: values, a MISP warning list, or a folder of those (repeatable)")
	typeNames := cmd.Flags().StringSlice("type", nil, "report only these `types`, such as domain,url,ipv4,sha256")
	addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		write, err := iocsWriter(cmd.OutOrStdout(), *format, *explain)
		if err != nil {
			return err
		}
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
		return eachInput(cmd, names, func(_ context.Context, source string, d *document.Document) (iocsRecord, error) {
			topics := func() []string { return article.Topics(d, 10) }
			return iocsRecord{source, hbksl.Extract(d, hbksl.Options{Topics: topics, Allow: allowlist, Types: types})}, nil
		}, write)
	}
	return cmd
}

type iocsRecord struct {
	Source string
	hbksl.Result
}

// writeJSON writes the record as one line, a value at a time, since that of a
// long feed runs to hundreds of megabytes.
func (r iocsRecord) writeJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(terminal.EscapeJSON(&encoded))
	encoder.SetEscapeHTML(false)
	var err error
	put := func(before string, value any) {
		encoded.Reset()
		encoded.WriteString(before)
		err = cmp.Or(err, encoder.Encode(value))
		_, _ = out.Write(bytes.TrimSuffix(encoded.Bytes(), []byte("\n"))) // Flush reports the error
	}
	list := func(before string, values []hbksl.Indicator) {
		_, _ = out.WriteString(before)
		comma := ""
		for i := range values {
			put(comma, &values[i])
			comma = ","
		}
	}
	put(`{"source":`, r.Source)
	list(`,"indicators":[`, r.Indicators)
	list(`],"rejected":[`, r.Rejected)
	_, _ = out.WriteString("]}\n")
	return cmp.Or(err, out.Flush())
}

func iocsWriter(w io.Writer, format string, explain bool) (func(iocsRecord) error, error) {
	switch format {
	case "json":
		return func(r iocsRecord) error { return r.writeJSON(w) }, nil
	case "list":
		seen := make(map[string]bool)
		return func(r iocsRecord) error {
			var b strings.Builder
			for _, i := range r.Indicators {
				if !seen[i.Value] {
					seen[strings.Clone(i.Value)] = true
					b.WriteString(terminal.Line(i.Value) + "\n")
				}
			}
			_, err := io.WriteString(w, b.String())
			return err
		}, nil
	case "text":
		return func(r iocsRecord) error {
			var b strings.Builder
			fmt.Fprintf(&b, "%s: %d kept, %d rejected\n", terminal.Line(r.Source), len(r.Indicators), len(r.Rejected))
			printIOCs(&b, r.Indicators, explain)
			if explain {
				printIOCs(&b, r.Rejected, explain)
			}
			_, err := io.WriteString(w, b.String())
			return err
		}, nil
	}
	return nil, fmt.Errorf("unknown format %q: use text, list or json", format)
}

func printIOCs(b *strings.Builder, values []hbksl.Indicator, explain bool) {
	for _, i := range values {
		kind, value := string(i.Kind), i.Value
		if kind == "" {
			kind = "REJECTED"
		}
		if i.Type.Network() {
			value = ioc.Defang(value)
		}
		if i.FileName != "" {
			value += " (" + i.FileName + ")"
		}
		fmt.Fprintf(b, "  %-12s  %-13s  %s\n", i.Type, kind, terminal.Line(value))
		if !explain {
			continue
		}
		page := ""
		if i.Evidence.Page > 0 {
			page = fmt.Sprintf("page %d: ", i.Evidence.Page)
		}
		fmt.Fprintf(b, "      %.2f  %s\n      %s“%s”\n", i.Confidence, terminal.Line(i.Reason), page, terminal.Line(ioc.Defang(i.Evidence.Text)))
	}
}
