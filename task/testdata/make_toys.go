//go:build ignore

// This program fine-tunes and saves the three toy models. Run it in this folder,
// and then make_logits.py.
package main

import (
	"context"
	"log"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/task"
)

func main() {
	save("names", "bert", &task.Tagger{}, 0,
		task.Example{Text: "Ada lives in Oslo", Spans: []task.Span{{Start: 0, End: 3, Label: "PER"}, {Start: 13, End: 17, Label: "LOC"}}})
	save("sentiment", "distilbert", &task.Classifier{}, 4,
		task.Example{Text: "a good film", Labels: []string{"POSITIVE"}}, task.Example{Text: "a bad film", Labels: []string{"NEGATIVE"}})
	save("reranker", "bert", &task.Classifier{}, 0,
		task.Example{Text: "where is Ada", Pair: "Ada lives in Oslo", Labels: []string{"relevant"}},
		task.Example{Text: "where is Ada", Pair: "a good film", Labels: []string{}})
}

func save(name, base string, head task.Head, rank int, examples ...task.Example) {
	encoder, err := bert.Load("../../bert/testdata/tiny/"+base, bert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model := task.New(encoder, head)
	if err := model.Train(context.Background(), examples, task.TrainConfig{Epochs: 60, Rate: 0.002, HeadRate: 0.01, Rank: rank}); err != nil {
		log.Fatal(err)
	}
	if err := model.Save(name); err != nil {
		log.Fatal(err)
	}
}
