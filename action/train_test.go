package action_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

func TestTrainLearns(t *testing.T) {
	for name, rank := range map[string]int{"LoRA": 4, "all weights": 0} {
		t.Run(name, func(t *testing.T) {
			cfg := toyTraining(t)
			cfg.Settings.Rank = rank
			tagger := mustTagger(t, action.Config{Graph: cfg.Graph, Model: mustTrain(t, cfg), Encoder: cfg.Encoder})
			test := action.Dataset{Rows: toyRows(10, 3)}
			tallies, err := tagger.Evaluate(t.Context(), test.Rows, nil)
			if err != nil || len(test.Metrics()) != 5 {
				t.Fatal(err, test.Metrics())
			}
			for _, m := range test.Metrics() {
				if f1 := m.Of(tallies); f1 < 0.9 {
					t.Errorf("%s = %.3f", m, f1)
				}
			}
		})
	}
}

func TestResumedRunGivesTheSameModel(t *testing.T) {
	cfg := toyTraining(t)
	cfg.Settings.Epochs = 2
	want := mustTrain(t, cfg).ID()

	cfg.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	for _, stopAt := range []int{5, 16} { // in the first epoch, and in the second
		ctx, stop := context.WithCancel(t.Context())
		cfg.Progress = func(p action.Progress) {
			if p.Step == stopAt {
				stop()
			}
		}
		if _, err := action.Train(ctx, cfg); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at step %d: %v", stopAt, err)
		}
		stop()
	}
	var steps []int
	cfg.Progress = func(p action.Progress) {
		if p.Note == "" {
			steps = append(steps, p.Step)
		}
	}
	if got := mustTrain(t, cfg).ID(); got != want || steps[0] != 17 {
		t.Errorf("resumed at step %d and gave model %s, want 17 and %s", steps[0], got, want)
	}

	cfg.Settings.Seed++
	if _, err := action.Train(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "other data, settings") {
		t.Errorf("another run's checkpoint: %v", err)
	}
	if cfg.Checkpoint = ""; mustTrain(t, cfg).ID() == want {
		t.Error("the seed changes nothing")
	}
}

func TestTrainStopsEarly(t *testing.T) {
	cfg := toyTraining(t)
	cfg.Settings.Epochs, cfg.Settings.Patience = 40, 1
	// Labels that contradict train get worse as it is learnt.
	for i, row := range cfg.Dev[0].Rows {
		cfg.Dev[0].Rows[i] = action.Row{Doc: row.Doc, Text: row.Text, Techniques: []string{}}
		if len(row.Techniques) == 0 {
			cfg.Dev[0].Rows[i].Techniques = []string{"T1113"}
		}
	}
	var notes []string
	cfg.Progress = func(p action.Progress) { notes = append(notes, p.Note) }
	mustTrain(t, cfg)
	if log := strings.Join(notes, " "); !strings.Contains(log, "keeping epoch") || strings.Contains(log, "epoch 20:") {
		t.Error(log)
	}
}

func TestEachSetTeachesOnlyWhatItAnnotates(t *testing.T) {
	cfg := toyTraining(t)
	cfg.Dev = nil
	for i := range cfg.Data[0].Rows {
		cfg.Data[0].Rows[i].Spans, cfg.Data[0].Rows[i].Relations = nil, nil
	}
	tag := func() action.Sentence {
		tagger := mustTagger(t, action.Config{Graph: cfg.Graph, Model: mustTrain(t, cfg), Encoder: cfg.Encoder})
		return mustTag(t, tagger, "Moth captures screenshots.").Sentences[0]
	}
	if s := tag(); len(s.Spans) > 0 || !slices.Equal(s.Techniques, []string{"T1113"}) {
		t.Errorf("from techniques alone: %+v", s)
	}

	// A second set has spans but no techniques, and no relations either.
	spans := action.Dataset{Rows: toyRows(40, 4)}
	for i := range spans.Rows {
		spans.Rows[i].Techniques, spans.Rows[i].Relations = nil, nil
	}
	cfg.Data = append(cfg.Data, spans)
	if s := tag(); len(s.Actions) != 1 || !slices.Equal(s.Techniques, []string{"T1113"}) {
		t.Errorf("from both: %+v", s)
	}
	if cfg.Data = cfg.Data[1:]; len(tag().Actions) != 1 {
		t.Error("no action from spans alone")
	}
}

func TestHeldOutReportsAreNotTrainedOn(t *testing.T) {
	procedures := action.Dataset{}
	for _, actor := range actors {
		procedures.Procedures = append(procedures.Procedures, kg.Procedure{
			Technique: "T1057", Text: actor + " polls the zebra table.",
			Citations: []kg.Citation{{Reference: "A Vendor. (2021, May 2). State-Sponsored Zebras: A Field Guide."}},
		})
	}
	procedures.Procedures = append(procedures.Procedures, kg.Procedure{Technique: "T1113", Text: "Moth captures screenshots."})
	for title, learnt := range map[string]bool{"StateSponsored Zebras A Field Guide  Blog": false, "A Field Guide to Moths and Herons": true} {
		m := mustTrain(t, action.TrainConfig{
			Graph: toyGraph(), Settings: action.DefaultSettings(), HoldOut: []string{title},
			Data: []action.Dataset{procedures, {Rows: toyRows(10, 1)}},
		})
		found := ids(mustTag(t, mustTagger(t, action.Config{Graph: toyGraph(), Model: m}), "It polls the zebra table."))
		if slices.Contains(found, "T1057") != learnt {
			t.Errorf("holding out %q: %v", title, found)
		}
	}
}

func TestTrainRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*action.TrainConfig){
		"train: row 3: the span":      func(c *action.TrainConfig) { c.Data[0].Rows[2].Spans = []action.Span{{Start: 0, End: 999}} },
		`dev: row 1: "T9999" is not`:  func(c *action.TrainConfig) { c.Dev[0].Rows[0].Techniques = []string{"T9999"} },
		"nothing to learn":            func(c *action.TrainConfig) { c.Data = nil },
		`train: no row has "techniqu`: func(c *action.TrainConfig) { c.Data[0].Rows = []action.Row{{Text: "Bare."}} },
		"at least 1":                  func(c *action.TrainConfig) { c.Settings.Batch = 0 },
	} {
		cfg := toyTraining(t)
		spoil(&cfg)
		if _, err := action.Train(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
