package bert_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/testenv"
)

var saveTo = flag.String("save", "", "keep the saved classifiers in this `folder`, for testdata/make_logits.py")

// saveClassifier changes every weight that training would, and saves the result with a head.
func saveClassifier(t *testing.T, architecture string, kind bert.HeadKind, rank int) string {
	base, random := loadGoldenEncoder(t, "testdata/tiny/"+architecture), rand.New(rand.NewPCG(1, 2))
	shake := func(values []float32) {
		for i := range values {
			values[i] += float32(0.1 * random.NormFloat64())
		}
	}
	trainer, err := bert.NewTrainer(base, bert.TrainConfig{Rank: rank})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range trainer.Params() {
		shake(p.Value.Data)
	}
	head := base.NewHead(kind, []string{"no", "yes", "maybe"}, 1)
	shake(head.Classifier.Weight.Data)
	shake(head.Classifier.Bias)
	dir := filepath.Join(cmp.Or(*saveTo, t.TempDir()), "tiny-"+architecture+"-"+string(kind))
	if err := mustWith(t, base, bert.Options{Adapter: trainer.Adapter()}).Save(dir, bert.SaveOptions{Head: head}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLogitsEqualTransformers(t *testing.T) {
	var golden map[string]struct {
		IDs     []int32
		Logits  []float32
		Tensors []string // that transformers wants of a saved model, outside its layers
	}
	if err := json.Unmarshal(readTestFile(t, "testdata/golden/logits.json"), &golden); err != nil {
		t.Fatal(err)
	}
	compare := func(t *testing.T, dir string) {
		m, want := loadGoldenEncoder(t, dir), golden[filepath.Base(dir)]
		head, err := m.Head()
		if err != nil {
			t.Fatal(err)
		}
		pair := m.Pair(m.Tokenizer().Tokenize("Who drops it?"), m.Tokenizer().Tokenize("The loader drops a file in Berlin."))
		if !slices.Equal(pair.IDs, want.IDs) {
			t.Fatalf("the ids are %v, want %v", pair.IDs, want.IDs)
		}
		compareGolden(t, "logits", head.Logits(mustEncode(t, m, pair)[0]).Data, want.Logits)
		for _, name := range want.Tensors {
			if _, ok := m.Tensor(name); !ok {
				t.Errorf("no tensor %s", name)
			}
		}
	}
	for _, name := range architectures {
		for kind, rank := range map[bert.HeadKind]int{bert.SequenceClassification: 0, bert.TokenClassification: 2} {
			t.Run(name+" "+string(kind), func(t *testing.T) { compare(t, saveClassifier(t, name, kind, rank)) })
		}
	}
	for _, name := range []string{"bert-base-NER", "ms-marco-MiniLM-L6-v2", "distilbert-base-uncased-finetuned-sst-2-english"} {
		testenv.IfPulled(t, name, compare)
	}
}

func TestAHeadThatCannotRunIsNamed(t *testing.T) {
	m := loadGoldenEncoder(t, tinyCopy(t, "config.json", setting(`"architectures": ["BertForQuestionAnswering"]`)))
	if _, err := m.Head(); err == nil || !strings.Contains(err.Error(), "QuestionAnswering") || m.Task() != "QuestionAnswering" {
		t.Errorf("got %v, for %q", err, m.Task())
	}
}
