package dataset

import (
	"errors"

	"github.com/ctimill/ctimill/kg"
)

// Procedures reads ATT&CK's procedure examples from its bundles, a row each,
// with the id of the group, campaign or software as the report.
func Procedures(bundles ...string) ([]Split, error) {
	g, err := kg.Open(bundles...)
	if err != nil {
		return nil, err
	}
	split := Split{Name: "attack/procedures"}
	for _, p := range g.Procedures() {
		split.Rows = append(split.Rows, Row{Doc: p.Actor, Text: p.Text, Techniques: []string{p.Technique}})
	}
	if len(split.Rows) == 0 {
		return nil, errors.New("no procedure examples: give an ATT&CK bundle")
	}
	return []Split{split}, nil
}
