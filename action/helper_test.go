package action_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert/berttest"
	"github.com/ctimill/ctimill/kg"
)

// The toy world has four techniques, each told by its verb and object.
var (
	deeds = []struct{ verb, object, technique string }{
		{"captures", "screenshots", "T1113"},
		{"deletes", "log files", "T1070.004"},
		{"lists", "running processes", "T1057"},
		{"records", "keystrokes", "T1056"},
	}
	actors  = []string{"Moth", "Heron", "Otter"}
	leads   = []string{"", "Later ", "At night "}
	fillers = []string{"The weather was mild.", "Our office moved in spring.", "Heron is an old family.", "This report has three parts."}
)

func toyGraph(more ...kg.Entity) *kg.Graph {
	technique := func(id, name, description string) kg.Entity {
		return kg.Entity{ID: id, Type: kg.Technique, Domain: kg.Enterprise, Name: name, Description: description}
	}
	return kg.New(kg.Source{
		Name: "attack-enterprise",
		Entities: append([]kg.Entity{
			technique("T1056", "Input Capture", "Malware records keystrokes."),
			technique("T1057", "Process Discovery", "Malware lists running processes."),
			technique("T1070", "Indicator Removal", "Malware removes its traces."),
			technique("T1070.004", "File Deletion", "Malware deletes files."),
			technique("T1113", "Screen Capture", "Malware captures screenshots."),
			{ID: "T1107", Type: kg.Technique, Domain: kg.Enterprise, Name: "File Erasure", Retired: true},
			{ID: "T1513", Type: kg.Technique, Domain: kg.Mobile, Name: "Screen Capture"},
			{ID: "S9001", Type: kg.Malware, Name: "Xylokit"},
			{ID: "CAPEC-648", Type: kg.Pattern, Name: "Collect Data from Screen Capture"},
		}, more...),
		Triples: []kg.Triple{
			{Head: "T1070.004", Relation: kg.SubtechniqueOf, Tail: "T1070"},
			{Head: "T1107", Relation: kg.RevokedBy, Tail: "T1070.004"},
			{Head: "CAPEC-648", Relation: kg.MapsTo, Tail: "T1113"},
			{Head: "S9001", Relation: kg.Uses, Tail: "T1113"},
		},
	})
}

// toyRows returns reports of six sentences; half of all have one or two actions.
func toyRows(reports int, seed uint64) []action.Row {
	random := rand.New(rand.NewPCG(seed, 0))
	var rows []action.Row
	for i := range 6 * reports {
		row := action.Row{Doc: fmt.Sprint(seed, "-", i/6), Spans: []action.Span{}, Relations: []action.Relation{}, Techniques: []string{}}
		if random.IntN(2) == 0 {
			row.Text = leads[random.IntN(len(leads))] + fillers[random.IntN(len(fillers))] + " " + fillers[random.IntN(len(fillers))]
			rows = append(rows, row)
			continue
		}
		add := func(before, text string, label action.Label) int {
			row.Text += before + text
			row.Spans = append(row.Spans, action.Span{Start: len(row.Text) - len(text), End: len(row.Text), Label: label})
			return len(row.Spans) - 1
		}
		subject := add(leads[random.IntN(len(leads))], actors[random.IntN(len(actors))], action.LabelEntity)
		for n, d := range random.Perm(len(deeds))[:1+random.IntN(2)] {
			verb := add([]string{" ", " and "}[n], deeds[d].verb, action.LabelAction)
			object := add(" ", deeds[d].object, action.LabelEntity)
			row.Relations = append(row.Relations, action.Relation{Type: action.SubjAction, From: subject, To: verb}, action.Relation{Type: action.ActionObj, From: verb, To: object})
			row.Techniques = append(row.Techniques, deeds[d].technique)
		}
		row.Text += "."
		rows = append(rows, row)
	}
	return rows
}

func toyEncoder(tb testing.TB, seed uint64) action.Encoder {
	tb.Helper()
	dir := tb.TempDir()
	if err := berttest.WriteEncoder(dir, fmt.Sprint(deeds, actors, leads, fillers, " and is malware xylokit jams printers"), seed); err != nil {
		tb.Fatal(err)
	}
	return action.Encoder{Name: fmt.Sprint("toy-", seed), Dir: dir, SHA256: fmt.Sprint("sum-", seed)}
}

func toyTraining(tb testing.TB) action.TrainConfig {
	tb.Helper()
	s := action.DefaultSettings()
	s.Epochs, s.Batch, s.Rank, s.Frozen, s.Rate, s.HeadRate, s.Negatives = 10, 8, 4, 0, 0.005, 0.02, 0.8
	return action.TrainConfig{
		Graph: toyGraph(), Encoder: toyEncoder(tb, 1), Settings: s,
		Data: []action.Dataset{{Name: "train", Rows: toyRows(40, 1)}},
		Dev:  []action.Dataset{{Name: "dev", Rows: toyRows(20, 2)}},
	}
}

// keptModel is what toyTraining made under version 1 of the format.
func keptModel(tb testing.TB) *action.Model {
	tb.Helper()
	m, err := action.OpenModel(filepath.Join("testdata", "v1"))
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func mustTrain(tb testing.TB, cfg action.TrainConfig) *action.Model {
	tb.Helper()
	m, err := action.Train(tb.Context(), cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func mustTagger(tb testing.TB, cfg action.Config) *action.Tagger {
	tb.Helper()
	t, err := action.NewTagger(tb.Context(), cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = t.Close() })
	return t
}

func toyTagger(tb testing.TB) *action.Tagger {
	tb.Helper()
	return mustTagger(tb, action.Config{Graph: toyGraph(), Model: keptModel(tb), Encoder: toyEncoder(tb, 1)})
}

func mustTag(tb testing.TB, t *action.Tagger, sentences ...string) *action.Result {
	tb.Helper()
	result, err := t.Tag(tb.Context(), sentences)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func ids(result *action.Result) []string {
	var all []string
	for _, t := range result.Techniques {
		all = append(all, t.ID)
	}
	return all
}

func writeFile(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		tb.Fatal(err)
	}
	return path
}
