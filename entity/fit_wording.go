package entity

import (
	"context"
	"fmt"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/mlp/judge"
)

// fitWording fits the two judges that read one sentence. It returns the panel
// of the links, since their sentences may be from the labelled reports.
func (m *Model) fitWording(ctx context.Context, sentences []action.Row) (*judge.Panel, []judge.Sample, error) {
	var links, places []judge.Sample
	for _, labelled := range sentences {
		t, candidates, stands := readRow(labelled)
		t.eachTargetPlace(candidates, func(m *mention, f features) {
			i, ok := stands[m]
			places = append(places, judge.Sample{Features: f, Class: judge.ClassOf(ok && Role(labelled.Spans[i].Role) == Involved), Group: labelled.Doc})
		})
		t.eachPair(&t.sentences[0], func(a, b *mention, f features) {
			class := judge.No
			first, firstOK := stands[a]
			second, secondOK := stands[b]
			for _, l := range labelled.Relations {
				switch {
				case !firstOK || !secondOK:
				case l.From == first && l.To == second, action.LinkType(l.Type) == action.Alias && l.From == second && l.To == first:
					class = string(l.Type)
				case l.From == second && l.To == first:
					class = string(l.Type) + backwards
				}
			}
			links = append(links, judge.Sample{Features: f, Class: class, Group: labelled.Doc})
		})
	}
	panel, err := linkRecipe.CrossFit(ctx, links)
	if err != nil {
		return nil, nil, fmt.Errorf("entity: fitting the %s: %w", linkWording, err)
	}
	m.judges[linkWording] = panel.Judge
	if m.judges[targetWording], err = (judge.Recipe{Penalty: 1, Groups: 3}).Fit(ctx, places); err != nil {
		return nil, nil, fmt.Errorf("entity: fitting the %s: %w", targetWording, err)
	}
	return panel, links, nil
}

var linkRecipe = judge.Recipe{Penalty: 0.5, Groups: 3}

// readRow returns a sentence with its labelled names and references, and with
// the targets and CVEs that a reading would propose. stands gives each of these
// mentions the index of its label, if it has one.
func readRow(s action.Row) (t *text, candidates []*candidateTarget, stands map[*mention]int) {
	in := Input{Document: &document.Document{Text: s.Text}, Sentences: []document.Span{{End: len(s.Text)}}}
	for _, v := range ioc.Scan(s.Text) {
		in.Values.Indicators = append(in.Values.Indicators, hbksl.Indicator{Type: v.Type, Value: v.Value, Places: []document.Span{{Start: v.Start, End: v.End}}})
	}
	t, stands = newText(in), map[*mention]int{}
	candidates = t.findTargets()
	only, names := &t.sentences[0], map[string]*name{}
	for _, labelled := range s.Spans {
		label := action.MentionLabel(labelled.Label)
		if m := t.mentionAt(document.Span{Start: labelled.Start, End: labelled.End}); m != nil && (label.IsName() || isReference(label)) {
			if m.label = label; label.IsName() {
				key := t.keyOf(m)
				if names[key] == nil {
					names[key] = &name{key: key}
				}
				m.name = names[key]
			}
			only.mentions = append(only.mentions, m)
		}
	}
	t.placeOthers()
	for i, labelled := range s.Spans {
		isSame := func(m *mention) bool { return m.label == action.MentionLabel(labelled.Label) }
		for _, m := range only.within(document.Span{Start: labelled.Start, End: labelled.End}, isSame) {
			stands[m] = i
		}
	}
	return t, candidates, stands
}
