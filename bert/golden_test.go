package bert_test

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// goldenTolerance bounds the worst error of a value, relative to the root mean
// square of the values around it.
const goldenTolerance = 1e-4

// golden is a file made by testdata/make_goldens.py or make_training.py.
type golden struct {
	file       *weights.File
	ColumnStep int
	Sequences  []struct {
		bert.Sequence
		Text  string
		Noise float64 // how far transformers differs from itself, where that is known
	}
	Train bert.TrainConfig
	AdamW bert.AdamW
}

func readGolden(t *testing.T, name string) *golden {
	file, err := weights.Parse(readTestFile(t, name+".safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	g := &golden{file: file}
	if err := json.Unmarshal([]byte(file.Metadata()["cases"]), g); err != nil || len(g.Sequences) == 0 {
		t.Fatalf("%s has no sequences: %v", name, err)
	}
	return g
}

func (g *golden) values(t *testing.T, name string) []float32 {
	stored, _ := g.file.Tensor(name)
	values, err := stored.Float32s()
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return values
}

func (g *golden) sequences() (seqs []bert.Sequence) {
	for _, s := range g.Sequences {
		seqs = append(seqs, s.Sequence)
	}
	return seqs
}

// compare holds m's states to the file's.
func (g *golden) compare(t *testing.T, m *bert.Model) {
	for i, states := range mustEncode(t, m, g.sequences()...) {
		var got []float32
		for row := range states.Rows {
			for col := 0; col < states.Cols; col += g.ColumnStep {
				got = append(got, states.Row(row)[col])
			}
		}
		compareWithin(t, "sequence "+strconv.Itoa(i), got, g.values(t, strconv.Itoa(i)), max(goldenTolerance, g.Sequences[i].Noise))
	}
}

func compareGolden(t *testing.T, what string, got, want []float32) {
	t.Helper()
	compareWithin(t, what, got, want, goldenTolerance)
}

func compareWithin(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	var worst, squares float64
	for i, w := range want {
		worst = max(worst, math.Abs(float64(got[i]-w)))
		squares += float64(w * w)
	}
	relative := worst / math.Sqrt(squares/float64(len(want)))
	if t.Logf("%s: relative error %.1e", what, relative); !(relative <= tolerance) {
		t.Errorf("%s: that is over %g", what, tolerance)
	}
}

func loadGoldenEncoder(t *testing.T, dir string) *bert.Model {
	m, err := bert.Load(dir, bert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// Two sequences are plain sentences. The third has branches, with soft positions
// and an asymmetric mask.
func TestStatesEqualTransformers(t *testing.T) {
	eachGoldenEncoder(t, func(t *testing.T, dir, name string) {
		m, g := loadGoldenEncoder(t, dir), readGolden(t, name)
		g.compare(t, m)

		first := g.Sequences[0]
		vectors, err := m.Embed(t.Context(), []string{first.Text})
		if err != nil {
			t.Fatal(err)
		}
		var got, want []float32
		for col := 0; col < len(vectors[0]); col += g.ColumnStep {
			got, want = append(got, vectors[0][col]), append(want, 0)
		}
		for i, v := range g.values(t, "0") {
			want[i%len(want)] += v / float32(len(first.IDs))
		}
		compareGolden(t, "embedding", got, want)
	})
}

func TestTrainingEqualsPyTorch(t *testing.T) {
	for _, name := range []string{"full", "lora"} {
		t.Run(name, func(t *testing.T) {
			m, g := loadGoldenEncoder(t, "testdata/tiny/bert"), readGolden(t, "testdata/golden/training-"+name)
			g.Train.Precision = bert.Float32
			trainer, err := bert.NewTrainer(m, g.Train)
			if err != nil {
				t.Fatal(err)
			}
			if g.Train.Rank > 0 {
				for _, p := range trainer.Params() {
					copy(p.Value.Data, g.values(t, p.Name))
				}
			}
			var losses, norms []float32
			for range g.AdamW.Total {
				states, err := trainer.Forward(g.sequences())
				if err != nil {
					t.Fatal(err)
				}
				loss, grads := distanceFromSines(states)
				trainer.Backward(grads)
				losses, norms = append(losses, loss), append(norms, float32(g.AdamW.Step(trainer.Params())))
			}
			if slices.Max(norms) <= g.AdamW.Clip {
				t.Error("no step was clipped")
			}
			compareGolden(t, "losses", losses, g.values(t, "losses"))
			compareGolden(t, "gradient norms", norms, g.values(t, "norms"))
			g.compare(t, mustWith(t, m, bert.Options{Adapter: trainer.Adapter()}))
		})
	}
}

// distanceFromSines is the loss of make_training.py, with its gradient.
func distanceFromSines(states []tensor.Matrix) (float32, []tensor.Matrix) {
	var tokens, index, loss float64
	for _, s := range states {
		tokens += float64(s.Rows)
	}
	grads := make([]tensor.Matrix, len(states))
	for i, s := range states {
		grads[i] = tensor.New(s.Rows, s.Cols)
		for row := range s.Rows {
			for col, v := range s.Row(row) {
				d := float64(v) - math.Sin(index)
				loss += d * d / 2 / tokens
				grads[i].Row(row)[col] = float32(d / tokens)
				index++
			}
		}
	}
	return float32(loss), grads
}
