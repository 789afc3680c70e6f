package action

import (
	"slices"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestWhatLabelsSay(t *testing.T) {
	g := kg.New(kg.Source{Name: "attack-enterprise", Entities: []kg.Entity{{ID: "T1003", Type: kg.Technique}}})
	rows := []Row{{Techniques: []string{"T1001.001"}}, {Techniques: []string{"T1002"}}, {Text: "T1003 is cited", Techniques: []string{}}, {}}
	ids := []string{"T1001", "T1001.001", "T1001.002", "T1002", "T1002.001", "T1003"}
	for closed, want := range map[bool][][]float32{
		false: {{1, 1, -1, -1, -1, -1}, {-1, -1, -1, 1, 0, -1}, {-1, -1, -1, -1, -1, 1}, {0, 0, 0, 0, 0, 0}},
		true:  {{1, 1, -0.1, -1, -1, -0.1}, {-0.1, -1, -0.1, 1, 0, -0.1}, {-0.1, -1, -0.1, -1, -1, 1}, {0, 0, 0, 0, 0, 0}},
	} {
		for i, e := range (Dataset{Rows: rows, Closed: closed}).examples(g) {
			var got []float32
			for _, id := range ids {
				got = append(got, e.cost(id))
			}
			if !slices.Equal(got, want[i]) {
				t.Errorf("closed %v, row %d: costs %v, want %v", closed, i, got, want[i])
			}
		}
	}
}
