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
	"github.com/ctimill/ctimill/ioc"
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
	_, _ = out.WriteString("]}\n")
	return cmp.Or(err, out.Flush())
}

func iocsWriter(w io.Writer, format string, explain bool) func(iocsRecord) error {
	switch format {
	case "json":
		return func(r iocsRecord) error { return r.writeJSON(w) }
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
		}
	default:
		return func(r iocsRecord) error {
			var b strings.Builder
			fmt.Fprintf(&b, "%s: %d kept, %d rejected\n", view.Join(" ", view.TLP(r.TLP), view.Source(r.Source)), len(r.Indicators), len(r.Rejected))
			printIOCs(&b, r.Indicators, explain)
			if explain {
				printIOCs(&b, r.Rejected, explain)
			}
			_, err := io.WriteString(w, b.String())
			return err
		}
	}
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
		fmt.Fprintf(b, "      %.2f  %s\n      %s“%s”\n", i.Confidence, view.Line(i.Reason), page, view.Line(i.Evidence.Text))
	}
}
