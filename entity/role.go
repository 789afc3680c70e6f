package entity

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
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
	// Of two readings of the same words, the longer or else the likelier stands.
	beaten := func(m *mention) bool {
		return len(r.sentences[m.sentence].within(m.Span, func(other *mention) bool {
			if other.name == nil || other.name.thing == m.name.thing || other.name.thing.role == "" {
				return false
			}
			return other.end-other.first > m.end-m.first || other.name.thing.named > m.name.thing.named
		})) > 0
	}
	for _, t := range r.things {
		if t.role != "" && !slices.ContainsFunc(t.mentions, func(m *mention) bool { return !beaten(m) }) {
			t.role = ""
		}
	}
	r.joinTwins()
	r.listInvolved()
}

// involvedFrom is the probability from which an entity is taken as involved.
const involvedFrom = 0.45

// shortText is the number of sentences of prose below which a text is a note and no report.
const shortText = 8

// A cast is what the things of one family have in common.
type cast struct {
	lead   *thing // the most mentioned
	weight float64
	size   int
}

// eachThing describes each thing by its own places and beside its rivals.
func (r *reading) eachThing(describe func(*thing, features)) {
	casts, rank := map[family]cast{}, map[*thing]int{}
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
	title, deeds := segment.Fold(r.Document.Title), r.shareOfDeeds()
	for _, t := range r.things {
		f, c, family := linked[t], casts[t.kind.family()], string(t.kind.family())
		if f == nil {
			f = features{}
		}
		f.Flag(string(t.kind), true)
		f.Flag(family+" rank "+strconv.Itoa(min(rank[t], 3)), true)
		f.Set("share", ratio(t.weight, c.weight))
		f.Set(family+" beside the lead", math.Sqrt(ratio(t.weight, c.lead.weight)))
		f.Count("rivals", float64(c.size-1))
		f.Count("rivals for each sentence", 20*ratio(c.size-1, r.prose+10))
		f.Count("sentences", float64(r.prose)/6)
		f.Flag("short text", r.prose < shortText)
		f.Flag("in the title", slices.ContainsFunc(t.names, func(n *name) bool { return len(n.key) > 2 && strings.Contains(title, n.key) }))
		f.Set("deeds in the report", deeds)
		f.Count("indicators", min(30, float64(len(r.Values.Indicators))))
		f.Set("weight of the lead "+family, math.Log1p(c.lead.weight)/3)
		f.Count("aliases", float64(len(t.names)-1))
		r.eachSibling(t, func(m *mention) {
			f.Flag("in a list of names", true)
			f.Set("listed with a tagged name", m.tagged)
			f.Flag("listed with a known name", m.name.known != nil)
			f.Flag("has a namesake, like its list", m.name.known != nil && len(t.names[0].namesakes) > 0)
		})
		r.describeKindNouns(f, t.mentions)
		r.describeKnowledge(f, t, casts)
		r.describeSpelling(f, t.names[0])
		r.describePlaces(f, t, isLead)
		r.describeTags(f, t.mentions)
		r.describeContext(f, t.mentions)
		describe(t, f)
	}
}

// shareOfDeeds tells an account of an attack from an essay or a survey.
func (t *text) shareOfDeeds() float64 {
	var deeds, prose float64
	for i := range t.sentences {
		if s := &t.sentences[i]; s.prose {
			deeds, prose = deeds+s.tags.Stance.Deed, prose+1
		}
	}
	return ratio(deeds, prose)
}

func (r *reading) describeKnowledge(f features, t *thing, casts map[family]cast) {
	n, matched := t.names[0], 0
	for _, e := range n.namesakes {
		matched += n.found[e]
	}
	f.Set("matched", min(1, ratio(matched, len(n.mentions))))
	f.Flag("has a namesake", len(n.namesakes) > 0)
	for _, n := range t.names {
		r.tallyOf(n.key).describe(f)
	}
	f.Set("sure of the kind", n.kinds[t.kind.family()])
	if t.known == nil {
		return
	}
	f.Set("identity", n.identity)
	f.Flag("from "+r.graph.SourceOf(t.known.ID)+" "+string(t.kind), true)
	users := r.graph.Heads(t.known.ID, kg.Uses)
	f.Count("users", float64(len(users)))
	for family, c := range casts {
		if lead := c.lead.known; lead != nil {
			f.Flag("known with the leading "+string(family), slices.Contains(users, lead) || slices.Contains(r.graph.Heads(lead.ID, kg.Uses), t.known))
		}
	}
}

func (r *reading) describeSpelling(f features, n *name) {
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
		tenths[int(10*r.progress(m.sentence))] = true
		tally("in prose", s.prose)
		tally("in a heading", s.isHeading())
		tally("in a cell", s.node != nil && s.node.Tag == document.Cell)
		tally("in a short line", !s.prose && s.end-s.first <= 6)
		tally("beside a value", slices.ContainsFunc(r.words[max(0, m.first-6):min(len(r.words), m.end+6)], word.isValue))
		tally("before a dot", r.gap(m.end) == ".")
		tally("after a dot or a slash", strings.ContainsAny(r.gap(m.first), "./\\_") && !strings.ContainsAny(r.gap(m.first), " \n"))
		tally("quoted", strings.ContainsAny(r.gap(m.first), "\"“‘'"))
		tally("opens a sentence", s.prose && m.first-s.first <= 1)
		tally("acts", slices.ContainsFunc(s.tags.Actions, func(a action.Action) bool { return s.place(a.Subject).Overlaps(m.Span) }))
		tally("is acted on", slices.ContainsFunc(s.tags.Actions, func(a action.Action) bool { return s.place(a.Object).Overlaps(m.Span) }))
		tally("in a sentence with a technique", len(s.tags.Techniques) > 0)
		tally("denied", s.tags.Stance.Likeliest() == action.Denial)
		tally("in the first lines", m.sentence < 2)
		tally("in brackets", strings.Contains(r.gap(m.first), "("))
		tally("in a link", strings.Contains(r.gap(m.first), "[") || strings.Contains(r.gap(m.end), "]"))
		tally("in a row with a hash", !s.prose && slices.ContainsFunc(r.words[max(s.first, m.first-12):min(s.end, m.end+12)], func(w word) bool { return w.key == "<hash>" }))
		tally("after a capital", m.first > s.first+1 && r.gap(m.first) == " " && r.isCapitalised(m.first-1))
		tally("before a capital", m.end < s.end && r.gap(m.end) == " " && r.isCapitalised(m.end))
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

func (t *text) isCapitalised(word int) bool {
	first, _ := utf8.DecodeRuneInString(t.Document.Text[t.words[word].start:])
	return unicode.IsUpper(first)
}
