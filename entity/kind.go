package entity

import (
	"math"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// A family is one or more types that are rivals for one part in a report.
type family string

const software family = "software"

var (
	types    = []Type{Group, Campaign, Malware, Tool}
	families = []family{Group.family(), Campaign.family(), software}
)

func (t Type) isSoftware() bool { return t == Malware || t == Tool }

func (t Type) family() family {
	if t.isSoftware() {
		return software
	}
	return family(t)
}

// assignKinds decides of each name whether it is a group's, a campaign's or
// software's, if it is a name at all. One sentence seldom tells: "X targets
// banks" suits all three. The links, whose wording depends on it, come next.
func (r *reading) assignKinds(j *judge.Judge) {
	r.eachName(func(n *name, f features) {
		v := j.Decide(f)
		n.kinds = map[family]float64{}
		for _, kind := range families {
			n.kinds[kind] = v.Of(string(kind))
		}
	})
	for _, n := range r.names {
		label := action.MentionLabel(typeOf(n))
		for _, m := range n.mentions {
			m.label = label
		}
	}
	r.findLinks(r.linkWording)
}

// kindsOf returns the probability of each family for one thing's names, which
// count by their mentions.
func kindsOf(names []*name) map[family]float64 {
	kinds, mentions := map[family]float64{}, 0
	for _, n := range names {
		mentions += len(n.mentions)
	}
	for _, n := range names {
		for _, kind := range families {
			kinds[kind] += n.kinds[kind] * ratio(len(n.mentions), mentions)
		}
	}
	return kinds
}

// typeOf returns the likeliest type of one thing's names.
func typeOf(names ...*name) Type {
	votes, toolVotes := kindsOf(names), 0.0
	for _, n := range names {
		toolVotes += n.votes[Tool] - n.votes[Malware]
	}
	switch {
	case votes[Campaign.family()] > max(votes[software], votes[Group.family()]):
		return Campaign
	case votes[Group.family()] > votes[software]:
		return Group
	case toolVotes > 0:
		return Tool
	}
	return Malware
}

// eachName describes each name by all that tells its kind.
func (r *reading) eachName(describe func(*name, features)) {
	for _, n := range r.names {
		f, all := features{}, 0.3
		for _, t := range types {
			all += n.votes[t]
		}
		for _, t := range types {
			f.Set("tagged as "+string(t), n.votes[t]/all)
			f.Set("at times tagged as "+string(t), math.Sqrt(n.votes[t]/all))
			f.Count("often tagged as "+string(t), n.votes[t])
		}
		for _, e := range n.namesakes {
			kind := catalogueOf(e) + " " + r.kindOf(e)
			f.Flag("a name of "+kind, true)
			f.Flag("the main name of "+kind, n.isMainNameOf(e))
			f.Set("matched as "+string(Type(e.Type).family()), min(1, ratio(n.found[e], len(n.mentions))))
		}
		t := r.tallyOf(n.key)
		t.describe(f)
		f.Set("share as a group", ratio(t.Group, t.Group+t.Software+1))
		f.Set("share as software", ratio(t.Software, t.Group+t.Software+1))
		f.Count("mentions", float64(len(n.mentions)))
		r.describeSpelling(f, n)
		first := n.mentions[0]
		if letters := strings.TrimRight(n.key, "0123456789"); letters != n.key {
			f.Flag("numbered", true)
			f.Flag("numbered "+letters, true)
			f.Flag("numbered after letters "+strconv.Itoa(min(len(letters), 5)), true)
		}
		f.Flag("first word "+r.words[first.first].key, first.end-first.first > 1)
		f.Flag("last word "+r.words[first.end-1].key, first.end-first.first > 1)
		r.describeNeighbours(f, n.mentions)
		r.describeKindNouns(f, n.mentions)
		r.describeContext(f, n.mentions)
		describe(n, f)
	}
}

// describeNeighbours adds the words next to some mentions, each by how often it is.
func (t *text) describeNeighbours(f features, mentions []*mention) {
	mentions = mentions[:min(len(mentions), 4*maxPlaces)]
	counts := map[string]int{}
	for _, m := range mentions {
		s := &t.sentences[m.sentence]
		counts["next "+t.stem(s, m.end)]++
		counts["second next "+t.stem(s, m.end+1)]++
		counts["last "+t.stem(s, m.first-1)]++
		counts["last two "+t.stem(s, m.first-2)+" "+t.stem(s, m.first-1)]++
	}
	for neighbour, n := range counts {
		f.Set(neighbour, math.Pow(ratio(n, len(mentions)), 0.4))
	}
}

// describeKindNouns adds what the nearest noun such as "group" or "stealer" says,
// as in "a stealer called X" and "the X, Y and Z ransomware".
func (t *text) describeKindNouns(f features, mentions []*mention) {
	const reach = 6 // words
	mentions = mentions[:min(len(mentions), 4*maxPlaces)]
	counts := map[string]int{}
	for _, m := range mentions {
		s := &t.sentences[m.sentence]
		for _, side := range []struct {
			name       string
			from, step int
		}{{"before", m.first - 1, -1}, {"after", m.end, 1}} {
			for away, i := 0, side.from; away < reach && s.first <= i && i < s.end; away, i = away+1, i+side.step {
				if kind := kg.KindOfNoun(t.words[i].key); kind != "" {
					counts[string(Type(kind).family())+" noun "+side.name+" "+strconv.Itoa((away+1)/2)]++
					break
				}
			}
		}
	}
	for noun, n := range counts {
		f.Set(noun, math.Sqrt(ratio(n, len(mentions))))
	}
}
