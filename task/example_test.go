package task_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
)

// The folders in these examples hold toys. Package weights/hub finds the folder
// of a real model, and real encoders want the default learning rates.
const toyEncoder = "../bert/testdata/tiny/bert"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Fine-tune a sentence classifier.
func ExampleClassifier() {
	ctx := context.Background()
	encoder, err := bert.Load(toyEncoder, bert.Options{})
	check(err)
	model := task.New(encoder, &task.Classifier{})
	defer model.Close()
	check(model.Train(ctx, []task.Example{
		{Text: "the worm stole passwords", Labels: []string{"attack"}},
		{Text: "the worm wiped the disk", Labels: []string{"attack"}},
		{Text: "we thank our partners", Labels: []string{"other"}},
	}, task.TrainConfig{Epochs: 40, Rate: 0.002}))

	found, err := model.Predict(ctx, task.Input{Text: "the worm stole the disk"})
	check(err)
	fmt.Println(found[0].Scores[0].Label)
	// Output: attack
}

// Tag one's own labels with a CRF.
func ExampleTagger() {
	ctx := context.Background()
	encoder, err := bert.Load(toyEncoder, bert.Options{})
	check(err)
	model := task.New(encoder, &task.Tagger{CRF: true})
	defer model.Close()
	check(model.Train(ctx, []task.Example{
		{Text: "Ada lives in Oslo", Spans: []task.Span{{Start: 0, End: 3, Label: "person"}, {Start: 13, End: 17, Label: "city"}}},
		{Text: "Oslo is cold", Spans: []task.Span{{Start: 0, End: 4, Label: "city"}}},
	}, task.TrainConfig{Epochs: 60, Rate: 0.002, HeadRate: 0.02}))

	text := "Ada lives in Oslo"
	found, err := model.Predict(ctx, task.Input{Text: text})
	check(err)
	for _, s := range found[0].Spans {
		fmt.Println(s.Label, text[s.Start:s.End])
	}
	// Output:
	// person Ada
	// city Oslo
}

// Run a model for token classification, such as dslim/bert-base-NER.
func ExampleLoad_names() {
	model, err := task.Load("testdata/names", bert.Options{})
	check(err)
	defer model.Close()
	text := "Ada lives in Oslo"
	found, err := model.Predict(context.Background(), task.Input{Text: text})
	check(err)
	for _, s := range found[0].Spans {
		fmt.Println(s.Label, text[s.Start:s.End])
	}
	// Output:
	// PER Ada
	// LOC Oslo
}

// Run a model for sequence classification, such as one for SST-2.
func ExampleLoad_sentiment() {
	model, err := task.Load("testdata/sentiment", bert.Options{})
	check(err)
	defer model.Close()
	found, err := model.Predict(context.Background(), task.Input{Text: "a good film"})
	check(err)
	fmt.Println(found[0].Scores[0].Label)
	// Output: POSITIVE
}

// Rank passages with a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2.
func ExampleLoad_reranker() {
	model, err := task.Load("testdata/reranker", bert.Options{})
	check(err)
	defer model.Close()
	found, err := model.Predict(context.Background(),
		task.Input{Text: "where is Ada", Pair: "Ada lives in Oslo"},
		task.Input{Text: "where is Ada", Pair: "a good film"})
	check(err)
	fmt.Println(found[0].Scores[0].Logit > found[1].Scores[0].Logit)
	// Output: true
}

// Save a model for transformers' AutoModelForSequenceClassification.
func ExampleModel_Save() {
	encoder, err := bert.Load(toyEncoder, bert.Options{})
	check(err)
	model := task.New(encoder, &task.Classifier{})
	defer model.Close()
	examples := []task.Example{{Text: "good", Labels: []string{"yes"}}, {Text: "bad", Labels: []string{"no"}}}
	check(model.Train(context.Background(), examples, task.TrainConfig{Rank: 4})) // with LoRA

	dir, err := os.MkdirTemp("", "model")
	check(err)
	defer os.RemoveAll(dir)
	check(model.Save(dir))
	_, err = os.Stat(dir + "/model.safetensors")
	fmt.Println(err)
	// Output: <nil>
}

// K-BERT on one's own triples.
func ExampleModel_graph() {
	ctx := context.Background()
	encoder, err := bert.Load(toyEncoder, bert.Options{})
	check(err)
	model := task.New(encoder, &task.Classifier{})
	defer model.Close()
	model.Graph = kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{
		{Head: "Zorbit", Relation: "eats", Tail: "meat"}, {Head: "Zorbat", Relation: "eats", Tail: "grass"},
	}})
	check(model.Train(ctx, []task.Example{
		{Text: "Zorbit", Labels: []string{"hunter"}}, {Text: "Zorbat", Labels: []string{"grazer"}},
	}, task.TrainConfig{Epochs: 80, Rate: 0.002}))

	read, err := model.Encode(ctx, task.Input{Text: "Zorbat"})
	check(err)
	fmt.Println(read[0].Trees()[0].Branches[0].Text, model.Heads[0].(*task.Classifier).Scores(read[0])[0].Label)
	// Output: eats grass grazer
}

func ExampleIndex() {
	encoder, err := bert.Load(toyEncoder, bert.Options{})
	check(err)
	defer encoder.Close()
	texts := []string{"we thank our partners", "the worm stole passwords"}
	vectors, err := encoder.Embed(context.Background(), append(texts, "the worm stole a password"))
	check(err)
	fmt.Println(texts[task.NewIndex(vectors[:2]).Nearest(vectors[2], 1)[0].Index])
	// Output: the worm stole passwords
}
