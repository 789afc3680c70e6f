package action

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/kg"
)

// A devSet is a development set with a tagger's readings of it.
type devSet struct {
	Dataset
	examples []example
	readings []reading
}

// readDev runs a tagger, which need not be calibrated, over development sets.
func readDev(ctx context.Context, t *Tagger, sets []Dataset) ([]devSet, error) {
	dev := make([]devSet, len(sets))
	for i, d := range sets {
		dev[i] = devSet{Dataset: d, examples: d.examples(t.catalog.graph)}
		// One sentence may be labelled for techniques in one set and for
		// actions in another.
		if n := slices.IndexFunc(dev[:i], func(o devSet) bool {
			return slices.EqualFunc(o.Rows, d.Rows, func(a, b Row) bool { return a.Doc == b.Doc && a.Text == b.Text })
		}); n >= 0 {
			dev[i].readings = dev[n].readings
			continue
		}
		var err error
		if dev[i].readings, err = t.readRows(ctx, d.Rows); err != nil {
			return nil, err
		}
	}
	return dev, nil
}

// calibrate fits a tagger's calibration, and returns it with its mean F1 a
// report. Each set counts alike.
func calibrate(t *Tagger, dev []devSet) (*link.Calibration, float64) {
	c := t.catalog
	dev = slices.DeleteFunc(slices.Clone(dev), func(d devSet) bool { return !slices.Contains(d.Metrics(), ReportF1) })
	var labelled []link.Labelled
	for _, d := range dev {
		for _, report := range reports(d.Rows) {
			r := link.Labelled{Truth: func(sentence, technique int) link.Truth {
				// That a label implies its parent says nothing about the
				// parent's other sub-techniques, which nobody looked for.
				e, id := &d.examples[report[sentence]], c.ids[technique]
				if e.scope == nil || !e.scope.covers(id) {
					return link.Open
				}
				return e.truth(id)
			}}
			for _, i := range report {
				r.Sentences = append(r.Sentences, d.readings[i].candidates)
			}
			labelled = append(labelled, r)
		}
	}
	return link.Fit(c.techniques, labelled, t.method == Trained, func(findings [][]link.Finding) (whole, each float64) {
		for _, d := range dev {
			found := make([]Sentence, len(d.Rows))
			for _, report := range reports(d.Rows) {
				for _, f := range findings[0] {
					for _, s := range f.Support {
						sentence := &found[report[s.Sentence]]
						sentence.Techniques = append(sentence.Techniques, c.ids[f.Technique])
					}
				}
				findings = findings[1:]
			}
			rows := make([]Row, len(d.examples))
			for i, e := range d.examples {
				rows[i] = Row{Doc: e.Doc}
				if e.scope != nil {
					rows[i].Techniques = append([]string{}, e.Techniques...)
				}
			}
			tallies := compare(rows, found, classifier(c.graph, d.list()))
			whole += ReportF1.Of(tallies) / float64(len(dev))
			each += SentenceF1.Of(tallies) / float64(len(dev))
		}
		return whole, each
	})
}

// ungated is a gate that every sentence passes.
const ungated = -math.MaxFloat32

// chooseGate returns the gate that gives the best F1 of Action spans, with that
// F1, from readings that were made ungated. Without such labels it returns 0.
func chooseGate(dev []devSet) (gate float32, f1 float64) {
	type sentence struct {
		gate float32
		Counts
	}
	var sentences []sentence
	var total Counts
	for _, d := range dev {
		for i, e := range d.examples {
			if e.Spans != nil {
				r := d.readings[i]
				c := compareVerbs(withLabel(e.Spans, LabelAction), withLabel(r.spans, LabelAction))
				total.Wanted, c.Wanted = total.Wanted+c.Wanted, 0
				if c.Predicted > 0 {
					sentences = append(sentences, sentence{r.gate, c})
				}
			}
		}
	}
	slices.SortFunc(sentences, func(a, b sentence) int { return cmp.Compare(b.gate, a.gate) })
	var gates []float32
	var curve []float64
	for i, s := range sentences {
		total.add(s.Counts)
		if next := sentences[min(i+1, len(sentences)-1)].gate; next < s.gate || i == len(sentences)-1 {
			gates, curve, f1 = append(gates, (s.gate+next)/2), append(curve, total.F1()), max(f1, total.F1())
		}
	}
	// The top of the curve is flat, so take the middle of what is near it.
	const near = 0.01
	var good []float32
	for i, gate := range gates {
		if curve[i] >= f1-near {
			good = append(good, gate)
		}
	}
	if len(good) == 0 {
		return 0, 0
	}
	return good[len(good)/2], f1
}

// domainsOf returns the domains that have a tenth of the classes or more. A few
// stray labels do not make a data set one about their domain.
func domainsOf(g *kg.Graph, classes []string) []kg.Domain {
	count := make(map[kg.Domain]int)
	for _, id := range classes {
		count[g.Entity(id).Domain]++
	}
	return slices.DeleteFunc([]kg.Domain{kg.Enterprise, kg.Mobile, kg.ICS}, func(d kg.Domain) bool { return 10*count[d] <= len(classes) })
}
