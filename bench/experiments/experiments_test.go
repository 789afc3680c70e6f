package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert/berttest"
	"github.com/ctimill/ctimill/kg"
)

func toyLab(t *testing.T) *lab {
	t.Helper()
	dir := t.TempDir()
	encoder := filepath.Join(dir, "tiny")
	err := berttest.WriteEncoder(encoder, "xylokit grabs the screen it rains is malware", 1)
	for _, task := range []string{actions, techniques, "annoctr", "model-labelled"} {
		for _, part := range []string{"train", "dev", "test", "test2", "test3"} {
			var zipped strings.Builder
			w := gzip.NewWriter(&zipped)
			for i := range 6 {
				row := action.Row{Doc: fmt.Sprint(part, i/2), Text: fmt.Sprint("It rains ", i), Spans: []action.Span{}, Techniques: []string{}}
				if i%2 == 0 {
					row.Text, row.Techniques = fmt.Sprint("Xylokit grabs the screen ", i), []string{"T1113"}
					row.Spans = []action.Span{{Start: 8, End: 13, Label: action.LabelAction}, {Start: 14, End: 24, Label: action.LabelEntity}, {End: 7, Label: "malware"}}
				}
				err = errors.Join(err, json.NewEncoder(w).Encode(row))
			}
			err = errors.Join(err, w.Close(), os.MkdirAll(filepath.Join(dir, task), 0o777),
				os.WriteFile(filepath.Join(dir, task, part+".jsonl.gz"), []byte(zipped.String()), 0o666))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CTIMILL_CACHE", t.TempDir())
	graph := kg.New(kg.Source{Name: "attack-enterprise", Entities: []kg.Entity{
		{ID: "T1113", Type: kg.Technique, Domain: kg.Enterprise, Name: "Screen Capture"},
		{ID: "S9001", Type: kg.Malware, Name: "Xylokit"},
	}})
	return &lab{graph: graph, data: dir, out: t.TempDir(), small: encoder, base: encoder, share: 1, log: new(strings.Builder)}
}

func TestEveryRunAndTable(t *testing.T) {
	l := toyLab(t)
	trials := plan(1, 1)
	for range 2 { // the second time, all is done already
		for _, trial := range trials {
			trial.Settings.Frozen = 0
			if err := l.do(t.Context(), trial); err != nil {
				t.Fatal(trial.name(), err)
			}
		}
	}
	if n := strings.Count(fmt.Sprint(l.log), "done in"); n != len(trials) {
		t.Errorf("%d runs for %d trials", n, len(trials))
	}
	if err := l.do(t.Context(), plan(1, 2)[0]); err == nil || !strings.Contains(err.Error(), "other settings") {
		t.Errorf("a result of other settings: %v", err)
	}

	for _, v := range nameVariants {
		if err := l.doNames(t.Context(), v, 1, 1); err != nil {
			t.Fatal(err)
		}
	}
	if err := summarise(l.out); err != nil {
		t.Fatal(err)
	}
	tables, _ := os.ReadFile(filepath.Join(l.out, "tables.md"))
	for _, want := range []string{"All 18 test sentences of 9 reports", "Only the 9 test sentences", "| malware | 100% |", "| a glossary of the task |", "| malwaretextdb | span-f1 |", "| wrong entities |", "bert-base-uncased", "| 0.08 |", "| 1.00 | 1.00 |", "TRAM2", "6 that the graph knows, and 0 new"} {
		if !strings.Contains(string(tables), want) {
			t.Errorf("no %q in\n%s", want, tables)
		}
	}
	picture, _ := os.ReadFile(filepath.Join(l.out, "plot.png"))
	if _, err := png.DecodeConfig(strings.NewReader(string(picture))); err != nil {
		t.Error(err)
	}
}

func TestGlossaryHasTheUsualRoles(t *testing.T) {
	deed := action.Row{
		Text:      "The worm steals keys",
		Spans:     []action.Span{{Start: 0, End: 8, Label: action.LabelEntity}, {Start: 9, End: 15, Label: action.LabelAction}, {Start: 16, End: 20, Label: action.LabelEntity}},
		Relations: []action.Relation{{Type: action.SubjAction, From: 0, To: 1}, {Type: action.ActionObj, From: 1, To: 2}},
	}
	got := glossary([]action.Row{deed, deed, deed, {Text: strings.Repeat("keys ", 13)}})
	if want := []kg.Triple{{Head: "steals", Relation: kg.IsA, Tail: "threat action"}, {Head: "worm", Relation: kg.IsA, Tail: "threat agent"}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestGainIsPaired(t *testing.T) {
	// The reports differ widely, and the variant is a tenth better on each.
	run := func(seed uint64, bonus int) result {
		r := result{trial: trial{Settings: action.Settings{Seed: seed}}}
		for hits := range 8 {
			r.All = append(r.All, action.Tally{Spans: action.Counts{Hits: hits + bonus, Predicted: 10, Wanted: 10}})
		}
		return r
	}
	e, ok := measure{metric: action.SpanF1}.gain(group{run(1, 1), run(2, 2)}, group{run(1, 0)})
	if !ok || math.Abs(e.value-0.1)+math.Abs(e.low-0.1)+math.Abs(e.high-0.1) > 1e-9 {
		t.Errorf("%+v", e)
	}
}
