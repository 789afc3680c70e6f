package entity

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/tfidf"
)

// assignRoles decides of each thing whether it is an entity, and an involved one.
func (r *reading) assignRoles(j *judge.Judge) {
	r.eachThing(func(t *thing, f features) {
		v := j.Decide(f)
		t.named, t.involved = 1-v.Of(judge.No), v.Of(string(Involved))
	})
	for _, t := range r.things {
		switch {
		case t.involved >= involvedFrom:
			t.role = Involved
		case t.named >= 0.5:
			t.role = Mentioned
		}
	}
	// Of two readings of the same words, the likelier stands.
	beaten := func(m *mention) bool {
		return len(r.sentences[m.sentence].within(m.Span, func(other *mention) bool {
			return other.name != nil && other.name.thing.role != "" && other.name.thing.named > m.name.thing.named
		})) > 0
	}
	for _, t := range r.things {
		if t.role != "" && !slices.ContainsFunc(t.mentions, func(m *mention) bool { return !beaten(m) }) {
			t.role = ""
		}
	}
	r.listInvolved()
}

// involvedFrom is the probability from which an entity is taken as involved.
const involvedFrom = 0.45

// A cast is what the things of one family have in common.
type cast struct {
	lead   *thing // the most mentioned
	weight float64
	size   int
}

// eachThing describes each thing by its own places and beside its rivals.
func (r *reading) eachThing(describe func(*thing, features)) {
	casts, rank := map[string]cast{}, map[*thing]int{}
	for _, t := range r.things {
		c := casts[t.kind.family()]
		if rank[t] = c.size; c.lead == nil {
			c.lead = t
		}
		casts[t.kind.family()] = cast{c.lead, c.weight + t.weight, c.size + 1}
	}
	isLead := func(m *mention) bool { return m.name != nil && rank[m.name.thing] == 0 }
	linked := map[*thing]features{}
	for _, l := range r.links {
		for i, ends := range [][2]*mention{{l.from, l.to}, {l.to, l.from}} {
			if ends[0].name == nil {
				continue
			}
			t, side := ends[0].name.thing, string(l.kind)+[]string{" from it", " to it"}[i]
			if linked[t] == nil {
				linked[t] = features{}
			}
			linked[t].Set(side, r.strength(l))
			if isLead(ends[1]) || isReference(ends[1].label) {
				linked[t].Set(side+" and the lead", r.strength(l))
			}
		}
	}
	title := segment.Fold(r.Document.Title)
	for _, t := range r.things {
		f, c, family := linked[t], casts[t.kind.family()], t.kind.family()
		if f == nil {
			f = features{}
		}
		f.Flag(string(t.kind), true)
		f.Flag(family+" rank "+strconv.Itoa(min(rank[t], 3)), true)
		f.Set("share", ratio(t.weight, c.weight))
		f.Set(family+" beside the lead", math.Sqrt(ratio(t.weight, c.lead.weight)))
		f.Count("rivals", float64(c.size-1))
		f.Count("sentences", float64(len(r.sentences))/10)
		f.Flag("short text", len(r.sentences) < 8)
		f.Flag("in the title", slices.ContainsFunc(t.names, func(n *name) bool { return len(n.key) > 2 && strings.Contains(title, n.key) }))
		f.Count("aliases", float64(len(t.names)-1))
		r.describeKnowledge(f, t, casts)
		r.describeSpelling(f, t)
		r.describePlaces(f, t, isLead)
		r.describeTags(f, t.mentions)
		r.describeContext(f, t.mentions)
		describe(t, f)
	}
}

func (r *reading) describeKnowledge(f features, t *thing, casts map[string]cast) {
	n, matched := t.names[0], 0
	for _, e := range n.namesakes {
		matched += n.found[e]
	}
	f.Set("matched", min(1, ratio(matched, len(n.mentions))))
	f.Flag("has a namesake", len(n.namesakes) > 0)
	f.Flag("system program", slices.ContainsFunc(t.names, r.system.has))
	if t.known == nil {
		return
	}
	f.Set("identity", n.identity)
	f.Flag("from "+r.graph.SourceOf(t.known.ID)+" "+string(t.kind), true)
	users := r.graph.Heads(t.known.ID, kg.Uses)
	f.Count("users", float64(len(users)))
	for family, c := range casts {
		if lead := c.lead.known; lead != nil {
			f.Flag("known with the leading "+family, slices.Contains(users, lead) || slices.Contains(r.graph.Heads(lead.ID, kg.Uses), t.known))
		}
	}
}

func (r *reading) describeSpelling(f features, t *thing) {
	n := t.names[0]
	written, first := r.spelling(n), n.mentions[0]
	f.Flag("name "+n.key, true)
	f.Set("ends in "+n.key[max(0, len(n.key)-3):], nearWord)
	f.Flag("ordinary word", r.isEnglish(first))
	f.Flag("lower case", written == strings.ToLower(written))
	f.Flag("upper case", written == strings.ToUpper(written))
	f.Flag("inner capital", written != strings.ToUpper(written) && strings.ContainsFunc(written[1:], unicode.IsUpper) && first.end-first.first == 1)
	f.Flag("digit", strings.ContainsFunc(written, unicode.IsDigit))
	f.Flag("punctuation", strings.ContainsAny(written, "./_\\"))
	f.Flag("words "+strconv.Itoa(min(first.end-first.first, 3)), true)
	f.Flag("short name", len(n.key) <= 3)
	f.Count("used as a word", float64(n.ordinary))
}

func (r *reading) describePlaces(f features, t *thing, isLead func(*mention) bool) {
	shares, tenths := map[string]int{}, map[int]bool{}
	tally := func(name string, on bool) {
		if on {
			shares[name]++
		}
	}
	var companions, involved float64
	for _, m := range t.mentions {
		s := &r.sentences[m.sentence]
		tenths[10*m.sentence/len(r.sentences)] = true
		tally("in prose", s.prose)
		tally("in a heading", s.isHeading())
		tally("in a cell", s.node != nil && s.node.Tag == document.Cell)
		tally("in a short line", !s.prose && s.end-s.first <= 6)
		tally("beside a value", slices.ContainsFunc(r.words[max(0, m.first-6):min(len(r.words), m.end+6)], word.isValue))
		tally("before a dot", r.gap(m.end) == ".")
		tally("after a dot or a slash", strings.ContainsAny(r.gap(m.first), "./\\_") && !strings.ContainsAny(r.gap(m.first), " \n"))
		tally("quoted", strings.ContainsAny(r.gap(m.first), "\"“‘'"))
		tally("opens a sentence", s.prose && m.first-s.first <= 1)
		tally("acts", s.isSubject(m))
		others := slices.DeleteFunc(slices.Clone(s.mentions[:min(len(s.mentions), maxLinkMentions)]), func(o *mention) bool { return o.name == nil || o.name.thing == t })
		tally("with the lead", slices.ContainsFunc(others, isLead))
		tally("with another name", len(others) > 0)
		tally("with many names", len(others) > 2)
		for _, o := range others {
			companions, involved = companions+o.tagged, involved+o.tagged*o.involved
		}
	}
	for name, n := range shares {
		f.Set(name, ratio(n, len(t.mentions)))
		f.Count(name+" often", float64(n))
	}
	f.Set("companions involved", ratio(involved, companions+0.5))
	f.Set("companions mentioned", ratio(companions-involved, companions+0.5))
	f.Set("spread", float64(len(tenths))/10)
}

// isSubject reports whether a mention is the subject of one of the sentence's actions.
func (s *sentence) isSubject(m *mention) bool {
	for _, a := range s.tags.Actions {
		if overlap(s.place(a.Subject), m.Span) {
			return true
		}
	}
	return false
}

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
	f.Set("first at", ratio(mentions[0].sentence, len(t.sentences)))
	f.Set("early", 1/(1+float64(mentions[0].sentence)/8))
	f.Set("last at", ratio(mentions[len(mentions)-1].sentence, len(t.sentences)))
	f.Set("deeds", deed/float64(len(mentions)))
	f.Set("tagged", t.meanTagged(mentions))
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
