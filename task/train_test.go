package task_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/bert/berttest"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t *testing.T, dir string) *task.Model {
	t.Helper()
	model, err := task.Load(dir, bert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

func encode(t *testing.T, model *task.Model, in task.Input) *task.Encoding {
	return must(model.Encode(t.Context(), in))[0]
}

func newModel(t *testing.T, heads ...task.Head) *task.Model {
	t.Helper()
	dir := t.TempDir()
	if err := berttest.WriteEncoder(dir, "ada bob rose bill met avoided a the today is friend foe quxa quxb", 1); err != nil {
		t.Fatal(err)
	}
	model := task.New(must(bert.Load(dir, bert.Options{})), heads...)
	t.Cleanup(func() { _ = model.Close() })
	return model
}

// meetings returns sentences in which only letter case tells a person from a
// thing. Each lacks one kind of label.
func meetings(n int, seed uint64) []task.Example {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	examples := make([]task.Example, n)
	for i := range examples {
		who, verb, whom := pick("Ada", "Bob", "Ada Rose"), pick("met", "avoided"), pick("Rose", "Bill", "rose", "bill")
		x := task.Example{Text: who + " " + verb + " " + whom + pick("", " today"), Labels: []string{verb}, Relations: []task.Relation{}}
		x.Spans = []task.Span{{End: len(who), Label: "person"}}
		if start := len(who) + len(verb) + 2; whom[0] < 'a' {
			x.Spans = append(x.Spans, task.Span{Start: start, End: start + 4, Label: "person"})
			x.Relations = append(x.Relations, task.Relation{Type: verb, From: 0, To: 1})
		}
		if examples[i] = x; i%3 == 0 {
			examples[i].Labels = nil
		} else if i%3 == 1 {
			examples[i].Spans, examples[i].Relations = nil, nil
		}
	}
	return examples
}

var quick = task.TrainConfig{Epochs: 12, Batch: 8, Rate: 0.003, HeadRate: 0.02}

func trained(t *testing.T, cfg task.TrainConfig) *task.Model {
	t.Helper()
	model := newModel(t, &task.Classifier{}, &task.Classifier{MultiLabel: true, PerToken: true}, &task.Tagger{CRF: true}, &task.Relater{})
	model.LetterCase = true
	if err := model.Train(t.Context(), meetings(150, 1), cfg); err != nil {
		t.Fatal(err)
	}
	return model
}

func TestHeadsLearnTogetherAndAreSaved(t *testing.T) {
	for _, rank := range []int{0, 4} {
		cfg := quick
		cfg.Rank = rank
		model, dir := trained(t, cfg), t.TempDir()
		metrics := must(model.Evaluate(t.Context(), meetings(60, 2)))
		for _, m := range metrics {
			if m.Value < 0.95 || len(metrics) != 4 {
				t.Errorf("rank %d: %v", rank, metrics)
			}
		}
		if err := model.Save(dir); err != nil {
			t.Fatal(err)
		}
		in := task.Input{Text: "Bob avoided Rose"}
		want, got := must(model.Predict(t.Context(), in))[0], must(load(t, dir).Predict(t.Context(), in))[0]
		if len(want.Relations) != 1 || want.Relations[0].Type != "avoided" || !reflect.DeepEqual(got, want) {
			t.Errorf("rank %d: saved %+v, loaded %+v", rank, want, got)
		}
	}
}

func TestResumedRunGivesTheSameWeights(t *testing.T) {
	cfg := quick
	cfg.Epochs, cfg.Dropout, cfg.Dev = 2, 0.1, meetings(20, 2)
	want := trained(t, cfg).Tensors()

	cfg.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	first := 0
	cfg.Progress = func(p task.Progress) {
		if p.Step == 25 {
			stop()
		} else if p.Step > 0 && first == 0 && ctx.Err() != nil {
			first = p.Step
		}
	}
	stopped := newModel(t, &task.Classifier{}, &task.Classifier{MultiLabel: true, PerToken: true}, &task.Tagger{CRF: true}, &task.Relater{})
	stopped.LetterCase = true
	if err := stopped.Train(ctx, meetings(150, 1), cfg); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got := trained(t, cfg).Tensors(); first != 26 || !reflect.DeepEqual(got, want) {
		t.Errorf("resumed at step %d; same weights: %v", first, reflect.DeepEqual(got, want))
	}
	if err := stopped.Train(t.Context(), meetings(150, 3), cfg); err == nil || !strings.Contains(err.Error(), "other data") {
		t.Errorf("another run's checkpoint: %v", err)
	}
}

func TestKnowledgeReachesTheHead(t *testing.T) {
	model := newModel(t, &task.Classifier{PerToken: true})
	model.Graph = kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{{Head: "Quxa", Relation: "met", Tail: "friend"}, {Head: "Quxb", Relation: "met", Tail: "foe"}}})
	// One text, and only the caller's mention differs.
	as := func(name string) []kg.Mention {
		return []kg.Mention{{Start: 0, End: 3, Entity: model.Graph.Named(name)[0]}}
	}
	examples := []task.Example{
		{Text: "Bob is", Mentions: as("Quxa"), Labels: []string{"friend"}}, {Text: "Bob is", Mentions: as("Quxb"), Labels: []string{"foe"}},
		{Text: "Ada", Pair: "is Quxa", Labels: []string{"friend"}},
	}
	cfg := quick
	cfg.Epochs = 100
	dir := t.TempDir()
	if err := errors.Join(model.Train(t.Context(), examples, cfg), model.Save(dir)); err != nil {
		t.Fatal(err)
	}
	loaded := load(t, dir)
	if _, err := loaded.Evaluate(t.Context(), examples); err == nil {
		t.Error("it runs without its graph")
	}
	loaded.Graph = model.Graph
	if m := must(loaded.Evaluate(t.Context(), examples)); m[0].Value != 1 {
		t.Error(m)
	}
}

func TestLongTextIsReadToItsEnd(t *testing.T) {
	model := trained(t, quick)
	model.Window = 3
	text := strings.Repeat("Bob met rose ", 400)
	spans := must(model.Predict(t.Context(), task.Input{Text: text}))[0].Spans
	if len(spans) != 400 || spans[399].Start != len(text)-13 {
		t.Errorf("%d spans", len(spans))
	}
}

func TestAnyInputGivesOrderedSpans(t *testing.T) {
	model := trained(t, task.TrainConfig{Epochs: 1})
	model.Graph = kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{{Head: "Quxa", Relation: "met", Tail: "foe"}}})
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"Ada ", "Quxa", " met ", "\xff", "北京", "a.b"}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		model.Window = rapid.IntRange(0, 9).Draw(t, "window")
		in := task.Input{Text: text.Draw(t, "text"), Pair: rapid.OneOf(rapid.Just(""), text).Draw(t, "pair")}
		p, end := must(model.Predict(t.Context(), in))[0], 0
		for _, s := range p.Spans {
			if s.Start < end || s.End <= s.Start || s.End > len(in.Text) || !(s.Probability > 0 && s.Probability <= 1) {
				t.Fatal(p.Spans)
			}
			end = s.End
		}
		if sum := p.Scores[0].Probability + p.Scores[1].Probability; !(math.Abs(sum-1) < 1e-5) {
			t.Fatal(p.Scores)
		}
	})
}

func TestTrainRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		head    task.Head
		example task.Example
	}{
		"set MultiLabel":     {&task.Classifier{}, task.Example{Labels: []string{"a", "b"}}},
		`the label "c"`:      {&task.Classifier{Labels: []string{"a", "b"}}, task.Example{Labels: []string{"c"}}},
		"no example has any": {&task.Tagger{}, task.Example{Labels: []string{"a"}}},
		"outside the text":   {&task.Tagger{}, task.Example{Spans: []task.Span{{End: 9, Label: "a"}}}},
		"links spans 0 and 5": {&task.Relater{}, task.Example{
			Text: "a b", Spans: []task.Span{{End: 1}, {Start: 2, End: 3}}, Relations: []task.Relation{{Type: "r", To: 5}},
		}},
	} {
		if err := newModel(t, c.head).Train(t.Context(), []task.Example{c.example}, quick); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := newModel(t, &task.Tagger{}).Predict(t.Context(), task.Input{}); err == nil {
		t.Error("an untrained head predicts")
	}
}
