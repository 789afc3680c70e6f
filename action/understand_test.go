package action_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert/berttest"
)

// storyRows returns sentences with every layer of labels.
func storyRows(n int, seed uint64) []action.Row {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([]action.Row, n)
	for i := range rows {
		row := &rows[i]
		*row = action.Row{Doc: fmt.Sprint(seed, "-", i/8), Stance: action.Deed, Spans: []action.Span{}, Relations: []action.Relation{}, Techniques: []string{}}
		add := func(before, text string, role action.Role, labels ...action.Label) int {
			row.Text += before + text
			for _, label := range labels {
				row.Spans = append(row.Spans, action.Span{Start: len(row.Text) - len(text), End: len(row.Text), Label: label, Role: role})
				role = ""
			}
			return len(row.Spans) - 1
		}
		relate := func(t action.RelationType, from, to int) {
			row.Relations = append(row.Relations, action.Relation{Type: t, From: from, To: to})
		}
		order := random.Perm(len(deeds))
		clause := func(before string, label action.Label, d, subject int) {
			verb := add(before, deeds[d].verb, "", label)
			if relate(action.ActionObj, verb, add(" ", deeds[d].object, "", action.LabelEntity)); subject >= 0 {
				relate(action.SubjAction, subject, verb)
			}
			if label == action.LabelAction {
				row.Spans[verb].Techniques, row.Techniques = []string{deeds[d].technique}, append(row.Techniques, deeds[d].technique)
			}
		}
		name := actors[random.IntN(len(actors))]
		switch random.IntN(7) {
		case 0:
			row.Stance = action.Advice
			clause("Get a tool that ", action.LabelAdvised, order[0], -1)
		case 1:
			row.Stance = action.Denial
			clause(" never ", action.LabelDenied, order[0], add("", name, action.Involved, "malware", action.LabelEntity))
		case 2:
			row.Stance = action.Background
			add("Unlike ", name, action.Mentioned, "malware")
		case 3:
			who := add("", "They", "", "attacker-reference")
			relate("targets", who, add(" hit ", "banks", action.Involved, "sector"))
			relate("exploits", who, add(" with ", "CVE-2020-0001", "", "cve"))
		case 4:
			row.Stance, row.Kind, row.Text = action.NotProse, action.Heading, deeds[order[0]].object
			continue
		default:
			subject := add("", name, action.Involved, "malware", action.LabelEntity)
			if clause(" ", action.LabelAction, order[0], subject); random.IntN(2) == 0 {
				clause(" and never ", action.LabelDenied, order[1], subject)
			}
		}
		row.Text += "."
	}
	return rows
}

func TestEveryLayerIsLearnt(t *testing.T) {
	cfg := toyTraining(t)
	cfg.Encoder.Dir, cfg.Settings.Rank, cfg.Settings.Epochs, cfg.Settings.Patience = t.TempDir(), 0, 12, 12
	cfg.Data[0].Rows, cfg.Dev[0].Rows = storyRows(320, 1), storyRows(160, 2)
	if err := berttest.WriteEncoder(cfg.Encoder.Dir, fmt.Sprint(deeds, actors, " get a tool that never unlike they hit banks with cve vulnerability and"), 1); err != nil {
		t.Fatal(err)
	}
	model := mustTrain(t, cfg)
	tagger := mustTagger(t, action.Config{Graph: cfg.Graph, Model: model, Encoder: cfg.Encoder})
	for text, want := range map[string]string{
		"Otter captures screenshots and never records keystrokes.": "deed malware:Otter:involved Otter|captures|screenshots|false[T1113][CAPEC-648] Otter|records|keystrokes|true[][] [T1113]",
		"Moth never deletes log files.":                            "denial malware:Moth:involved Moth|deletes|log files|true[][] []",
		"Get a tool that records keystrokes.":                      "advice []",
		"Unlike Heron.":                                            "background malware:Heron:mentioned []",
		"They hit banks with CVE-2021-44228.":                      "deed attacker-reference:They: sector:banks:involved cve:CVE-2021-44228: 0targets1 0exploits2 []",
	} {
		s := mustTag(t, tagger, text).Sentences[0]
		row := s.Row("", action.Input{Text: text})
		got := []string{string(row.Stance)}
		for _, m := range row.Spans[len(s.Spans):] {
			got = append(got, fmt.Sprint(m.Label, ":", text[m.Start:m.End], ":", m.Role))
		}
		for _, r := range row.Relations[len(s.Relations):] {
			got = append(got, fmt.Sprint(r.From, r.Type, r.To))
		}
		for _, a := range s.Actions {
			got = append(got, fmt.Sprintf("%s|%s|%s|%v%v%v", text[a.Subject.Start:a.Subject.End], text[a.Verb.Start:a.Verb.End], text[a.Object.Start:a.Object.End], a.Negated, a.Techniques, a.Patterns))
		}
		if got := strings.Join(append(got, fmt.Sprint(s.Techniques)), " "); got != want || !tagger.FindsMentions() {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}

	// Without an encoder, and lent to a model of the first format, which has none.
	for _, c := range []action.Config{{Model: model}, {Model: keptModel(t), Encoder: toyEncoder(t, 1), Stance: model}} {
		c.Graph = cfg.Graph
		result, err := mustTagger(t, c).TagInputs(t.Context(), []action.Input{
			{Text: "running processes", Kind: action.Heading}, {Text: "Get a tool that records keystrokes."},
			{Text: "Moth never deletes log files."}, {Text: "Moth captures screenshots."},
		})
		if err != nil || !slices.Equal(ids(result), []string{"T1113"}) || len(result.Sentences[1].Actions)+len(result.Sentences[2].Actions) > 0 {
			t.Errorf("%v, %v", ids(result), err)
		}
	}
}

func TestWrittenIDs(t *testing.T) {
	tagger := mustTagger(t, action.Config{Graph: toyGraph(), Model: keptModel(t)})
	for want, inputs := range map[string][]action.Input{
		"":            {{Text: "She bought a Tower T1113 for the office.", URLs: []string{"https://shop.example/T1057"}}},
		"T1113":       {{Text: "We map it to MITRE T1113."}},
		"T1070.004":   {{Text: "A quiet way.", URLs: []string{"https://attack.mitre.org/techniques/T1070/004/"}}},
		"T1057 T1113": {{Text: "See (T1057)."}, {Text: "It is a T1113 case."}},
	} {
		result, err := tagger.TagInputs(t.Context(), inputs)
		if err != nil || strings.Join(ids(result), " ") != want {
			t.Errorf("%v: %+v, %v", inputs, result, err)
		}
	}
}

func TestOnlyDeedsAreActions(t *testing.T) {
	cfg := toyTraining(t)
	cfg.Settings.DeedsOnly = true
	for _, d := range slices.Concat(cfg.Data, cfg.Dev) {
		for i := range d.Rows {
			d.Rows[i].Text = strings.ReplaceAll(d.Rows[i].Text, "captures", "contains")
		}
	}
	const s = "Otter contains screenshots and deletes log files."
	found := mustTag(t, mustTagger(t, action.Config{Graph: cfg.Graph, Model: mustTrain(t, cfg), Encoder: cfg.Encoder}), s).Sentences[0]
	if len(found.Actions) != 1 || s[found.Actions[0].Verb.Start:found.Actions[0].Verb.End] != "deletes" || len(found.Spans) != 3 {
		t.Errorf("%+v", found)
	}
}
