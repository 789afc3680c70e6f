package entity

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A link is what a sentence may state about two of its mentions, with the
// probabilities that its words and the tagger give.
type link struct {
	kind            action.LinkType
	from, to        *mention
	lexical, tagged float64
}

// strength joins the two probabilities.
func (r *reading) strength(l *link) float64 {
	if r.Mentions {
		return (l.lexical + l.tagged) / 2
	}
	return l.lexical
}

// The limits of the pairs that are judged by their words.
const (
	maxLinkWords    = 30 // between the two
	maxLinkMentions = 24 // of one sentence
	weakestLink     = 0.1
)

// maxLinks bounds the work on a text that is no report. Later sentences give no links.
const maxLinks = 50_000

// placeOthers adds the references and the CVEs to each sentence's mentions of
// names and targets, and puts them all in order.
func (t *text) placeOthers() {
	for _, v := range t.values {
		if v.Type != ioc.CVE {
			continue
		}
		if m := t.mentionAt(v.Span); m != nil {
			m.label, m.cve = action.CVE, v.Value
			t.sentences[m.sentence].mentions = append(t.sentences[m.sentence].mentions, m)
		}
	}
	for i := range t.sentences {
		s := &t.sentences[i]
		for _, found := range s.tags.Mentions {
			if m := t.mentionAt(s.place(found.Range)); m != nil && isReference(found.Label) {
				m.label, m.tagged = found.Label, found.Probability
				s.mentions = append(s.mentions, m)
			}
		}
		slices.SortStableFunc(s.mentions, func(a, b *mention) int { return a.Start - b.Start })
	}
}

func isReference(l action.MentionLabel) bool {
	return l == action.AttackerReference || l == action.SoftwareReference
}

// canAct reports whether a mention can be the source of a link.
func (m *mention) canAct() bool { return m.label.IsName() || isReference(m.label) }

// findLinks gathers the links of each sentence.
func (r *reading) findLinks(j *judge.Judge) {
	for i := 0; i < len(r.sentences) && len(r.links) < maxLinks; i++ {
		s := &r.sentences[i]
		start := len(r.links)
		linkOf := func(kind action.LinkType, from, to *mention) *link {
			for _, l := range r.links[start:] {
				if l.kind == kind && l.from == from && l.to == to {
					return l
				}
			}
			r.links = append(r.links, &link{kind: kind, from: from, to: to})
			return r.links[len(r.links)-1]
		}
		r.eachPair(s, func(a, b *mention, f features) {
			v := j.Decide(f)
			for k, class := range v.Classes {
				if p := v.Probabilities[k]; class != judge.No && p >= weakestLink {
					kind, backward := strings.CutSuffix(class, backwards)
					if backward {
						linkOf(action.LinkType(kind), b, a).lexical = p
					} else {
						linkOf(action.LinkType(kind), a, b).lexical = p
					}
				}
			}
		})
		for _, found := range s.tags.Links {
			from, to := s.standingFor(s.tags.Mentions[found.From]), s.standingFor(s.tags.Mentions[found.To])
			for _, a := range from {
				for _, b := range to {
					if a != b {
						l := linkOf(found.Type, a, b)
						l.tagged = max(l.tagged, found.Probability)
					}
				}
			}
		}
	}
}

// backwards ends the class of a link from the later mention to the earlier.
const backwards = " backwards"

// standingFor returns the sentence's mentions that are one of the tagger's.
func (s *sentence) standingFor(found action.Mention) []*mention {
	return s.within(s.place(found.Range), func(m *mention) bool {
		return m.label == found.Label || m.label.IsName() && found.Label.IsName()
	})
}

// within returns the sentence's mentions that overlap a span and pass a test.
func (s *sentence) within(span document.Span, test func(*mention) bool) (found []*mention) {
	for _, m := range s.mentions {
		if m.Overlaps(span) && test(m) {
			found = append(found, m)
		}
	}
	return found
}

// eachPair describes each pair of a sentence's mentions that could be linked,
// the earlier first.
func (t *text) eachPair(s *sentence, describe func(a, b *mention, f features)) {
	mentions := s.mentions[:min(len(s.mentions), maxLinkMentions)]
	for i, a := range mentions {
		for k, b := range mentions[i+1:] {
			if mayBeLinked(a, b) {
				describe(a, b, t.pairFeatures(s, a, b, mentions[i+1:i+1+k]))
			}
		}
	}
}

func mayBeLinked(a, b *mention) bool {
	return b.first >= a.end && b.first-a.end <= maxLinkWords && (a.canAct() || b.canAct())
}

// wordingOf describes a link's ends as eachPair does, or is nil if they are too far apart.
func (t *text) wordingOf(l *link) features {
	s := &t.sentences[l.from.sentence]
	mentions := s.mentions[:min(len(s.mentions), maxLinkMentions)]
	from, to := slices.Index(mentions, l.from), slices.Index(mentions, l.to)
	a, b := min(from, to), max(from, to)
	if a < 0 || !mayBeLinked(mentions[a], mentions[b]) {
		return nil
	}
	return t.pairFeatures(s, mentions[a], mentions[b], mentions[a+1:b])
}

// partOf names what a mention is to a link's wording, which is the same for a
// name and for a reference to it.
func partOf(m *mention) string {
	switch m.label {
	case action.Group, action.AttackerReference:
		return "<group>"
	case action.Malware, action.Tool, action.SoftwareReference:
		return "<software>"
	case action.Sector, action.Country:
		return "<target>"
	}
	return "<" + string(m.label) + ">"
}

func (t *text) pairFeatures(s *sentence, a, b *mention, between []*mention) features {
	f, pair := features{}, partOf(a)+partOf(b)
	f.Flag(pair, true)
	f.Flag("first "+string(a.label), true)
	f.Flag("second "+string(b.label), true)
	f.Flag("one name", a.name != nil && a.name == b.name)
	f.Flag("prose", s.prose)
	f.Flag("opens the sentence", a.first-s.first <= 1)
	f.Set("before "+t.stem(s, a.first-1), nearWord)
	f.Set("after "+t.stem(s, b.end), nearWord)
	for i := max(s.first, a.first-6); i < a.first; i++ {
		f.Set("earlier "+t.stem(s, i), 2*farWord)
	}
	for i := b.end; i < min(s.end, b.end+4); i++ {
		f.Set("later "+t.stem(s, i), 2*farWord)
	}

	// The path from one to the other, less the list that the second stands in.
	var path []string
	marks := func(i int) {
		for _, mark := range ",()/:;’'\t" {
			if strings.ContainsRune(t.gap(i), mark) {
				path = append(path, string(mark))
			}
		}
	}
	for i := a.end; i < b.first; {
		marks(i)
		if k := slices.IndexFunc(between, func(m *mention) bool { return m.first == i }); k >= 0 {
			path, i = append(path, partOf(between[k])), between[k].end
		} else {
			path, i = append(path, t.stem(s, i)), i+1
		}
	}
	marks(b.first)
	for n := len(path); n > 0; n-- {
		if last := path[n-1]; last == partOf(b) {
			path = path[:n-1]
			f.Flag("in a list", true)
		} else if last != "," && last != "and" && last != "or" && last != "the" {
			break
		}
	}
	f.Count("distance", float64(len(path)))
	f.Flag(pair+strconv.Itoa(min(len(path)/3, 4)), true)
	if len(path) <= 3 {
		f.Flag("path "+strings.Join(path, " "), true)
	}
	for i, step := range path {
		f.Set("between "+step, nearWord)
		f.Set(pair+step, nearWord)
		if i > 0 {
			f.Set("between "+path[i-1]+" "+step, nearWord)
		}
	}
	if len(path) > 0 {
		f.Set("from "+path[0], nearWord)
		f.Set("to "+path[len(path)-1], nearWord)
	}
	return f
}

// isDenied reports whether the tagger takes a link's sentence for a denial, or the
// verb of its far end for negated.
func (r *reading) isDenied(l *link) bool {
	s := &r.sentences[l.from.sentence]
	return s.tags.Stance.Likeliest() == action.Denial || slices.ContainsFunc(s.tags.Actions, func(a action.Action) bool {
		return a.Negated && s.place(a.Object).Overlaps(l.to.Span)
	})
}
