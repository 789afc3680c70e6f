package entity

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A namePair is two names that may stand for one thing, the shorter first.
type namePair struct {
	short, long *name
	features    features
	p           float64
}

// isPart reports whether the shorter name begins or ends the longer.
func (p *namePair) isPart() bool { return p.features["part"] > 0 }

// A pairSet gathers pairs in the order in which they come up.
type pairSet struct {
	all    []*namePair
	byName map[[2]*name]*namePair
}

// propose returns the features of a pair. Those of a name with itself are thrown away.
func (s *pairSet) propose(a, b *name) features {
	if a == b {
		return features{}
	}
	if cmp.Or(len(a.key)-len(b.key), strings.Compare(a.key, b.key)) > 0 {
		a, b = b, a
	}
	p := s.byName[[2]*name{a, b}]
	if p == nil {
		p = &namePair{short: a, long: b, features: features{}}
		s.byName[[2]*name{a, b}], s.all = p, append(s.all, p)
	}
	return p.features
}

// namePairs returns the names that the text links as aliases or sets side by
// side, that are one to the graph, or that are spelt alike.
func (r *reading) namePairs() []*namePair {
	set := &pairSet{byName: map[[2]*name]*namePair{}}
	for _, l := range r.links {
		if l.kind == action.Alias && l.from.name != nil && l.to.name != nil {
			f := set.propose(l.from.name, l.to.name)
			f.Set("link by words", l.lexical)
			f.Set("link by tags", l.tagged)
			f.Set("link by both", l.lexical*l.tagged)
		}
	}
	r.proposeNeighbours(set)
	bearers := map[*kg.Entity][]*name{}
	for _, n := range r.names {
		for _, e := range n.namesakes {
			for _, other := range bearers[e] {
				f := set.propose(n, other)
				f.Flag("share a namesake", true)
				f.Flag("share a "+catalogueOf(e)+" "+string(e.Type), true)
			}
			bearers[e] = append(bearers[e], n)
		}
		r.proposeParts(set, n)
	}
	for _, p := range set.all {
		r.describePair(p)
	}
	return set.all
}

// proposeNeighbours offers the names that have few words between them.
func (r *reading) proposeNeighbours(set *pairSet) {
	const mostBetween = 6 // words
	for i := range r.sentences {
		s := &r.sentences[i]
		mentions := s.mentions[:min(len(s.mentions), maxLinkMentions)]
		for k, a := range mentions {
			for _, b := range mentions[k+1:] {
				between := b.first - a.end
				if a.name == nil || b.name == nil || between < 0 || between > mostBetween {
					continue
				}
				f := set.propose(a.name, b.name)
				f.Flag("neighbours", true)
				f.Set("close neighbours", 1/float64(1+between))
				f.Flag("mark after the first "+strings.TrimSpace(r.gap(a.end)), true)
				f.Flag("only mark "+strings.TrimSpace(r.gap(a.end)), between == 0)
				f.Set("before both "+r.stem(s, a.first-1), nearWord)
				f.Set("after both "+r.stem(s, b.end), nearWord)
				for w := a.end; w < b.first; w++ {
					f.Flag("between "+r.stem(s, w), true)
				}
				for w := max(s.first, a.first-6); w < a.first; w++ {
					f.Set("earlier "+r.stem(s, w), nearWord)
				}
			}
		}
	}
}

// proposeParts offers a name to those that begin it, end it or abbreviate it.
func (r *reading) proposeParts(set *pairSet, n *name) {
	const shortestPart = 3 // bytes
	first := n.mentions[0]
	atWord, initials, length := map[int]bool{}, "", 0
	for _, w := range r.words[first.first:first.end] {
		atWord[length], initials, length = true, initials+w.key[:min(1, len(w.key))], length+len(w.key)
	}
	if short := r.byKey[initials]; short != nil {
		set.propose(n, short).Flag("initials", true)
	}
	for cut := 1; cut < len(n.key); cut++ {
		head, tail := n.key[:cut], n.key[cut:]
		for _, side := range []struct{ name, part, rest string }{{"start", head, tail}, {"end", tail, head}} {
			short := r.byKey[side.part]
			if short == nil || len(side.part) < shortestPart {
				continue
			}
			f := set.propose(n, short)
			f.Flag("part", true)
			f.Flag("part at the "+side.name+" of words "+judge.ClassOf(atWord[cut]), true)
			f.Flag("rest "+side.rest, true)
			f.Flag("rest says the kind", kg.KindOfNoun(side.rest) != "")
			f.Flag("rest is a word", english.Has(side.rest))
			f.Flag("rest is a number", strings.Trim(side.rest, "v0123456789") == "")
			f.Flag("rest is a name", r.byKey[side.rest] != nil)
			f.Flag("part is a word", english.Has(side.part))
			f.Set("length of the part", ratio(len(side.part), len(n.key)))
		}
	}
}

func (r *reading) describePair(p *namePair) {
	a, b, f := p.short, p.long, p.features
	agreement := 0.0
	for _, kind := range families {
		agreement += a.kinds[kind] * b.kinds[kind]
		f.Set("both "+string(kind), a.kinds[kind]*b.kinds[kind])
	}
	f.Set("kinds agree", agreement)
	f.Flag("one entity", a.known != nil && a.known == b.known)
	f.Flag("two entities", a.known != nil && b.known != nil && a.known != b.known)
	f.Flag("an entity and a stranger", (a.known == nil) != (b.known == nil))
	f.Flag("both reported", r.tallyOf(a.key).isCommon() && r.tallyOf(b.key).isCommon())
	rare, frequent := a, b
	if len(a.mentions) > len(b.mentions) {
		rare, frequent = b, a
	}
	f.Count("mentions of the rarer", float64(len(rare.mentions)))
	f.Set("balance", math.Sqrt(ratio(len(rare.mentions), len(frequent.mentions))))
	f.Flag("the longer is rarer", rare == b && p.isPart())
	f.Set("less tagged", min(r.meanTagged(a.mentions[:min(len(a.mentions), maxPlaces)]), r.meanTagged(b.mentions[:min(len(b.mentions), maxPlaces)])))
	together, places := 0, rare.mentions[:min(len(rare.mentions), maxPlaces)]
	for _, m := range places {
		s := &r.sentences[m.sentence]
		if slices.ContainsFunc(s.mentions[:min(len(s.mentions), maxLinkMentions)], func(other *mention) bool { return other.name == frequent }) {
			together++
		}
	}
	f.Set("share together", ratio(together, len(places)))
	f.Count("often together", 3*float64(together))
}

// aliasFrom is the probability from which two names are taken for one thing.
const aliasFrom = 0.5

// joinAliases gathers the names into things, the likeliest pairs first. One false
// pair must not chain two things together, so two sets join only if they are of
// one kind, and all the pairs between them speak for it on the whole.
func (r *reading) joinAliases(j *judge.Judge) {
	var (
		sets   partition[*name]
		likely []*namePair
	)
	members, pairsOf := map[*name][]*name{}, map[*name][]*namePair{}
	for _, n := range r.names {
		members[n] = []*name{n}
	}
	for _, p := range r.namePairs() {
		if p.p = j.Decide(p.features).Of(judge.Yes); p.p >= aliasFrom {
			likely = append(likely, p)
		}
		pairsOf[p.short], pairsOf[p.long] = append(pairsOf[p.short], p), append(pairsOf[p.long], p)
	}
	slices.SortStableFunc(likely, func(a, b *namePair) int { return cmp.Compare(b.p, a.p) })
	for _, p := range likely {
		a, b := sets.find(p.short), sets.find(p.long)
		if a == b || len(members[a])+len(members[b]) > maxAliases {
			continue
		}
		support := 0.0
		for _, n := range members[a] {
			for _, q := range pairsOf[n] {
				if sets.find(q.short) == b || sets.find(q.long) == b {
					support += logOdds(q.p)
				}
			}
		}
		if support >= 0 && mayBeOne(members[a], members[b]) {
			sets.join(a, b)
			members[a] = append(members[a], members[b]...)
		}
	}
	r.gatherThings(&sets)
}

// maxAliases is the most names of one thing.
const maxAliases = 40

// mayBeOne reports whether the kinds of two sets of names leave room for one thing.
func mayBeOne(a, b []*name) bool {
	const leastAgreement = 0.2
	x, y, agreement := kindsOf(a), kindsOf(b), 0.0
	for _, kind := range families {
		agreement += x[kind] * y[kind]
	}
	return agreement >= leastAgreement
}
