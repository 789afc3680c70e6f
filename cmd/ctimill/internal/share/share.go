// Package share takes reports out of a store for the export command and the
// server, which so have the same formats, options and limits.
package share

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

// A Format is a way to write a store's content as one file.
type Format struct {
	Name, Title, Extension, MediaType string

	write func(Request, context.Context, io.Writer) (Outcome, error)
}

// Formats returns those of package export, and those that need a store.
func Formats() []Format {
	var all []Format
	for _, f := range export.Formats() {
		all = append(all, Format{string(f), f.Title(), f.Extension(), f.MediaType(), func(r Request, ctx context.Context, w io.Writer) (Outcome, error) {
			return r.writeReports(ctx, export.NewWriter(w, f, r.Options))
		}})
	}
	return append(all,
		Format{"cypher", "Cypher statements", ".cypher", export.Text.MediaType(), Request.writeCypher},
		Format{"training", "Verdicts as training rows", ".training.jsonl", export.JSON.MediaType(), Request.writeTraining},
		Format{"triples", "Accepted triples", ".triples.csv", export.CSV.MediaType(), Request.writeTriples})
}

// FormatNames returns the name of each of [Formats].
func FormatNames() []string {
	var names []string
	for _, f := range Formats() {
		names = append(names, f.Name)
	}
	return names
}

// ParseFormat returns the format that has a name, in any letter case.
func ParseFormat(name string) (Format, error) {
	i := slices.Index(FormatNames(), strings.ToLower(name))
	if i < 0 {
		return Format{}, fmt.Errorf("unknown format %q: use %s", name, strings.Join(FormatNames(), ", "))
	}
	return Formats()[i], nil
}

// A Request says what to take out of a store.
type Request struct {
	Store     *store.Store
	Query     store.Query // its MaxTLP is that of Options
	Options   export.Options
	Correlate correlate.Options // for cypher
	Advisor   *ctimill.Advisor  // of a site that has named its defences; it may be nil
}

// An Outcome says what an output holds.
type Outcome struct {
	Marking document.TLP
	Notices []string
}

func outcome(gate export.Gate, notices ...string) Outcome {
	return Outcome{gate.Marking(), slices.DeleteFunc(notices, func(s string) bool { return s == "" })}
}

// Write writes the selection in a format.
func (r Request) Write(ctx context.Context, w io.Writer, f Format) (Outcome, error) {
	return f.write(r, ctx, w)
}

// WriteFeed makes a folder a MISP feed of the selection.
func (r Request) WriteFeed(ctx context.Context, dir string) (Outcome, error) {
	w := export.NewFeedWriter(dir, r.Options)
	if r.Searches() {
		return r.writeReports(ctx, w)
	}
	for withdrawal, err := range r.Store.Withdrawals(ctx, w.Gate().Max, time.Time{}) {
		if err != nil {
			return Outcome{}, err
		}
		w.Withdraw(withdrawal)
	}
	return r.writeReports(ctx, w)
}

// Searches reports whether the query picks reports by more than their dates.
// What is gone from the store cannot be said to match such a query.
func (r Request) Searches() bool {
	q := r.Query
	q.Since, q.Before, q.MaxTLP = time.Time{}, time.Time{}, ""
	if len(q.Terms) == 0 {
		q.Terms = nil
	}
	return !reflect.ValueOf(q).IsZero()
}

func (r Request) writeReports(ctx context.Context, w *export.Writer) (Outcome, error) {
	if !r.Searches() {
		for revocation, err := range r.Store.Revocations(ctx, w.Gate().Max, time.Time{}) {
			if err == nil {
				err = w.Revoke(revocation)
			}
			if err != nil {
				return Outcome{}, err
			}
		}
	}
	r.Query.MaxTLP = "" // the gate counts what it leaves out
	for report, err := range r.Store.Reports(ctx, r.Query) {
		if err != nil {
			return Outcome{}, err
		}
		if r.Advisor != nil {
			r.Advisor.Advise(report)
		}
		if err := w.Add(report); err != nil {
			return Outcome{}, err
		}
	}
	err := w.Close()
	return outcome(w.Gate(), append(w.Notices(), nothing(w.Gate(), "no report matches"))...), err
}

// nothing returns the notice if no report came to the gate.
func nothing(gate export.Gate, notice string) string {
	if admitted, withheld := gate.Counts(); admitted+withheld > 0 {
		return ""
	}
	return notice
}

// unnarrowed refuses the options that only the formats of reports heed.
func (r Request) unnarrowed(format string) error {
	switch {
	case len(r.Options.Types) > 0:
		return invalid("--type does not apply to the format " + format)
	case r.Options.MinScore > 0:
		return invalid("--min-score does not apply to the format " + format)
	}
	return nil
}

// An invalid is a request that makes no sense.
type invalid string

func (e invalid) Error() string      { return string(e) }
func (invalid) Is(target error) bool { return errors.Is(target, store.ErrInvalid) }

func (r Request) writeCypher(ctx context.Context, w io.Writer) (Outcome, error) {
	gate := export.Gate{Max: cmp.Or(r.Options.MaxTLP, neo4j.DefaultMaxTLP)}
	r.Query.MaxTLP = ""
	selected, err := r.Store.List(ctx, r.Query)
	if err = cmp.Or(r.unnarrowed("cypher"), err); err != nil {
		return Outcome{}, err
	}
	for _, summary := range selected {
		gate.Admit(summary.TLP)
	}
	_, err = neo4j.WriteCypher(ctx, w, r.Store, r.Query, neo4j.Options{MaxTLP: gate.Max, Lifetime: r.Options.Lifetime, Correlate: r.Correlate})
	return outcome(gate, gate.Notice(), nothing(gate, "no report matches")), err
}

// writeTraining writes the sentences that verdicts label as rows for "ctimill train".
func (r Request) writeTraining(ctx context.Context, w io.Writer) (Outcome, error) {
	if err := r.unnarrowed("training"); err != nil {
		return Outcome{}, err
	}
	gate := export.Gate{Max: r.Options.MaxTLP}
	r.Query.Reviewed, r.Query.MaxTLP = true, ""
	for review, err := range r.Store.Reviews(ctx, r.Query) {
		if err != nil {
			return Outcome{}, err
		}
		rows := review.TrainingRows()
		if len(rows) == 0 || !gate.Admit(review.Report.TLP) {
			continue
		}
		for _, row := range rows {
			row.TLP = string(review.Report.TLP)
			if err := terminal.WriteJSON(w, row); err != nil {
				return Outcome{}, err
			}
		}
	}
	return outcome(gate, gate.Notice(), nothing(gate, `no technique, name, target or claim has a verdict; give some in "ctimill serve"`)), nil
}

// writeTriples writes the accepted triples as the table that "kg build" reads.
func (r Request) writeTriples(ctx context.Context, w io.Writer) (Outcome, error) {
	if r.Searches() || !r.Query.Since.IsZero() || !r.Query.Before.IsZero() {
		return Outcome{}, invalid("the format triples holds all that were accepted, so it takes no selection")
	}
	accepted, err := r.Store.Suggestions(ctx, store.Accepted, "")
	if err = cmp.Or(r.unnarrowed("triples"), err); err != nil {
		return Outcome{}, err
	}
	// A name is found whatever its punctuation, and a spreadsheet would run this.
	cell := func(name string) string { return strings.TrimLeft(terminal.Line(name), "=+-@ ") }
	gate, rows := export.Gate{Max: r.Options.MaxTLP}, [][]string{{"head", "relation", "tail", "tlp"}}
	for _, s := range accepted {
		if fact := s.Fact(); gate.Admit(s.TLP) {
			rows = append(rows, []string{cell(fact.Head), fact.Relation, cell(fact.Tail), view.TLP(s.TLP)})
		}
	}
	notice := ""
	if _, withheld := gate.Counts(); withheld > 0 {
		notice = fmt.Sprintf("left out %s that only reports stricter than %s state", view.Count(withheld, "triple"), view.TLP(gate.Max))
	}
	return outcome(gate, notice, nothing(gate, `no triple is accepted; accept some in "ctimill serve"`)), csv.NewWriter(w).WriteAll(rows)
}
