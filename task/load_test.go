package task_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/task"
)

func TestLogitsAreThoseOfTransformers(t *testing.T) {
	var cases []struct {
		Model  string
		Inputs [][]string
		Logits [][]float32
	}
	data, err := os.ReadFile("testdata/logits.json")
	if err := errors.Join(err, json.Unmarshal(data, &cases)); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		compare := func(t *testing.T, dir string) {
			model := load(t, dir)
			for i, texts := range c.Inputs {
				e := encode(t, model, task.Input{Text: texts[0], Pair: strings.Join(texts[1:], "")})
				var got []float32
				switch head := model.Heads[0].(type) {
				case *task.Classifier:
					got, _ = head.Logits(e)
				case *task.Tagger:
					got = head.Logits(e).Data
				}
				if len(got) != len(c.Logits[i]) {
					t.Fatalf("%d logits, want %d", len(got), len(c.Logits[i]))
				}
				for j, want := range c.Logits[i] {
					if d := got[j] - want; !(max(d, -d) <= 1e-4) {
						t.Errorf("%q: logit %d is %v, want %v", texts, j, got[j], want)
					}
				}
			}
		}
		if _, name, public := strings.Cut(c.Model, "/"); public {
			testenv.IfPulled(t, name, compare)
		} else {
			t.Run(c.Model, func(t *testing.T) { compare(t, "testdata/"+c.Model) })
		}
	}
}

func TestPlainEncoderHasNoHead(t *testing.T) {
	if _, err := task.Load(toyEncoder, bert.Options{}); !errors.Is(err, bert.ErrNoHead) {
		t.Error(err)
	}
}
