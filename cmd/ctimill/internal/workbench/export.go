package workbench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"net/http"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/store"
)

// export answers with a download. It is made in full first, so that a failure
// is an error and never half a file.
func (w *Workbench) export(rw http.ResponseWriter, r *http.Request) {
	var content bytes.Buffer
	format, notices, err := w.write(&content, r)
	if err != nil {
		fail(rw, r, err)
		return
	}
	rw.Header().Set("Content-Type", format.MediaType)
	rw.Header().Set("Content-Disposition", `attachment; filename="ctimill`+format.Extension+`"`)
	for _, notice := range notices {
		rw.Header().Add("Ctimill-Notice", notice)
	}
	_, _ = content.WriteTo(rw)
}

func (w *Workbench) write(out io.Writer, r *http.Request) (format export.Format, notices []string, err error) {
	query := r.URL.Query()
	var opts export.Options
	var parameters pflag.FlagSet
	share.AddOptions(&parameters, &opts)
	for name := range query {
		if parameter := parameters.Lookup(name); parameter != nil {
			if err := parameter.Value.Set(query.Get(name)); err != nil {
				return format, nil, invalid("%s: %w", name, err)
			}
		}
	}
	switch name := cmp.Or(query.Get("format"), "json"); name {
	case "triples":
		return export.Format{Extension: ".triples.csv", MediaType: "text/csv; charset=utf-8"}, nil, w.writeTriples(r.Context(), out, opts.MaxTLP)
	case "training":
		_, _, err = share.WriteTraining(r.Context(), out, w.store, selection(r), opts.MaxTLP)
		return export.Format{Extension: ".training.jsonl", MediaType: "application/jsonl"}, nil, err
	default:
		if format, err = export.ParseFormat(name); err != nil {
			return format, nil, invalid("%w, training, triples", err)
		}
	}
	writer := export.NewWriter(out, format, opts)
	for report, err := range w.store.Reports(r.Context(), selection(r)) {
		if err == nil {
			err = writer.Add(report)
		}
		if err != nil {
			return format, nil, err
		}
	}
	err = writer.Close()
	return format, writer.Notices(), err
}

// writeTriples writes the accepted triples as the table that "kg build" reads.
func (w *Workbench) writeTriples(ctx context.Context, out io.Writer, limit document.TLP) error {
	accepted, err := w.store.Suggestions(ctx, store.Accepted, limit)
	if err != nil {
		return err
	}
	rows := [][]string{{"head", "relation", "tail"}}
	for _, s := range accepted {
		fact := s.Fact()
		rows = append(rows, []string{fact.Head, fact.Relation, fact.Tail})
	}
	return csv.NewWriter(out).WriteAll(rows)
}
