package advice

import (
	"cmp"
	_ "embed"
	"net/url"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

//go:embed defenses.tsv
var defensesFile string

// A gloss is the project's own line on a defence.
type gloss struct{ family, description string }

var glosses = sync.OnceValue(func() map[string]gloss {
	all := make(map[string]gloss)
	for line := range strings.Lines(defensesFile) {
		if cells := strings.Split(strings.TrimSpace(line), "\t"); line[0] != '#' {
			for id := range strings.FieldsSeq(cells[0]) {
				all[id] = gloss{cells[1], cells[2]}
			}
		}
	}
	return all
})

// patching is the family of the defences that a [Patch] stands for.
const patching = "patching"

// familyOf returns what the defences that do the same job share, such as "MFA" for
// ATT&CK's and D3FEND's multi-factor authentication. For most that is their own id.
func familyOf(id string) string { return cmp.Or(glosses()[id].family, id) }

// Describe returns a line that says what a countermeasure or a mitigation is: the
// first sentence of its publisher's description if the graph kept that, and
// otherwise the project's own.
func Describe(defense *kg.Entity) string {
	for s := range segment.Sentences(defense.Description) {
		return defense.Description[s.Start:s.End]
	}
	return glosses()[defense.ID].description
}

// Link returns the address of the publisher's page on a countermeasure or a
// mitigation.
func Link(defense *kg.Entity) string {
	if defense.Type == kg.Mitigation {
		return "https://attack.mitre.org/mitigations/" + url.PathEscape(defense.ID) + "/"
	}
	return "https://d3fend.mitre.org/technique/d3f:" + url.PathEscape(strings.ReplaceAll(defense.Name, " ", "")) + "/"
}
