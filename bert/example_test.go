package bert_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// The folder here holds a toy; package hub finds a real encoder's.
func ExampleModel_Embed() {
	model, err := bert.Load("testdata/tiny/bert", bert.Options{Precision: bert.Int8})
	if err != nil {
		log.Fatal(err)
	}
	vectors, err := model.Embed(context.Background(), []string{"The loader drops a file.", "It sleeps."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(vectors), "vectors of", len(vectors[0]))
	// Output: 2 vectors of 32
}

// A branch of two tokens hangs on token 1. Its positions go on from that token's,
// and no other token of the sentence sees it.
func ExampleModel_Encode() {
	model := bert.Random(bert.Config{Vocab: 100, MaxLength: 16, Hidden: 32, Inner: 64, Layers: 2, Heads: 2}, 1)

	sentence, all := []bert.Range{{Start: 0, End: 4}}, []bert.Range{{Start: 0, End: 6}}
	states, err := model.Encode(context.Background(), []bert.Sequence{{
		IDs:       []int32{1, 40, 41, 2, 70, 71},
		Positions: []int32{0, 1, 2, 3, 2, 3},
		Mask:      [][]bert.Range{sentence, all, sentence, sentence, all, all},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(states[0].Rows, "states of", states[0].Cols)
	// Output: 6 states of 32
}

// LoRA and a linear head learn to tag the tokens that have odd ids.
func ExampleTrainer() {
	model := bert.Random(bert.Config{Vocab: 100, MaxLength: 16, Hidden: 32, Inner: 64, Layers: 2, Heads: 2}, 1)
	trainer, err := bert.NewTrainer(model, bert.TrainConfig{Rank: 4})
	if err != nil {
		log.Fatal(err)
	}
	head := bert.NewParam("head", tensor.New(2, 32))
	params, optimizer := append(trainer.Params(), head), bert.AdamW{Rate: 0.01, Clip: 1}

	ids := []int32{10, 11, 13, 14, 17}
	scores, grad := tensor.New(len(ids), 2), tensor.New(len(ids), 32)
	for step := range 50 {
		states, err := trainer.Forward([]bert.Sequence{{IDs: ids}})
		if err != nil {
			log.Fatal(err)
		}
		tensor.Gemm(scores, states[0], head.Value, tensor.Op{TransB: true})
		tensor.Softmax(scores)
		for i, id := range ids {
			if step == 49 {
				fmt.Printf("%d:%.0f ", id, scores.Row(i)[1])
			}
			scores.Row(i)[id%2]-- // the gradient of cross-entropy
		}
		tensor.Gemm(head.Grad, scores, states[0], tensor.Op{TransA: true, Add: true})
		tensor.Gemm(grad, scores, head.Value, tensor.Op{})
		trainer.Backward([]tensor.Matrix{grad})
		optimizer.Step(params)
	}
	// Output: 10:0 11:1 13:1 14:0 17:1
}

// A cross-encoder scores a pair. Here it gets a new head and is saved; a published one,
// such as cross-encoder/ms-marco-MiniLM-L6-v2, needs only the second half.
func ExampleModel_Head() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "reranker")
	check(err)
	defer os.RemoveAll(dir)
	base, err := bert.Load("testdata/tiny/bert", bert.Options{})
	check(err)
	defer base.Close()
	check(base.Save(dir, bert.SaveOptions{Head: base.NewHead(bert.SequenceClassification, []string{"relevant"}, 1)}))

	model, err := bert.Load(dir, bert.Options{})
	check(err)
	defer model.Close()
	head, err := model.Head()
	check(err)
	tokenize := model.Tokenizer().Tokenize
	states, err := model.Encode(context.Background(), []bert.Sequence{model.Pair(tokenize("What drops?"), tokenize("A file."))})
	check(err)
	fmt.Printf("%d logit, for %q\n", head.Logits(states[0]).Cols, head.Labels[0])
	// Output: 1 logit, for "relevant"
}
