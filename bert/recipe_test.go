package bert_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// withRecipe returns a copy of the tiny encoder as sentence-transformers would save it.
func withRecipe(t *testing.T, pooling, lastModule string) string {
	dir := folderOf(t, map[string]string{
		"sentence_bert_config.json": `{"max_seq_length": 6}`,
		"modules.json": `[{"path": "", "type": "sentence_transformers.models.Transformer"},
			{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}, {"type": "sentence_transformers.models.` + lastModule + `"}]`,
	})
	if err := os.CopyFS(filepath.Join(dir, "1_Pooling"), os.DirFS(folderOf(t, map[string]string{"config.json": pooling}))); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS("testdata/tiny/bert")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEmbedFollowsSentenceTransformersIfAsked(t *testing.T) {
	const text = "The loader drops a file and then it sleeps."
	m := loadGoldenEncoder(t, "testdata/tiny/bert")
	states := mustEncode(t, m, m.Sequence(m.Tokenizer().Tokenize(text)[:4]))[0]
	for pooling, pool := range map[string]func(column []float32) float32{
		`{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`: func(c []float32) float32 { return c[0] },
		`{"pooling_mode_max_tokens": true}`:                                   slices.Max[[]float32],
		`{"pooling_mode": "mean"}`:                                            func(c []float32) float32 { return c[0] + c[1] + c[2] + c[3] + c[4] + c[5] },
	} {
		want := make([]float32, states.Cols)
		for j := range want {
			column := tensor.New(states.Rows, 1)
			column.Copy(states.Columns(j, j+1))
			want[j] = pool(column.Data)
		}
		length := float32(math.Sqrt(tensor.SumSquares(want)))
		for j := range want {
			want[j] /= length
		}
		saved := t.TempDir()
		if err := loadGoldenEncoder(t, withRecipe(t, pooling, "Normalize")).Save(saved, bert.SaveOptions{}); err != nil {
			t.Fatal(err)
		}
		got, err := embed(t, saved, bert.Options{SentenceTransformers: true}, text)
		if err != nil {
			t.Fatal(err)
		}
		compareGolden(t, pooling, got[0], want)

		got, _ = embed(t, saved, bert.Options{}, text)
		plain, _ := m.Embed(t.Context(), []string{text})
		compareGolden(t, "unasked", got[0], plain[0])
	}
}

func TestRecipesThatCannotBeFollowedAreNamed(t *testing.T) {
	for want, dir := range map[string]string{
		"no modules.json":         "testdata/tiny/bert",
		`the module "Dense"`:      withRecipe(t, `{"pooling_mode": "mean"}`, "Dense"),
		`pooling "cls with mean"`: withRecipe(t, `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true}`, "Normalize"),
	} {
		if _, err := embed(t, dir, bert.Options{SentenceTransformers: true}, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
