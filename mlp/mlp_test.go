package mlp

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

func sparse(dense []float64) Vector {
	v := Vector{Index: []int{}}
	for i, x := range slices.Backward(dense) {
		if x != 0 {
			v.Index, v.Value = append(v.Index, i), append(v.Value, x)
		}
	}
	return v
}

func dense(x []float64) Vector { return Vector{Value: x} }

func TestEqualsScikitLearn(t *testing.T) {
	data, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Activation       string
		Alpha, Loss      float64
		Sizes, Y         []int
		Params, Gradient []float64
		X, Probabilities [][]float64
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, c := range cases {
		activation, err := parseActivation(c.Activation)
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range []func([]float64) Vector{dense, sparse} {
			n := &Network{activation: activation, sizes: c.Sizes, params: c.Params}
			var x []Vector
			for i, row := range c.X {
				x = append(x, form(row))
				if got := n.Probabilities(x[i]); !floats.EqualApprox(got, c.Probabilities[i], 1e-12) {
					t.Errorf("%s %v: probabilities %v, want %v", activation, c.Sizes, got, c.Probabilities[i])
				}
			}
			o := newObjective(n, x, c.Y, c.Alpha)
			o.moveTo(c.Params)
			if math.Abs(o.loss-c.Loss) > 1e-12 || !floats.EqualApprox(o.grad, c.Gradient, 1e-12) {
				t.Errorf("%s %v: loss %v and gradient %v, want %v and %v", activation, c.Sizes, o.loss, o.grad, c.Loss, c.Gradient)
			}
		}
	}
}

func TestGradientOfRandomNetworks(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		sizes := make([]int, 2+r.IntN(4))
		for i := range sizes {
			sizes[i] = 1 + r.IntN(5)
		}
		n := initial(sizes, Activation(r.IntN(3)), seed)
		x, y := make([]Vector, 6), make([]int, 6)
		for i := range x {
			for range sizes[0] {
				x[i].Value = append(x[i].Value, r.NormFloat64())
			}
			y[i] = r.IntN(n.Classes())
		}
		o := newObjective(n, x, y, r.Float64())
		want := fd.Gradient(nil, func(p []float64) float64 { o.moveTo(p); return o.loss }, n.params, &fd.Settings{Formula: fd.Central})
		if o.moveTo(n.params); !floats.EqualApprox(o.grad, want, 1e-6) {
			t.Errorf("seed %d: gradient %v, by differences %v", seed, o.grad, want)
		}
	}
}

// rings returns points on concentric circles, a class a circle.
func rings(n, classes int, seed uint64) (x []Vector, y []int) {
	r := rand.New(rand.NewPCG(seed, 2))
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * r.Float64())
		radius := 0.3 + float64(i%classes) + 0.3*r.Float64()
		x, y = append(x, dense([]float64{radius * sin, radius * cos})), append(y, i%classes)
	}
	return x, y
}

func TestFitLearnsWhatNoLineCan(t *testing.T) {
	for _, activation := range []Activation{ReLU, Tanh, Logistic} {
		for _, classes := range []int{2, 3} {
			x, y := rings(240, classes, 1)
			n, _, err := Fit(t.Context(), x, y, Config{Hidden: []int{12}, Activation: activation, Alpha: 0.01})
			if err != nil {
				t.Fatal(err)
			}
			x, y = rings(300, classes, 2)
			wrong := 0
			for i := range x {
				if floats.MaxIdx(n.Probabilities(x[i])) != y[i] {
					wrong++
				}
			}
			if wrong > 6 {
				t.Errorf("%s, %d classes: %d of 300 wrong", activation, classes, wrong)
			}
		}
	}
}

func TestFitFollowsSeedAndIterations(t *testing.T) {
	x, y := rings(60, 2, 1)
	fit := func(seed uint64) []float64 {
		n, stats, err := Fit(t.Context(), x, y, Config{Hidden: []int{5}, Iterations: 7, Seed: seed})
		if err != nil || stats.Iterations != 7 {
			t.Fatal(stats, err)
		}
		return n.params
	}
	if a, b, c := fit(1), fit(1), fit(2); !slices.Equal(a, b) || slices.Equal(a, c) {
		t.Error("the seed alone must decide the network")
	}
}

func TestFitStopsAtItsTolerance(t *testing.T) {
	x, y := rings(60, 2, 1)
	n, stats, err := Fit(t.Context(), x, y, Config{Hidden: []int{5}, Activation: Tanh, Tolerance: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	o := newObjective(n, x, y, 0)
	if o.moveTo(n.params); floats.Norm(o.grad, math.Inf(1)) > 0.01 || floats.Norm(o.grad, math.Inf(1)) < 1e-4 {
		t.Errorf("%+v with the gradient %v", stats, o.grad)
	}
}

func TestFitSurvivesAnyScale(t *testing.T) {
	for _, scale := range []float64{0, 1e-300, 1e6, 1e29} {
		x, y := rings(40, 3, 1)
		for _, v := range x {
			floats.Scale(scale, v.Value)
		}
		n, _, err := Fit(t.Context(), x, y, Config{Hidden: []int{6, 4}})
		if err != nil {
			t.Errorf("scale %g: %v", scale, err)
		}
		if err == nil && floats.HasNaN(n.params) {
			t.Errorf("scale %g: NaN among the weights", scale)
		}
	}
}

func TestFitRefuses(t *testing.T) {
	one := dense([]float64{1})
	for _, c := range []struct {
		want   string
		x      []Vector
		y      []int
		config Config
	}{
		{"two or more classes", nil, nil, Config{}},
		{"1 samples but 2 labels", []Vector{one}, []int{0, 1}, Config{}},
		{"numbered from 0", []Vector{one, one}, []int{1, 2}, Config{}},
		{"within ±", []Vector{one, dense([]float64{1e200})}, []int{0, 1}, Config{}},
		{"not a number", []Vector{one, dense([]float64{math.NaN()})}, []int{0, 1}, Config{}},
		{"outside the 1 inputs", []Vector{one, sparse([]float64{0, 1})}, []int{0, 1}, Config{Inputs: 1}},
		{"0 indices for 1 values", []Vector{one, {Index: []int{}, Value: []float64{1}}}, []int{0, 1}, Config{}},
		{"not all positive", []Vector{one, one}, []int{0, 1}, Config{Hidden: []int{0}}},
		{"parameters", []Vector{one, one}, []int{0, 1}, Config{Hidden: []int{math.MaxInt, 9}}},
		{"alpha", []Vector{one, one}, []int{0, 1}, Config{Alpha: -1}},
		{"activation", []Vector{one, one}, []int{0, 1}, Config{Activation: 9}},
	} {
		if _, _, err := Fit(t.Context(), c.x, c.y, c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Fit(ctx, []Vector{one, one}, []int{0, 1}, Config{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
