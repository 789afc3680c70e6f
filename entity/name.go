package entity

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

// A name is a run of words that may be a name, with all its places.
type name struct {
	key      string // folded
	bare     string // and without a noun that says what it is
	mentions []*mention
	votes    map[Type]float64   // the tagger's probabilities, summed over its places
	found    map[*kg.Entity]int // how often the graph's own matching took it for each entity
	sure     bool               // the tagger or the graph was sure of it somewhere
	lower    bool               // it was proposed in lower case somewhere
	ordinary int                // its places in lower case that were passed over

	kinds map[family]float64 // the probability of each, if it is a name

	namesakes []*kg.Entity // the graph's entities of this name
	known     *kg.Entity   // the one that is meant, if any
	identity  float64      // the probability of that
	thing     *thing
}

// maxNames bounds the work on a text that is a catalogue. Further names are not seen.
const maxNames = 5000

// findNames gathers what the tagger, the graph or the lexicon takes for a name
// anywhere, and what stands in a list with one. Then it finds each in the whole
// text, since a table or a heading names without context.
func (r *reading) findNames() []*name {
	t, g := r.text, r.graph
	var (
		names []*name
		index phrases[*name]
	)
	propose := func(span document.Span) (*name, *mention) {
		m := t.mentionAt(span)
		if m != nil && m.end-m.first > 1 && t.words[m.first].key == "the" {
			m = t.mentionAt(t.cover(m.first+1, m.end))
		}
		if m == nil || m.End-m.Start > maxNameBytes || slices.ContainsFunc(t.words[m.first:m.end], word.isValue) {
			return nil, nil
		}
		key := t.keyOf(m)
		n := index.values[key]
		if n == nil {
			isNoName := len(key) < 2 || kg.KindOfNoun(key) != "" || isCountry(key)
			if isNoName || len(names) == maxNames {
				return nil, nil
			}
			n = &name{key: key, bare: bare(t.slice(m.Span)), votes: map[Type]float64{}, found: map[*kg.Entity]int{}}
			names = append(names, n)
			index.add(key, n)
		}
		n.lower = n.lower || t.isLower(m)
		return n, m
	}

	var sure []*mention
	tagged := map[document.Span]action.Mention{}
	for i := range t.sentences {
		s := &t.sentences[i]
		for _, found := range s.tags.Mentions {
			if !found.Label.IsName() {
				continue
			}
			if n, m := propose(s.place(found.Range)); n != nil {
				n.votes[Type(found.Label)] += found.Probability
				found.Probability = min(1, found.Probability+tagged[m.Span].Probability)
				n.sure, tagged[m.Span] = n.sure || found.Probability >= 0.5, found
				if found.Probability >= 0.5 {
					sure = append(sure, m)
				}
			}
		}
	}
	if len(t.sentences) > 0 {
		start := t.sentences[0].Start
		for _, found := range g.Find(t.Document.Text[start:t.sentences[len(t.sentences)-1].End]) {
			if !found.Entity.Type.IsNamed() {
				continue
			}
			if n, m := propose(document.Span{Start: start + found.Start, End: start + found.End}); n != nil {
				n.found[found.Entity]++
				n.sure, sure = true, append(sure, m)
			}
		}
	}

	r.lexicon.find(t, func(m *mention, _ tally) {
		known := r.tallyOf(t.keyOf(m))
		if isWord := t.isLower(m) && t.isEnglish(m); known.isCommon() && !known.isSystem() && !isWord {
			propose(m.Span)
		}
	})

	for _, m := range sure {
		t.eachListed(m, func(item *mention) bool {
			n, _ := propose(item.Span)
			return n != nil
		})
	}

	index.find(t, func(m *mention, n *name) {
		if !n.lower && t.isLower(m) && t.isEnglish(m) {
			n.ordinary++
			return
		}
		m.name, m.tagged, m.involved = n, tagged[m.Span].Probability, tagged[m.Span].Involved
		s := &t.sentences[m.sentence]
		s.mentions = append(s.mentions, m)
	})
	for i := range t.sentences {
		s := &t.sentences[i]
		s.mentions = withoutParts(s.mentions)
		for _, m := range s.mentions {
			m.name.mentions = append(m.name.mentions, m)
		}
	}
	names = slices.DeleteFunc(names, func(n *name) bool { return len(n.mentions) == 0 })
	for _, n := range names {
		written := t.slice(n.mentions[0].Span)
		if n.namesakes = g.Named(written); n.namesakes == nil {
			n.namesakes = g.Named("the " + written)
		}
		n.namesakes = slices.DeleteFunc(n.namesakes, func(e *kg.Entity) bool { return !e.Type.IsNamed() })
	}
	return names
}

// withoutParts drops each mention that lies inside one of a longer name that is
// sure: "Cobalt" in "Cobalt Strike". The mentions are in order of their starts.
func withoutParts(mentions []*mention) []*mention {
	var kept []*mention
	for i, m := range mentions {
		around := mentions[max(0, i-2*maxNameWords):min(len(mentions), i+maxNameWords)]
		if !slices.ContainsFunc(around, func(whole *mention) bool {
			isLonger := whole != m && whole.first <= m.first && m.end <= whole.end
			return isLonger && whole.name.sure && whole.tagged >= m.tagged-0.5
		}) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (t *text) isLower(m *mention) bool {
	written := t.slice(m.Span)
	return written == strings.ToLower(written)
}

// isEnglish reports whether each word of a mention is an ordinary one.
func (t *text) isEnglish(m *mention) bool {
	return !slices.ContainsFunc(t.words[m.first:m.end], func(w word) bool { return !english.Has(w.key) })
}

// use counts the places of a name, each by how surely the name is just these words.
func (n *name) use() (places float64) {
	for _, m := range n.mentions {
		places += 0.2 + m.tagged
	}
	for _, e := range n.namesakes {
		places += 0.5 * float64(n.found[e])
	}
	return places
}

// isMainNameOf reports whether a name is an entity's own, and not an alias.
func (n *name) isMainNameOf(e *kg.Entity) bool { return strings.HasPrefix(segment.Fold(e.Name), n.key) }

// spelling returns the way in which the text most often writes a name.
func (t *text) spelling(n *name) string {
	counts, best := map[string]float64{}, ""
	for _, m := range n.mentions {
		written := t.slice(m.Span)
		counts[written] += 0.2 + m.tagged
		if t.sentences[m.sentence].prose && !t.isLower(m) {
			counts[written]++
		}
		if counts[written] > counts[best] {
			best = written
		}
	}
	return best
}
