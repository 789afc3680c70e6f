package mlp

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ctimill/ctimill/weights"
)

func parse(data []byte) (*Network, error) {
	file, err := weights.Parse(data)
	if err != nil {
		return nil, err
	}
	return Load(file)
}

func saved(tb testing.TB, n *Network) []byte {
	var file bytes.Buffer
	if err := n.Save(&file, map[string]string{"note": "kept"}); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func TestVersion1(t *testing.T) {
	want := initial([]int{3, 4, 2, 3}, Tanh, 7)
	kept, err := os.ReadFile("testdata/version1.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{kept, saved(t, want)} {
		got, err := parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if x := dense([]float64{1, -2, 0.5}); !floats.EqualApprox(got.Probabilities(x), want.Probabilities(x), 1e-6) {
			t.Errorf("got %v, want %v", got.Probabilities(x), want.Probabilities(x))
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	n := initial([]int{3, 4, 1}, ReLU, 1)
	edit := func(from, to string) []byte { return bytes.Replace(saved(t, n), []byte(from), []byte(to), 1) }
	for want, data := range map[string][]byte{
		"version 2":     edit(`version":"1"`, `version":"2"`),
		"no perceptron": edit("mlp.version", "xyz.version"),
		"damaged":       edit("relu", "gelu"),
		"activation":    bytes.Replace(edit("relu", "gelu"), []byte("mlp.checksum"), []byte("old.checksum"), 1),
		"layer 0":       edit("[3,4]", "[4,3]"),
		"layer 1":       edit("1.bias", "1.bibs"),
		"not finite":    saved(t, &Network{sizes: []int{1, 1}, params: []float64{math.NaN(), 0}}),
	} {
		if _, err := parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(saved(f, initial([]int{2, 3, 1}, ReLU, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if n, err := parse(data); err == nil && len(n.Probabilities(dense(make([]float64, n.Inputs())))) != n.Classes() {
			t.Error("the network has the wrong number of outputs")
		}
	})
}
