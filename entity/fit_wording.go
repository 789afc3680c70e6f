package entity

import (
	"context"
	"fmt"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// fitWording fits the two judges that read one sentence.
func (m *Model) fitWording(ctx context.Context, sentences []LabelledSentence) (err error) {
	var links, places []sample
	for _, labelled := range sentences {
		t, candidates, stands := labelled.read()
		t.eachTargetPlace(candidates, func(m *mention, f features) {
			i, ok := stands[m]
			places = append(places, sample{f, classOf(ok && labelled.Mentions[i].Role == Involved), labelled.Report})
		})
		t.eachPair(&t.sentences[0], func(a, b *mention, f features) {
			class := no
			first, firstOK := stands[a]
			second, secondOK := stands[b]
			for _, l := range labelled.Links {
				switch {
				case !firstOK || !secondOK:
				case l.From == first && l.To == second, l.Type == action.Alias && l.From == second && l.To == first:
					class = string(l.Type)
				case l.From == second && l.To == first:
					class = string(l.Type) + backwards
				}
			}
			links = append(links, sample{f, class, labelled.Report})
		})
	}
	if m.judges[linkWording], err = (recipe{24, 1.5, 3}).fit(ctx, links); err != nil {
		return fmt.Errorf("entity: fitting the %s: %w", linkWording, err)
	}
	if m.judges[targetWording], err = (recipe{0, 1, 3}).fit(ctx, places); err != nil {
		return fmt.Errorf("entity: fitting the %s: %w", targetWording, err)
	}
	return nil
}

// read returns the sentence with its labelled names and references, and with
// the targets and CVEs that a reading would propose. stands gives each of these
// mentions the index of its label, if it has one.
func (s LabelledSentence) read() (t *text, candidates []*candidateTarget, stands map[*mention]int) {
	in := Input{Document: &document.Document{Text: s.Text}, Sentences: []document.Span{{End: len(s.Text)}}}
	for _, v := range ioc.Scan(s.Text) {
		in.Values.Indicators = append(in.Values.Indicators, hbksl.Indicator{Type: v.Type, Value: v.Value, Places: []document.Span{{Start: v.Start, End: v.End}}})
	}
	t, stands = newText(in), map[*mention]int{}
	candidates = t.findTargets()
	only, names := &t.sentences[0], map[string]*name{}
	for _, labelled := range s.Mentions {
		if m := t.mentionAt(labelled.Span); m != nil && (labelled.Label.IsName() || isReference(labelled.Label)) {
			if m.label = labelled.Label; m.label.IsName() {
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
	for i, labelled := range s.Mentions {
		for _, m := range only.within(labelled.Span, func(m *mention) bool { return m.label == labelled.Label }) {
			stands[m] = i
		}
	}
	return t, candidates, stands
}
