package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/heads"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/bert"
)

// A validation holds figures of the heads that need no threshold, so that
// epochs can be compared without calibrating each.
type validation []figure

type figure struct {
	name  string
	value float64
}

func (v validation) mean() (mean float64) {
	for _, f := range v {
		mean += f.value / float64(len(v))
	}
	return mean
}

func (v validation) String() string {
	var parts []string
	for _, f := range v {
		parts = append(parts, fmt.Sprintf("%s %.3f", f.name, f.value))
	}
	return strings.Join(parts, ", ")
}

// validate returns the average precision of the techniques and of the gate, and
// the F1 of spans in the sentences that have them.
func validate(ctx context.Context, encoder *bert.Model, h *heads.Heads, classes []string, dev []sample) (validation, error) {
	var techniques, gate ranking
	var spans Counts
	for batch := range slices.Chunk(dev, batchWindows) {
		windows := windowsOf(batch)
		states, err := encoder.Encode(ctx, sequences(windows))
		if err != nil {
			return nil, err
		}
		for i, out := range unstack(windows, h.Forward(stack(windows, states))) {
			s, logits := batch[i], heads.Logits(out)
			for class, id := range classes {
				if truth := s.truth(id); truth != link.Open && s.scope.covers(id) {
					techniques = append(techniques, ranked{logits[class], truth == link.Present})
				}
			}
			if s.Spans != nil {
				gate = append(gate, ranked{logits[len(classes)], s.hasAction()})
			}
			if s.hasAction() {
				spans.add(common(s.spans, h.Spans(out, s.window.firsts)))
			}
		}
	}
	var v validation
	if len(techniques) > 0 {
		v = append(v, figure{"technique precision", techniques.averagePrecision()})
	}
	if len(gate) > 0 {
		v = append(v, figure{"sentence precision", gate.averagePrecision()})
	}
	if spans.Wanted > 0 {
		v = append(v, figure{"span F1", spans.F1()})
	}
	return v, nil
}

type ranked struct {
	score float32
	right bool
}

type ranking []ranked

func (r ranking) averagePrecision() float64 {
	slices.SortStableFunc(r, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	var hits, sum float64
	for i, each := range r {
		if each.right {
			hits++
			sum += hits / float64(i+1)
		}
	}
	return sum / max(1, hits)
}
