//go:build unix

package bench

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/dataset/articleset"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/mlp"
)

// A fitProblem is the same work for both perceptrons. Its tolerance and its
// iterations are so low that neither stops early.
type fitProblem struct {
	X      []mlp.Vector
	Y      []int
	Config mlp.Config
}

func newFitProblem(b *testing.B) fitProblem {
	var examples []article.Example
	if os.Getenv("CTIMILL_DATA") == "" {
		b.Log("on generated articles; set CTIMILL_DATA for real ones")
		random := rand.New(rand.NewPCG(1, 1))
		for i := range 1000 {
			examples = append(examples, article.Example{Features: article.Extract(generatedArticle(random, 30)), Threat: i%2 == 0})
		}
	} else {
		set := articleset.Set{Inputs: []string{testenv.Data(b, "articles", "classify.jsonl.gz")}}
		for example, err := range set.Read(b.Context(), ctimill.InputOptions{}, 0) {
			if err != nil {
				b.Fatal(err)
			}
			examples = append(examples, example)
		}
	}
	classifier, err := article.Train(b.Context(), examples, article.Config{})
	if err != nil {
		b.Fatal(err)
	}
	p := fitProblem{Config: mlp.Config{Hidden: []int{30, 20}, Alpha: article.Config{}.WithDefaults().Alpha, Iterations: 150, Tolerance: 1e-12}}
	for _, example := range examples {
		x, y := classifier.Input(example.Features), 0
		if example.Threat {
			y = 1
		}
		p.X, p.Y, p.Config.Inputs = append(p.X, x), append(p.Y, y), max(p.Config.Inputs, slices.Max(x.Index)+1)
	}
	return p
}

// BenchmarkFit reports processor time, of all threads together.
func BenchmarkFit(b *testing.B) {
	p := newFitProblem(b)
	start := storeCPU(b)
	for b.Loop() {
		_, stats, err := mlp.Fit(b.Context(), p.X, p.Y, p.Config)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(stats.Iterations), "iterations")
		b.ReportMetric(stats.Loss, "loss")
	}
	b.ReportMetric(float64(storeCPU(b)-start)/float64(b.N), "ns/op")
}

// BenchmarkFitScikitLearn reports the processor time of the fit alone, on one
// thread and sparse input.
func BenchmarkFitScikitLearn(b *testing.B) {
	python := testenv.Python(b)
	input, err := json.Marshal(newFitProblem(b))
	if err != nil {
		b.Fatal(err)
	}
	var seconds float64
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), python, "peers/python/classifier_fit.py")
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
		output, err := cmd.Output()
		if err != nil {
			b.Fatal(err)
		}
		var fit struct{ Seconds, Iterations, Loss float64 }
		if err := json.Unmarshal(output, &fit); err != nil {
			b.Fatal(err)
		}
		seconds += fit.Seconds
		b.ReportMetric(fit.Iterations, "iterations")
		b.ReportMetric(fit.Loss, "loss")
	}
	b.ReportMetric(1e9*seconds/float64(b.N), "ns/op")
}
