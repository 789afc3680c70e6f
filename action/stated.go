package action

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

var (
	techniquePage = regexp.MustCompile(`^(?i:https?://attack\.mitre\.org)/`)
	attackWords   = regexp.MustCompile(`(?i)att&ck|mitre|technique|\bttp|\bid\b`)
)

// statedIDs returns for each sentence of a report the current ids of the
// techniques that it cites. What stands as a model number does is an id only if
// the report has a sure one too, or the sentence names ATT&CK or the technique.
func statedIDs(g *kg.Graph, inputs []Input) [][]string {
	written, anySure := make([][]general.ID, len(inputs)), false
	for i, in := range inputs {
		written[i] = general.TechniqueIDs(in.Text)
		for _, url := range in.URLs {
			if techniquePage.MatchString(url) {
				written[i] = append(written[i], general.TechniqueIDs(url)...)
			}
		}
		anySure = anySure || len(written[i]) > 1 || len(written[i]) == 1 && !written[i][0].Doubtful
	}
	stated := make([][]string, len(inputs))
	for i, in := range inputs {
		stated[i] = []string{}
		for _, id := range written[i] {
			// A sub-technique that is newer than the graph still has its parent.
			e := cmp.Or(g.Entity(id.Value), g.Entity(parentID(id.Value)))
			if e == nil || e.Type != kg.Technique || slices.Contains(stated[i], e.ID) {
				continue
			}
			if anySure || attackWords.MatchString(in.Text) || strings.Contains(segment.Fold(in.Text), segment.Fold(e.Name)) {
				stated[i] = append(stated[i], e.ID)
			}
		}
	}
	return stated
}
