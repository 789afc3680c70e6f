package bert_test

import (
	"bufio"
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// tinyCopy returns a copy of the tiny encoder, with one file edited.
func tinyCopy(t *testing.T, name string, edit func([]byte) []byte) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/tiny/bert")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, edit(readTestFile(t, path)), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func embed(t *testing.T, dir string, opts bert.Options, texts ...string) ([][]float32, error) {
	m, err := bert.Load(dir, opts)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	return m.Embed(t.Context(), texts)
}

// setting returns the edit that adds a field to a JSON object.
func setting(s string) func([]byte) []byte {
	return func(b []byte) []byte { return append(b[:bytes.LastIndexByte(b, '}')], ","+s+"}"...) }
}

func TestUnusableEncodersAreRefusedByName(t *testing.T) {
	notNumbers := func(suffix string) func([]byte) []byte {
		return func(b []byte) []byte {
			file, _ := weights.Parse(b)
			for _, name := range file.Names() {
				if tensor, _ := file.Tensor(name); strings.HasSuffix(name, suffix) {
					copy(tensor.Data, bytes.Repeat([]byte{0xff}, 4))
				}
			}
			return b
		}
	}
	for _, c := range []struct {
		file string
		edit func([]byte) []byte
		want string
	}{
		{"config.json", setting(`"model_type": "t5"`), `config.json: the architecture "t5"`},
		{"config.json", setting(`"hidden_act": "relu"`), `config.json: the activation "relu"`},
		{"config.json", setting(`"position_embedding_type": "relative_key"`), `"relative_key" positions`},
		{"config.json", setting(`"num_attention_heads": 7`), "7 heads do not divide"},
		{"config.json", setting(`"num_hidden_layers": 9`), "model.safetensors: no tensor encoder.layer."},
		{"config.json", setting(`"intermediate_size": 1000`), "config.json implies 1000×"},
		{"config.json", setting(`"max_position_embeddings": 4000000000`), "config.json implies"},
		{"config.json", func(b []byte) []byte { return b[:9] }, "config.json: unexpected end"},
		{"model.safetensors", func(b []byte) []byte { return b[:len(b)/2] }, "model.safetensors: "},
		{"model.safetensors", notNumbers("position_embeddings.weight"), "model.safetensors: the states are not numbers"},
		{"model.safetensors", notNumbers("intermediate.dense.weight"), "model.safetensors: layer.0.up is damaged"},
	} {
		dir := tinyCopy(t, c.file, c.edit)
		for _, precision := range []bert.Precision{bert.Float32, bert.Int8} {
			if _, err := embed(t, dir, bert.Options{Precision: precision}, "a text"); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want an error with %q", precision, err, c.want)
			}
		}
	}
}

func TestTheCacheChangesNothing(t *testing.T) {
	const dir, text = "testdata/tiny/bert", "The loader drops a file."
	want, err := embed(t, dir, bert.Options{Precision: bert.Int8}, text)
	if err != nil {
		t.Fatal(err)
	}
	opts := bert.Options{Precision: bert.Int8, CacheDir: filepath.Join(t.TempDir(), "new")}
	check := func(state string) {
		if got, err := embed(t, dir, opts, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %s cache the vector differs (%v)", state, err)
		}
	}
	check("an empty")
	check("a full")
	files, _ := filepath.Glob(filepath.Join(opts.CacheDir, "*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	data := readTestFile(t, files[0])
	clear(data[len(data)/2:])
	if err := os.WriteFile(files[0], data, 0o666); err != nil {
		t.Fatal(err)
	}
	check("a damaged")
	opts.CacheDir = files[0]
	check("an unwritable")
}

func TestEmbedReadsALongTextToItsEnd(t *testing.T) {
	long := strings.Repeat("the file ", 300)
	got, err := embed(t, "testdata/tiny/bert", bert.Options{}, long+"a", long+"b", "")
	if err != nil || reflect.DeepEqual(got[0], got[1]) || len(got[2]) != len(got[0]) {
		t.Errorf("the last word does not count, or an empty text has no vector (%v)", err)
	}
}

func TestRoundedPrecisionsAreCloseToFloat32(t *testing.T) {
	dir := testenv.Encoder(t, "sentence-transformers/all-MiniLM-L6-v2")
	var lines []string
	for in := bufio.NewScanner(bytes.NewReader(readTestFile(t, testenv.Data(t, "labelled", "speed-sentences.txt")))); in.Scan(); {
		lines = append(lines, in.Text())
	}
	if !tensor.FastInt8() {
		lines = lines[:5]
	}
	want, err := embed(t, dir, bert.Options{}, lines...)
	if err != nil {
		t.Fatal(err)
	}
	for precision, least := range map[bert.Precision]float64{bert.Int8: 0.99, bert.BFloat16: 0.9995} {
		got, err := embed(t, dir, bert.Options{Precision: precision}, lines...)
		if err != nil {
			t.Fatal(err)
		}
		worst := 1.0
		for i := range want {
			worst = math.Min(worst, cosine(got[i], want[i]))
		}
		if t.Logf("%s: the worst cosine of %d sentences is %.5f", precision, len(lines), worst); !(worst >= least) {
			t.Fail()
		}
	}
}

func cosine(x, y []float32) float64 {
	a, b := blas32.Vector{N: len(x), Inc: 1, Data: x}, blas32.Vector{N: len(y), Inc: 1, Data: y}
	return float64(blas32.Dot(a, b) / blas32.Nrm2(a) / blas32.Nrm2(b))
}

func FuzzParseConfig(f *testing.F) {
	for _, name := range architectures {
		f.Add(readTestFile(f, "testdata/tiny/"+name+"/config.json"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := bert.ParseConfig(data); err == nil && (c.Layers < 1 || c.Hidden%c.Heads != 0) {
			t.Errorf("%+v was accepted", c)
		}
	})
}
