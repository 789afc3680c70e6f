package bert_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/weights"
)

// fineTuned returns the encoder in dir after one step of training.
func fineTuned(t *testing.T, dir string, config bert.TrainConfig) *bert.Model {
	base := loadGoldenEncoder(t, dir)
	trainer, err := bert.NewTrainer(base, config)
	if err != nil {
		t.Fatal(err)
	}
	exercise{trainer, t, base, []bert.Sequence{testPair(base)}}.train(1, &bert.AdamW{Rate: 0.01})
	return mustWith(t, base, bert.Options{Adapter: trainer.Adapter()})
}

func testPair(m *bert.Model) bert.Sequence {
	return m.Pair(m.Tokenizer().Tokenize("Who drops it?"), m.Tokenizer().Tokenize("The loader drops a file."))
}

func TestASavedModelLoadsAsItWas(t *testing.T) {
	extra := map[string]weights.Tensor{"crf": weights.NewF32([]float32{1, 2})}
	for _, name := range architectures {
		for kind, rank := range map[bert.HeadKind]int{"": 0, bert.SequenceClassification: 0, bert.TokenClassification: 2} {
			t.Run(name+" "+string(kind), func(t *testing.T) {
				m, dir := fineTuned(t, "testdata/tiny/"+name, bert.TrainConfig{Rank: rank}), t.TempDir()
				opts := bert.SaveOptions{Tensors: extra, Metadata: map[string]string{"made": "here"}}
				if kind != "" {
					opts.Head = m.NewHead(kind, []string{"no", "yes", "maybe"}, 1)
					opts.Head.MultiLabel = rank == 0
				}
				if err := m.Save(dir, opts); err != nil {
					t.Fatal(err)
				}
				saved := loadGoldenEncoder(t, dir)
				if d := distance(mustEncode(t, saved, testPair(saved)), mustEncode(t, m, testPair(m))); d > 1e-4 {
					t.Errorf("the states differ by %g", d)
				}
				head, err := saved.Head()
				if !reflect.DeepEqual(head, opts.Head) || errors.Is(err, bert.ErrNoHead) != (kind == "") || saved.Task() != string(kind) {
					t.Errorf("the head is %v, for %q: %v", head, saved.Task(), err)
				}
				if crf, _ := saved.Tensor("crf"); !reflect.DeepEqual(crf, extra["crf"]) || saved.Metadata()["made"] != "here" {
					t.Error("the caller's tensors or notes are lost")
				}
			})
		}
	}
}

func TestSaveRefusesWhatTransformersWouldMisread(t *testing.T) {
	m := loadGoldenEncoder(t, "testdata/tiny/bert")
	head := m.NewHead(bert.SequenceClassification, []string{"no", "yes"}, 1)
	head.Pooling = bert.MeanPooling
	for want, err := range map[string]error{
		"form of BertForSequenceClassification": m.Save(t.TempDir(), bert.SaveOptions{Head: head}),
		"no feature embeddings":                 fineTuned(t, "testdata/tiny/bert", bert.TrainConfig{Features: 2}).Save(t.TempDir(), bert.SaveOptions{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPairCutsTheLongerTextFirst(t *testing.T) {
	m := loadGoldenEncoder(t, "testdata/tiny/bert") // with room for 61 tokens
	for _, c := range [][4]int{{3, 4, 3, 4}, {100, 5, 56, 5}, {5, 100, 5, 56}, {100, 90, 31, 30}, {90, 90, 30, 31}} {
		s := m.Pair(make([]bert.Token, c[0]), make([]bert.Token, c[1]))
		if first := slices.Index(s.Segments, 1) - 2; first != c[2] || len(s.IDs)-3-first != c[3] {
			t.Errorf("of %v tokens, %d and %d are kept", c, first, len(s.IDs)-3-first)
		}
	}
}

func TestAnAdapterWithOneSegmentStillFits(t *testing.T) {
	m := bert.Random(small, 1)
	trainer, err := bert.NewTrainer(m, bert.TrainConfig{})
	if err != nil {
		t.Fatal(err)
	}
	tensors := trainer.Adapter().Tensors()
	both, _ := tensors["embeddings.type"].Float32s()
	tensors["embeddings.type"] = weights.NewF32(both[:small.Hidden], 1, small.Hidden)
	adapter, err := bert.NewAdapter(tensors)
	if err != nil {
		t.Fatal(err)
	}
	s := bert.Sequence{IDs: []int32{1, 2}, Segments: []int32{0, 1}}
	if d := distance(mustEncode(t, mustWith(t, m, bert.Options{Adapter: adapter}), s), mustEncode(t, m, s)); d != 0 {
		t.Errorf("the states differ by %g", d)
	}
	if _, err := bert.NewTrainer(m, bert.TrainConfig{From: adapter}); err != nil {
		t.Error(err)
	}
}
