package indicatorset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/hbksl"
)

// An Article is a document, with labels on some of its values.
type Article struct {
	Document *document.Document
	Labels   []hbksl.Label
	// Kinds holds what the article says of the values whose kind is labelled.
	Kinds map[string]hbksl.Kind
}

// A Table holds labels without their articles, by the articles' ids.
type Table map[string]Article

var rejections = map[string]hbksl.Rejection{
	"ioc": "", "yes": "", "victim": hbksl.Victim, "benign": hbksl.Benign, "no": hbksl.Benign, "junk": hbksl.NoAddress, "no-address": hbksl.NoAddress,
}

func parseLabel(value, label string) (hbksl.Label, error) {
	rejection, ok := rejections[strings.ToLower(label)]
	if !ok {
		return hbksl.Label{}, fmt.Errorf("the label %q is not ioc, victim, benign or junk", label)
	}
	return hbksl.Label{Value: canonical(value), Rejection: rejection}, nil
}

// ReadTable reads the columns id, value and label, and perhaps drawn and kind.
func ReadTable(path string) (Table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := readRows(data, 3)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for len(rows) > 0 && min(rows[0].Column("id", "file"), rows[0].Column("value"), rows[0].Column("label")) < 0 {
		rows = rows[1:]
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: want a header with the columns id, value and label", path)
	}
	table, header := make(Table), rows[0]
	for _, r := range rows[1:] {
		label, err := parseLabel(r.Cell(header.Column("value")), r.Cell(header.Column("label")))
		if err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, r.Line, err)
		}
		label.Random = strings.EqualFold(r.Cell(header.Column("drawn")), "random")
		id := r.Cell(header.Column("id", "file"))
		a := table[id]
		if a.Kinds == nil {
			a.Kinds = make(map[string]hbksl.Kind)
		}
		if kind := r.Cell(header.Column("kind")); kind != "" {
			a.Kinds[label.Value] = hbksl.Kind(strings.ToLower(kind))
		}
		a.Labels = append(a.Labels, label)
		table[id] = a
	}
	return table, nil
}

// labelsOf returns the labels in an input's own row, or else those that the table
// has for the row's id or the file's name.
func (t Table) labelsOf(in input.Input) (Article, error) {
	var row struct {
		ID     any
		Labels map[string]string
	}
	if in.Row == nil {
		a, ok := t[in.Source]
		if !ok {
			a = t[filepath.Base(in.Source)]
		}
		return a, nil
	}
	if err := json.Unmarshal(in.Row, &row); err != nil {
		return Article{}, fmt.Errorf(`"labels" must give each value its label: %w`, err)
	}
	if row.Labels == nil {
		return t[fmt.Sprint(row.ID)], nil
	}
	var a Article
	for _, value := range slices.Sorted(maps.Keys(row.Labels)) {
		label, err := parseLabel(value, row.Labels[value])
		if err != nil {
			return a, err
		}
		a.Labels = append(a.Labels, label)
	}
	return a, nil
}

// EachArticle calls f, in order, on each input that has labels in its row or in
// the table, which may be nil. The others are not read.
func EachArticle(ctx context.Context, table Table, inputs iter.Seq[input.Input], workers int, f func(Article)) error {
	var bySource sync.Map
	var bad error
	labelled := func(yield func(input.Input) bool) {
		for in := range inputs {
			a, err := table.labelsOf(in)
			if in.Row == nil && len(a.Labels) == 0 {
				_, err = os.Stat(in.Source) // a mistyped name must not pass for an article without labels
			}
			if err != nil {
				bad = fmt.Errorf("%s: %w", in.Source, err)
				return
			}
			if bySource.Store(in.Source, a); len(a.Labels) > 0 && !yield(in) {
				return
			}
		}
	}
	none := errors.New(`no input has labels: give rows with "labels", or --labels`)
	for a, err := range input.Map(ctx, labelled, workers, func(_ context.Context, source string, d *document.Document) (Article, error) {
		labels, _ := bySource.Load(source)
		a, _ := labels.(Article)
		a.Document = d
		return a, nil
	}) {
		if err != nil {
			return err
		}
		f(a)
		none = nil
	}
	return cmp.Or(bad, none)
}

// Score compares the verdicts on an article's labelled values with the labels.
func (a Article) Score(opts Options) Score {
	kept := make(map[string]hbksl.Indicator)
	for _, in := range opts.extract(a.Document) {
		kept[in.Value] = in
	}
	var s Score
	for _, l := range a.Labels {
		in, found := kept[l.Value]
		s.count(l.Value, l.Rejection == "", found, found && in.SafeToBlock())
		if kind, ok := a.Kinds[l.Value]; ok && found && in.Kind != hbksl.General && kind != hbksl.General {
			s.Kinds++
			// Every sample of a family is malware too.
			if in.Kind != kind && (in.Kind != hbksl.Malware && kind != hbksl.Malware || !in.Type.Hash()) {
				s.WrongKinds++
			}
		}
	}
	return s
}

// ScoreOutcomes scores the addresses of a cross-validation, and returns how far the
// confidence in all its values is from the share that are indicators: the mean over
// ten bins of equal width, weighted by their size.
func ScoreOutcomes(outcomes []hbksl.Outcome) (s Score, calibrationError float64) {
	var gaps [10]float64
	for _, o := range outcomes {
		bin := &gaps[min(int(10*o.Confidence), 9)]
		if *bin += o.Confidence; o.Rejection == "" {
			*bin--
		}
		if o.Type.Network() {
			s.count(o.Value, o.Rejection == "", o.Confidence >= 0.5, o.Safe)
		}
	}
	for _, gap := range gaps {
		calibrationError += max(gap, -gap) / float64(len(outcomes))
	}
	return s, calibrationError
}
