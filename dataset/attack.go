package dataset

import (
	"errors"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

// ATTACK reads two sets from ATT&CK's bundles. One is its procedure examples, a
// row each, with the id of the group, campaign or software as the report. The
// other is advice: the first sentence of how each mitigation applies to a technique.
func ATTACK(bundles ...string) ([]Split, error) {
	g, err := kg.Open(bundles...)
	if err != nil {
		return nil, err
	}
	procedures, advice := Split{Name: "attack/procedures"}, Split{Name: "attack/advice"}
	for _, p := range g.Procedures() {
		procedures.Rows = append(procedures.Rows, Row{Doc: p.Actor, Text: p.Text, Techniques: []string{p.Technique}})
	}
	if len(procedures.Rows) == 0 {
		return nil, errors.New("no procedure examples: give an ATT&CK bundle")
	}
	seen := make(map[string]bool)
	for _, path := range bundles {
		var bundle struct {
			Objects []struct {
				Relation    string `json:"relationship_type"`
				Description string `json:"description"`
			} `json:"objects"`
		}
		if err := readJSON(path, &bundle); err != nil {
			return nil, err
		}
		for _, o := range bundle.Objects {
			if o.Relation != "mitigates" {
				continue
			}
			if text := firstSentence(o.Description); text != "" && !seen[text] {
				seen[text], advice.Rows = true, append(advice.Rows, Row{Doc: "mitigations", Text: text, Stance: action.Advice})
			}
		}
	}
	return []Split{procedures, advice}, nil
}

var markup = regexp.MustCompile(`\(Citation:[^)]*\)|\]\(http[^)]*\)|</?code>|[\[` + "`]")

func firstSentence(description string) string {
	text := markup.ReplaceAllString(description, "")
	for s := range segment.Sentences(text) {
		return strings.Join(strings.Fields(text[s.Start:s.End]), " ")
	}
	return ""
}
