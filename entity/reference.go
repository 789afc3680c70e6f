package entity

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ctimill/ctimill/action"
)

// A referent is what some words may stand for.
type referent struct {
	end
	how      resolution
	distance int // sentences back to its name
}

// A resolution is the way in which a referent was found.
type resolution string

const (
	byName     resolution = "by name"     // the words are its name
	byNearness resolution = "by nearness" // "it" is the last one named
	byLead     resolution = "by lead"     // "it" is the most named
	inSentence resolution = "in the sentence"
	inPassage  resolution = "in the passage"
	inReport   resolution = "in the report"
)

// merit ranks a referent's sentence as evidence. It is 0 where the sentence
// does not speak of the referent at all.
func (r referent) merit() float64 {
	switch r.how {
	case byName:
		return 1
	case byNearness:
		return 0.6
	case byLead, inSentence:
		return 0.4
	}
	return 0
}

func (r referent) describe(f features, part string) {
	f.Flag(part+" "+string(r.how), true)
	if r.how == byNearness || r.how == inPassage {
		f.Set(part+" near", 1/(1+float64(r.distance)/3))
	}
}

// referents returns the entities that a name or a reference may stand for. For
// "it" or "the attackers" these are the last named of their kind and the most
// named; the judge of claims chooses.
func (r *reading) referents(m *mention) []referent {
	if m.name != nil && m.name.thing.role != "" {
		return []referent{{end: end{thing: m.name.thing}, how: byName}}
	} else if !isReference(m.label) {
		return nil
	}
	kind := Malware
	if m.label == action.AttackerReference {
		kind = Group
	}
	return r.antecedents(kind, m.Start, m.sentence, byNearness, byLead)
}

// topics returns the entities that a sentence without a known subject may be about.
func (r *reading) topics(i int) (found []referent) {
	s := &r.sentences[i]
	for _, m := range s.mentions {
		if m.name != nil && m.name.thing.role == Involved {
			return []referent{{end: end{thing: m.name.thing}, how: inSentence}}
		}
	}
	for _, kind := range []Type{Group, Malware} {
		found = append(found, r.antecedents(kind, s.Start, i, inPassage, inReport)...)
	}
	return found
}

// antecedents returns the involved entity of a kind that was last named before
// a byte, and the most named.
func (r *reading) antecedents(kind Type, offset, sentence int, nearest, leading resolution) []referent {
	lead := r.lead(kind)
	if kind == Group {
		lead = cmp.Or(lead, r.lead(Campaign))
	}
	if lead == nil {
		return nil
	}
	found := []referent{{end: end{thing: lead}, how: leading}}
	mentions := r.involvedMentions[lead.kind]
	if i := sort.Search(len(mentions), func(i int) bool { return mentions[i].End > offset }); i > 0 {
		last := mentions[i-1]
		found = append(found, referent{end{thing: last.name.thing}, nearest, sentence - last.sentence})
	}
	return found
}

// listInvolved indexes the involved entities, once the roles are known.
func (r *reading) listInvolved() {
	r.involved, r.involvedMentions = nil, map[Type][]*mention{}
	for _, t := range r.things {
		if t.role == Involved {
			r.involved = append(r.involved, t)
			r.involvedMentions[t.kind] = append(r.involvedMentions[t.kind], t.mentions...)
		}
	}
	for _, mentions := range r.involvedMentions {
		slices.SortStableFunc(mentions, func(a, b *mention) int { return a.End - b.End })
	}
}

// lead returns the most named of the involved entities of a kind, or nil.
func (r *reading) lead(kind Type) *thing {
	if i := slices.IndexFunc(r.involved, func(t *thing) bool { return t.kind == kind }); i >= 0 {
		return r.involved[i]
	}
	return nil
}

// subject returns the entity that the report is about, or nil.
func (r *reading) subject() *thing {
	return cmp.Or(r.lead(Group), r.lead(Campaign), r.lead(Malware), r.lead(Tool))
}
