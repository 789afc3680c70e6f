package entity

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/mlp/judge"
)

// The limits of the search for whose an indicator is.
const (
	maxOwners          = 24 // entities
	maxIndicatorPlaces = 4
)

// An indication is one candidate for whose an indicator is.
type indication struct {
	owner    *thing
	features features
	// sentence names the owner for the indicator: it is the indicator's own, or
	// the label or heading over it. It is -1 if there is none.
	sentence int
}

// owners are the involved software of a report, with their mentions in order.
type owners struct {
	things    []*thing
	mentions  []*mention
	weight    float64
	mentioned float64 // the weight of the software that is only mentioned
	// runs give, for each sentence, the first of the lines without prose that it
	// is among, and the end of them.
	runs [][2]int
	// labelsFirst says, by the start of such a run, whether a name comes before
	// its first value, so that names head their values and do not follow them.
	labelsFirst map[int]bool
}

func (r *reading) owners() *owners {
	o := &owners{runs: make([][2]int, len(r.sentences)), labelsFirst: map[int]bool{}}
	for _, t := range r.involved {
		if t.kind.isSoftware() && len(o.things) < maxOwners {
			o.things, o.mentions, o.weight = append(o.things, t), append(o.mentions, t.mentions...), o.weight+t.weight
		}
	}
	for _, t := range r.things {
		if t.kind.isSoftware() && t.role == Mentioned {
			o.mentioned += t.weight
		}
	}
	slices.SortStableFunc(o.mentions, func(a, b *mention) int { return a.Start - b.Start })
	for start := 0; start < len(r.sentences); {
		end := start + 1
		for !r.sentences[start].prose && end < len(r.sentences) && !r.sentences[end].prose {
			end++
		}
		for i := start; i < end; i++ {
			o.runs[i] = [2]int{start, end}
		}
		words := r.words[r.sentences[start].first:r.sentences[end-1].end]
		if first, next := slices.IndexFunc(words, word.isValue), firstAfter(o.mentions, r.sentences[start].Start); first >= 0 && next < len(o.mentions) {
			o.labelsFirst[start] = o.mentions[next].Start < int(words[first].start)
		}
		start = end
	}
	return o
}

// firstAfter returns the index of the first mention that starts at or after a byte.
func firstAfter(mentions []*mention, offset int) int {
	return sort.Search(len(mentions), func(i int) bool { return mentions[i].Start >= offset })
}

// indications describes each piece of involved software as the owner of an indicator.
func (r *reading) indications(o *owners, in *hbksl.Indicator) []indication {
	found := make([]indication, len(o.things))
	for rank, t := range o.things {
		f := features{}
		f.Flag(familyOf(in.Type)+" of "+string(t.kind), true)
		f.Flag("leads", rank == 0)
		f.Set("share", ratio(t.weight, o.weight))
		f.Set(familyOf(in.Type)+" share", math.Sqrt(ratio(t.weight, o.weight)))
		f.Set("involved", logOdds(t.involved))
		f.Set("an indicator", logOdds(in.Confidence))
		f.Flag(string(in.Type), true)
		f.Flag("kind "+string(in.Kind), true)
		f.Flag(familyOf(in.Type)+" in a report on a group", r.lead(Group) != nil || r.lead(Campaign) != nil)
		f.Flag("in the title", t.mentions[0].sentence == 0)
		f.Flag("alone", len(o.things) == 1)
		f.Flag("known", t.known != nil)
		f.Set("mentions", math.Log1p(t.weight)/4)
		f.Set("mentions for each sentence", min(1, 3*ratio(t.weight, float64(r.prose+5))))
		f.Set("indicators", math.Log1p(float64(min(len(r.Values.Indicators), 300)))/5)
		f.Set("share of all software", ratio(t.weight, o.weight+o.mentioned))
		f.Count("rivals", float64(len(o.things)-1))
		f.Set("early", r.earliness(t.mentions[0].sentence))
		f.Flag("in the value", len(t.names[0].key) > 3 && strings.Contains(segment.Fold(in.Value+in.FileName), t.names[0].key))
		found[rank] = indication{t, f, -1}
	}
	for _, place := range in.Places[:min(len(in.Places), maxIndicatorPlaces)] {
		if i := r.sentenceAt(place.Start); i >= 0 {
			r.describeIndicatorPlace(o, place, i, found)
		}
	}
	for _, cue := range []string{"in its sentence", "in its column's header", "labels it", "in its heading"} {
		if slices.ContainsFunc(found, func(c indication) bool { return c.features[cue] > 0 }) {
			for _, c := range found {
				c.features.Flag("another "+cue, c.features[cue] == 0)
			}
		}
	}
	return found
}

func (r *reading) describeIndicatorPlace(o *owners, place document.Span, at int, found []indication) {
	s, run := &r.sentences[at], o.runs[at]
	next := firstAfter(o.mentions, place.Start)
	header := r.headerAt(s, place)
	isStranger := func(m *mention) bool {
		return m.name != nil && m.name.thing.kind.isSoftware() && m.name.thing.role != Involved
	}
	hasStranger := func(sentence int) bool {
		return sentence >= 0 && slices.ContainsFunc(r.sentences[sentence].mentions, isStranger)
	}
	shared := features{}
	shared.Flag("a stranger in its sentence", hasStranger(at))
	shared.Flag("a stranger before it", hasStranger(at-1) || hasStranger(run[0]-1))
	shared.Flag("a stranger in its heading", hasStranger(s.heading))
	shared.Set("words in its row", min(1, float64(s.end-s.first-1)/8))
	shared.Set("place", r.progress(at))
	for k := range found {
		c := &found[k]
		f, own := c.features, c.owner.mentions
		states := func(cue string, on bool, sentence int) {
			if f.Flag(cue, on); on && c.sentence < 0 {
				c.sentence = sentence
			}
		}
		namedIn := func(sentence int) bool {
			i := firstAfter(own, r.sentences[sentence].Start)
			return i < len(own) && own[i].sentence == sentence
		}
		states("in its sentence", namedIn(at), at)
		f.Flag("in its row", !s.prose && namedIn(at))
		states("in its column's header", slices.ContainsFunc(c.owner.names, func(n *name) bool { return strings.Contains(header, n.key) }), at)
		for step, side := range []string{"before", "after"} {
			i := next - 1 + step
			if i < 0 || i >= len(o.mentions) || o.mentions[i].name.thing != c.owner {
				continue
			}
			m := o.mentions[i]
			away, inRun := math.Abs(float64(m.sentence-at)), !s.prose && run[0] <= m.sentence && m.sentence < run[1]
			f.Flag("nearest "+side, true)
			f.Set("close "+side, 1/(1+away/2))
			f.Set("not far "+side, 1/(1+away/20))
			f.Flag("nearest in its sentence "+side, away == 0)
			f.Flag("in its list "+side, inRun)
			f.Flag("introduces its list "+side, !s.prose && (m.sentence == run[0]-1 || m.sentence == run[1]))
			f.Flag("in a short line "+side, r.sentences[m.sentence].end-r.sentences[m.sentence].first <= 5)
			states("labels it", inRun && o.labelsFirst[run[0]] == (side == "before"), m.sentence)
		}
		states("in its heading", s.heading >= 0 && namedIn(s.heading), s.heading)
		const reach = 10 // mentions
		near := o.mentions[max(0, next-reach):next]
		f.Set("share of the passage", ratio(len(slices.DeleteFunc(slices.Clone(near), func(m *mention) bool { return m.name.thing != c.owner })), len(near)))
		f.Flag("in prose", s.prose)
		for name, value := range shared {
			f.Set(name, value)
		}
	}
}

// headerAt returns the folded header of the table's column that holds a place.
func (t *text) headerAt(s *sentence, place document.Span) string {
	if s.node == nil || s.node.Tag != document.Cell {
		return ""
	}
	cells := s.node.Parent.Children
	if i := sort.Search(len(cells), func(i int) bool { return cells[i].End >= place.End }); i < len(cells) {
		return segment.Fold(cells[i].Header)
	}
	return ""
}

// likeliestOwner returns the best of some indications with its probability. An
// indicator has one owner, so the probabilities share 1 where they exceed it.
func likeliestOwner(j *judge.Judge, found []indication) (best indication, p float64) {
	sum := 0.0
	for _, c := range found {
		q := j.Decide(c.features).Of(judge.Yes)
		if sum += q; q > p {
			best, p = c, q
		}
	}
	return best, p / max(1, sum)
}

// ownerFrom is the probability from which an indicator is given to a piece of software.
const ownerFrom = 0.45

// chooseIndications says of each address and hash whose it is: the software's
// that the report gives it to, or else the one group's or campaign's.
func (r *reading) chooseIndications(j *judge.Judge) (claims []Claim) {
	o := r.owners()
	actor, actors := cmp.Or(r.lead(Group), r.lead(Campaign)), 0.0
	for _, t := range r.involved {
		if actor != nil && t.kind == actor.kind {
			actors += t.weight
		}
	}
	for i := range r.Values.Indicators {
		in := &r.Values.Indicators[i]
		if !in.Type.Network() && !in.Type.Hash() || len(in.Places) == 0 {
			continue
		}
		best, p := likeliestOwner(j, r.indications(o, in))
		if p < ownerFrom && actor != nil {
			best, p = indication{owner: actor, sentence: -1}, in.Confidence*actor.involved*ratio(actor.weight, actors)
		}
		if p < ownerFrom {
			continue
		}
		c := Claim{Source: in.Value, Relation: Indicates, Target: best.owner.id, Inferred: best.sentence < 0, Confidence: judge.Rounded(p)}
		if c.Evidence = r.Document.Passage(in.Places[0]); !c.Inferred {
			c.Evidence = r.quoteAround(best.sentence, in.Places[0])
		}
		claims = append(claims, c)
	}
	return claims
}
