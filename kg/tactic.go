package kg

import (
	"cmp"
	"slices"
	"strings"
)

// tacticOrder has the tactics of all three domains, as an attack goes.
var tacticOrder = []string{
	"reconnaissance", "resource-development", "initial-access", "execution", "persistence", "privilege-escalation",
	"stealth", "defense-evasion", "evasion", "defense-impairment", "credential-access", "discovery", "lateral-movement",
	"collection", "command-and-control", "exfiltration", "inhibit-response-function", "impair-process-control", "impact",
}

// CompareTactics orders the short names of tactics as an attack goes. Those of a
// later ATT&CK come last.
func CompareTactics(a, b string) int {
	return cmp.Or(cmp.Compare(uint(slices.Index(tacticOrder, a)), uint(slices.Index(tacticOrder, b))), strings.Compare(a, b))
}

// Tactics returns the short names of a technique's tactics, such as "initial-access".
func (g *Graph) Tactics(technique string) []string {
	names := []string{}
	for _, tactic := range g.Tails(technique, Achieves) {
		names = append(names, strings.ReplaceAll(strings.ToLower(tactic.Name), " ", "-"))
	}
	return names
}
