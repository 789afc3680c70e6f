package entity

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A candidateTarget is a sector or a country that the text speaks of.
type candidateTarget struct {
	kind     TargetType
	value    string
	mentions []*mention
	terms    features // of the words that stand for it
	p        float64
}

// findTargets gathers every sector and country that the text speaks of.
func (t *text) findTargets() (targets []*candidateTarget) {
	type place struct {
		*mention
		terms []term
	}
	var places []place
	hasCapitals := strings.ContainsFunc(t.Document.Text, unicode.IsUpper)
	gazetteer().terms.find(t, func(m *mention, terms []term) {
		written := t.slice(m.Span)
		lacksCapital := terms[0].kind == Country && t.isLower(m) && hasCapitals
		isNoAbbreviation := terms[0].abbreviation && strings.ContainsFunc(strings.TrimSuffix(written, "s"), unicode.IsLower)
		switch last := len(places) - 1; {
		case lacksCapital, isNoAbbreviation:
		case last >= 0 && places[last].first == m.first:
			places[last] = place{m, terms} // "Guinea-Bissau"
		case last < 0 || places[last].end <= m.first: // not the "Korea" of "North Korea"
			places = append(places, place{m, terms})
		}
	})

	byValue := map[string]*candidateTarget{}
	for _, p := range places {
		for _, term := range p.terms {
			c := byValue[term.value]
			if c == nil {
				c = &candidateTarget{kind: term.kind, value: term.value, terms: features{}}
				byValue[term.value], targets = c, append(targets, c)
			}
			if term.kind == Sector {
				c.terms.Set("term "+term.written, nearWord)
			} else {
				c.terms.Flag("adjective "+judge.ClassOf(term.adjective), true)
			}
			m, s := new(*p.mention), &t.sentences[p.sentence]
			m.label, m.target = action.MentionLabel(term.kind), c
			for _, found := range s.tags.Mentions {
				if found.Label == m.label && s.place(found.Range).Overlaps(m.Span) && found.Probability > m.tagged {
					m.tagged, m.involved = found.Probability, found.Involved
				}
			}
			c.mentions, s.mentions = append(c.mentions, m), append(s.mentions, m)
		}
	}
	return targets
}

// eachTarget describes each candidate for a target.
func (r *reading) eachTarget(describe func(*candidateTarget, features)) {
	aimedAt := map[*candidateTarget]features{}
	for _, c := range r.candidateTargets {
		aimedAt[c] = features{}
	}
	for _, l := range r.links {
		if f := aimedAt[l.to.target]; f != nil && l.kind == action.Targets {
			f.Set("link by words", l.lexical)
			f.Set("link by tags", l.tagged)
			if n := l.from.name; n != nil {
				f.Set("link from the "+string(n.thing.role), r.strength(l))
			}
		}
	}
	most, deeds := map[TargetType]int{}, r.shareOfDeeds()
	for _, c := range r.candidateTargets {
		most[c.kind] = max(most[c.kind], len(c.mentions))
	}
	for _, c := range r.candidateTargets {
		f := aimedAt[c]
		for name, value := range c.terms {
			f.Set(name, value)
		}
		f.Flag(string(c.kind), true)
		f.Set("value "+c.value, nearWord)
		f.Set(string(c.kind)+" beside the most named", ratio(len(c.mentions), most[c.kind]))
		f.Count("sentences", float64(r.prose)/6)
		f.Set("deeds in the report", deeds)
		f.Count("involved names", float64(len(r.involved)))
		f.Flag("no involved name", len(r.involved) == 0)
		for _, m := range c.mentions {
			r.describeTargetPlace(f, m)
		}
		r.describeTags(f, c.mentions)
		r.describeContext(f, c.mentions)
		describe(c, f)
	}
}

func (r *reading) describeTargetPlace(f features, m *mention) {
	s := &r.sentences[m.sentence]
	f.Set("worded as a target", m.worded)
	f.Set("worded and tagged as a target", m.worded*m.tagged*m.involved)
	f.Set(string(m.label)+" tagged as a target", m.tagged*m.involved)
	f.Set("a target in a deed", m.tagged*s.tags.Stance.Deed)
	f.Set("an early target", m.tagged*r.earliness(m.sentence))
	f.Flag("in the title", m.sentence == 0 || r.Document.Title != "" && r.slice(s.Span) == r.Document.Title)
	f.Flag("in prose", s.prose)
	listed := 0
	for i := max(0, m.sentence-2); i < min(len(r.sentences), m.sentence+3); i++ {
		near := &r.sentences[i]
		if near != s && (s.prose || near.prose) {
			continue
		}
		for _, other := range near.mentions[:min(len(near.mentions), maxLinkMentions)] {
			switch {
			case other.name != nil && other.name.thing.role != "":
				f.Flag("with the "+string(other.name.thing.role), true)
			case other.target != nil && other.target != m.target:
				f.Set("beside a tagged target", other.tagged*other.involved)
				f.Set("beside a worded target", other.worded)
				if other.label == m.label {
					listed++
				}
			}
		}
	}
	f.Count("listed in prose "+judge.ClassOf(s.prose), 3*float64(listed))
}

// eachTargetPlace describes each place of a candidate by its own sentence.
func (t *text) eachTargetPlace(targets []*candidateTarget, describe func(*mention, features)) {
	for _, c := range targets {
		for _, m := range c.mentions[:min(len(c.mentions), 4*maxPlaces)] {
			s, f := &t.sentences[m.sentence], features{}
			f.Flag(string(c.kind), true)
			f.Flag("prose", s.prose)
			f.Set("word "+t.stem(s, m.first), 1)
			listed := 0
			for _, other := range s.mentions {
				if other.target != nil && other.target != c {
					listed++
				}
			}
			f.Count("listed", 3*float64(listed))
			t.describeContext(f, []*mention{m})
			for name, value := range f {
				f[name] = min(1, 2*value)
			}
			describe(m, f)
		}
	}
}

// targetFrom is the probability from which a candidate is taken as a target.
const targetFrom = 0.45

// chooseTargets returns the targets: sectors, then countries, the likeliest first.
func (r *reading) chooseTargets(j *judge.Judge) []Target {
	targets := []Target{}
	r.eachTarget(func(c *candidateTarget, f features) {
		if c.p = j.Decide(f).Of(judge.Yes); c.p < targetFrom {
			return
		}
		aimed := func(m *mention) float64 { return m.worded + m.tagged*m.involved }
		best := slices.MaxFunc(c.mentions, func(a, b *mention) int { return cmp.Compare(aimed(a), aimed(b)) })
		target := gazetteer().targets[c.value]
		target.Confidence, target.Evidence = judge.Rounded(c.p), r.quote(best.sentence)
		target.Mentions = spansOf(slices.DeleteFunc(slices.Clone(c.mentions), func(m *mention) bool { return m != best && aimed(m) < 0.5 }))
		targets = append(targets, target)
	})
	slices.SortStableFunc(targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(b.Type, a.Type), cmp.Compare(b.Confidence, a.Confidence))
	})
	return targets
}
