package ctimill

import (
	"cmp"
	"slices"
)

// A Recommendation is a defence, with the techniques of one report that it
// answers.
type Recommendation struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Tactic  string   `json:"tactic,omitempty"`
	Answers []Answer `json:"answers"`
	// Alternatives answer exactly the same techniques.
	Alternatives []Defense `json:"alternatives,omitempty"`
}

// An Answer is the path from a technique to a defence.
type Answer struct {
	Technique string   `json:"technique"`
	Name      string   `json:"name"`
	Artifacts []string `json:"artifacts,omitempty"` // that the technique touches and the defence covers
}

// Countermeasures ranks the D3FEND countermeasures by how many of the report's
// techniques each one answers. Those that answer the same techniques make one
// recommendation, led by the one that acts earliest in an attack.
func (r *Report) Countermeasures() []Recommendation {
	return recommend(r.Techniques, func(t Technique) []Defense { return t.Countermeasures })
}

// Mitigations ranks ATT&CK's mitigations as [Report.Countermeasures] does
// D3FEND's.
func (r *Report) Mitigations() []Recommendation {
	return recommend(r.Techniques, func(t Technique) []Defense { return t.Mitigations })
}

// defensiveTactics are D3FEND's, those that stop an attack first.
var defensiveTactics = []string{"Harden", "Isolate", "Detect", "Evict", "Deceive", "Restore", "Model"}

func recommend(techniques []Technique, defenses func(Technique) []Defense) []Recommendation {
	var all []Recommendation
	index := map[string]int{}
	for _, t := range techniques {
		for _, d := range defenses(t) {
			i, ok := index[d.ID]
			if !ok {
				i, index[d.ID] = len(all), len(all)
				all = append(all, Recommendation{ID: d.ID, Name: d.Name, Tactic: d.Tactic})
			}
			all[i].Answers = append(all[i].Answers, Answer{t.ID, t.Name, d.Artifacts})
		}
	}
	slices.SortFunc(all, func(a, b Recommendation) int {
		return cmp.Or(
			cmp.Compare(len(b.Answers), len(a.Answers)),
			cmp.Compare(slices.Index(defensiveTactics, a.Tactic), slices.Index(defensiveTactics, b.Tactic)),
			cmp.Compare(a.ID, b.ID))
	})
	var ranked []Recommendation
	leader := map[string]int{}
	for _, r := range all {
		key := ""
		for _, a := range r.Answers {
			key += a.Technique + " "
		}
		if i, ok := leader[key]; ok {
			ranked[i].Alternatives = append(ranked[i].Alternatives, Defense{ID: r.ID, Name: r.Name, Tactic: r.Tactic})
			continue
		}
		leader[key] = len(ranked)
		ranked = append(ranked, r)
	}
	return ranked
}
