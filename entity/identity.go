package entity

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// identify decides which of the graph's entities each name means, if any. Names
// are reused: a report's "Snake" may be an implant, a ransomware or a group.
func (r *reading) identify(j *judge.Judge) {
	r.eachNamesake(func(n *name, e *kg.Entity, f features) {
		if p := j.Decide(f).Of(judge.Yes); p >= 0.5 && p > n.identity {
			n.known, n.identity = e, p
		}
	})
}

// eachNamesake describes each pair of a name and an entity that bears it.
func (r *reading) eachNamesake(describe func(*name, *kg.Entity, features)) {
	named := map[string]int{} // how many of the text's names each entity bears
	for _, n := range r.names {
		for _, e := range n.namesakes {
			named[e.ID]++
		}
	}
	for _, n := range r.names {
		for rank, e := range n.namesakes {
			f := r.namesakeFeatures(n, e)
			f.Flag("rank "+strconv.Itoa(min(rank, 2)), true)
			f.Flag("named again", named[e.ID] > 1)
			neighbours := 0
			for _, triple := range r.graph.Triples(e.ID) {
				if triple.Head != e.ID && named[triple.Head] > 0 || triple.Tail != e.ID && named[triple.Tail] > 0 {
					neighbours++
				}
			}
			f.Flag("a neighbour is named", neighbours > 0)
			f.Count("neighbours named", float64(neighbours))
			describe(n, e, f)
		}
	}
}

// maxPlaces is the most places of one candidate whose words are read.
const maxPlaces = 12

func (r *reading) namesakeFeatures(n *name, e *kg.Entity) features {
	f, kind, written := features{}, r.kindOf(e), r.spelling(n)
	catalogue, isMain := catalogueOf(e), n.isMainNameOf(e)
	f.Flag("kind "+kind, true)
	f.Flag(catalogue+" "+kind, true)
	f.Flag(catalogue+" main name "+judge.ClassOf(isMain), true)
	f.Flag("same spelling", written == e.Name || slices.Contains(e.Aliases, written))
	f.Flag("ordinary word", r.isEnglish(n.mentions[0]))
	f.Flag("ordinary word as an alias", r.isEnglish(n.mentions[0]) && !isMain)
	f.Flag("short", len(n.key) <= 4)
	f.Flag("several words", n.mentions[0].end-n.mentions[0].first > 1)
	f.Flag("only namesake", len(n.namesakes) == 1)
	f.Set("matched", min(1, ratio(n.found[e], len(n.mentions))))
	f.Flag("never matched", n.found[e] == 0)

	var all, agreeing float64
	for _, t := range types {
		all += n.votes[t]
		if t.family() == Type(e.Type).family() {
			agreeing += n.votes[t]
		}
	}
	f.Set("tagged as this", ratio(agreeing, all+0.3))
	f.Set("tagged as another", ratio(all-agreeing, all+0.3))
	f.Flag("not tagged", r.Mentions && all == 0)

	f.Set("judged as this", n.kinds[Type(e.Type).family()])
	f.Flag("reported", r.tallyOf(n.key).isCommon())

	ransom := false
	for _, m := range n.mentions[:min(len(n.mentions), maxPlaces)] {
		s := &r.sentences[m.sentence]
		f.Set(kind+" before "+r.stem(s, m.end), 1)
		f.Set(kind+" after "+r.stem(s, m.first-1), nearWord)
		near := r.words[max(s.first, m.first-3):min(s.end, m.end+3)]
		ransom = ransom || slices.ContainsFunc(near, func(w word) bool { return strings.HasPrefix(w.key, "ransom") })
	}
	f.Flag(kind+" called ransomware "+judge.ClassOf(ransom), true)
	f.Flag("kinds disagree", ransom != (kind == "ransomware"))
	f.Flag("kinds disagree on an alias", ransom != (kind == "ransomware") && !isMain)
	return f
}

// catalogueOf tells MISP's galaxies from the catalogues that give ids.
func catalogueOf(e *kg.Entity) string {
	if prefix, _, isGalaxy := strings.Cut(e.ID, ":"); isGalaxy {
		return prefix
	}
	return "primary"
}

// kindOf returns an entity's type, with ransomware apart: its names are mostly
// everyday words, which other things bear too.
func (r *reading) kindOf(e *kg.Entity) string {
	const dataEncryptedForImpact = "T1486"
	encrypts := slices.ContainsFunc(r.graph.Tails(e.ID, kg.Uses), func(t *kg.Entity) bool { return t.ID == dataEncryptedForImpact })
	if e.Type == kg.Malware && (encrypts || strings.HasSuffix(r.graph.SourceOf(e.ID), "ransomware")) {
		return "ransomware"
	}
	return string(e.Type)
}
