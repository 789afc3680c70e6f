package entity

import (
	"math"
	"slices"

	"github.com/ctimill/ctimill/tfidf"
)

// describeTags sums up where some mentions stand, and what the tagger made of them.
func (t *text) describeTags(f features, mentions []*mention) {
	var tagged, involved, deed float64
	for _, m := range mentions {
		stance := t.sentences[m.sentence].tags.Stance
		tagged, involved, deed = tagged+m.tagged, involved+m.tagged*m.involved, deed+stance.Deed
		f.Set("most tagged", m.tagged)
		f.Set("most involved", m.tagged*m.involved)
		f.Set("most mentioned", m.tagged*(1-m.involved))
		f.Set("most of a deed", stance.Deed)
		f.Set("most of an advice", stance.Advice)
	}
	f.Flag("once", len(mentions) == 1)
	f.Count("mentions", float64(len(mentions)))
	f.Set("first at", t.progress(mentions[0].sentence))
	f.Set("early", t.earliness(mentions[0].sentence))
	f.Set("last at", t.progress(mentions[len(mentions)-1].sentence))
	f.Set("deeds", deed/float64(len(mentions)))
	f.Set("tagged", t.meanTagged(mentions))
	if t.Mentions {
		f.Set("odds of most tagged", logOdds(f["most tagged"]))
		f.Set("odds of most involved", logOdds(f["most involved"]))
		f.Flag("never tagged", tagged == 0)
	}
	near := t.sentences[max(0, mentions[0].sentence-3):min(len(t.sentences), mentions[0].sentence+4)]
	for i := range near {
		f["deeds nearby"] += near[i].tags.Stance.Deed / float64(len(near))
	}
	f.Count("tagged often", tagged)
	f.Count("involved often", involved)
	f.Set("involved", ratio(involved, tagged+0.1))
}

// describeContext adds the words around some mentions.
func (t *text) describeContext(f features, mentions []*mention) {
	mentions = slices.Clone(mentions)
	slices.SortStableFunc(mentions, func(a, b *mention) int { return int(10*b.tagged) - int(10*a.tagged) })
	mentions = mentions[:min(len(mentions), maxPlaces)]
	thinning := math.Pow(float64(len(mentions)), -0.25)
	for _, m := range mentions {
		s := &t.sentences[m.sentence]
		f.Set("after "+t.stem(s, m.first-1), nearWord*thinning)
		f.Set("before "+t.stem(s, m.end), nearWord*thinning)
		for i := max(s.first, m.first-25); i < min(s.end, m.end+15); i++ {
			switch {
			case m.first-4 <= i && i < m.first:
				f.Set("soon after "+t.stem(s, i), 2*farWord*thinning)
				fallthrough
			case i < m.first || i >= m.end:
				if !tfidf.IsStopWord(t.words[i].key) {
					f.Set("with "+t.stem(s, i), farWord*thinning)
				}
			}
		}
		if s.heading >= 0 {
			heading := &t.sentences[s.heading]
			for i := heading.first; i < min(heading.end, heading.first+8); i++ {
				f.Set("in the section "+t.stem(heading, i), 2*farWord*thinning)
			}
		}
		// A list's items lean on the line that introduces them.
		if lead := t.introduction(m.sentence); lead != nil {
			for i := max(lead.first, lead.end-15); i < lead.end; i++ {
				f.Set("under "+t.stem(lead, i), farWord*thinning)
			}
		}
	}
}

// introduction returns the prose or the heading that stands before a sentence
// that is none, or nil.
func (t *text) introduction(i int) *sentence {
	const reach = 25 // sentences
	for k := i; !t.sentences[i].prose && k > max(0, i-reach); k-- {
		if s := &t.sentences[k-1]; s.prose || s.isHeading() {
			return s
		}
	}
	return nil
}
