package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
)

type iocsRecord struct {
	Source string
	TLP    document.TLP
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
	if r.TLP != "" {
		put(`,"tlp":`, r.TLP)
	}
	list(`,"indicators":[`, r.Indicators)
	list(`],"rejected":[`, r.Rejected)
	if len(r.Fingerprints) > 0 {
		list(`],"fingerprints":[`, r.Fingerprints)
	}
	if _ = out.WriteByte(']'); len(r.Rules) > 0 {
		put(`,"rules":`, r.Rules)
	}
	_, _ = out.WriteString("}\n")
	return cmp.Or(err, out.Flush())
}

// iocsWriter returns the writer of a format. Typed says that the user chose the
// types, which alone lets fingerprints into a list, where they pass for hashes.
func iocsWriter(w io.Writer, format string, explain, typed bool) func(iocsRecord) error {
	switch format {
	case "json":
		return func(r iocsRecord) error { return r.writeJSON(w) }
	case "list":
		seen := make(map[string]bool)
		return func(r iocsRecord) error {
			var b strings.Builder
			if typed {
				r.Indicators = append(r.Indicators, r.Fingerprints...)
			}
			for _, i := range r.Indicators {
				if !seen[i.Value] {
					seen[strings.Clone(i.Value)] = true
					b.WriteString(terminal.Line(i.Value) + "\n")
				}
			}
			_, err := io.WriteString(w, b.String())
			return err
		}
	default:
		return func(r iocsRecord) error { return r.writeText(w, explain) }
	}
}

func (r iocsRecord) writeText(w io.Writer, explain bool) error {
	out, review := bufio.NewWriter(w), 0
	for _, i := range r.Indicators {
		if i.Handling == hbksl.Review {
			review++
		}
	}
	kept := fmt.Sprintf("%d kept", len(r.Indicators)+len(r.Fingerprints))
	if review > 0 {
		kept += fmt.Sprintf(" (%d to review)", review)
	}
	fmt.Fprintf(out, "%s: %s, %d rejected\n", view.Join(" ", view.TLP(r.TLP), view.Source(r.Source)), kept, len(r.Rejected))
	printIOCs(out, r.Indicators, explain)
	printIOCs(out, r.Fingerprints, explain)
	for _, rule := range r.Rules {
		fmt.Fprintf(out, iocsRow, rule.Language, "rule", view.Line(rule.Name))
	}
	if explain {
		printIOCs(out, r.Rejected, explain)
	}
	return out.Flush()
}

const iocsRow = "  %-12s  %-13s  %s\n"

func printIOCs(w io.Writer, values []hbksl.Indicator, explain bool) {
	for _, i := range values {
		value := view.Value(i)
		if i.FileName != "" {
			value += " (" + terminal.Line(i.FileName) + ")"
		}
		if len(i.Ports) > 0 {
			value += " (port " + strings.Trim(fmt.Sprint(i.Ports), "[]") + ")"
		}
		if i.Handling == hbksl.Review {
			value += "  [review]"
		}
		fmt.Fprintf(w, iocsRow, i.Type, cmp.Or(string(i.Kind), strings.ToUpper(string(i.Rejection))), value)
		if !explain {
			continue
		}
		page := ""
		if i.Evidence.Page > 0 {
			page = fmt.Sprintf("page %d: ", i.Evidence.Page)
		}
		fmt.Fprintf(w, "      %.2f  %s\n      %s“%s”\n", i.Confidence, view.Line(view.Join("; ", i.Reason, i.Caution)), page, view.Line(i.Evidence.Text))
	}
}
