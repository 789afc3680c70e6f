package correlate

import (
	"cmp"
	"math"
)

// An Actor is a named threat actor, with how often a cluster names it.
type Actor struct {
	Name     string `json:"name"`
	Reports  int    `json:"reports"` // that name it, copies counted once
	Mentions int    `json:"mentions"`
}

// suggestActor gives each original one vote, shared among the actors in
// proportion to their mentions. So neither one long report nor a passing
// comparison in many decides.
func suggestActor(reports []Report, originals [][]int) Actor {
	type tally struct {
		Actor
		votes int // in millionths: a sum of integers is the same in any order
	}
	tallies := map[string]tally{}
	for _, copies := range originals {
		mentions, total := map[string]int{}, 0
		for _, c := range copies {
			for name, n := range reports[c].Actors {
				if more := n - mentions[name]; more > 0 {
					mentions[name] = n
					total += more
				}
			}
		}
		for name, n := range mentions {
			t := tallies[name]
			vote := int(math.Round(1e6 * float64(n) / float64(total)))
			tallies[name] = tally{Actor{name, t.Reports + 1, t.Mentions + n}, t.votes + vote}
		}
	}
	var best tally
	for _, t := range tallies {
		if cmp.Or(t.votes-best.votes, t.Mentions-best.Mentions, cmp.Compare(best.Name, t.Name)) > 0 {
			best = t
		}
	}
	return best.Actor
}
