package kg_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

func ExampleGraph_Find() {
	text := "At first, Fancy Bear ran the net command."
	for _, m := range builtin.Graph().Find(text) {
		if m.Entity.Type.IsNamed() {
			fmt.Println(text[m.Start:m.End], "is the", m.Entity.Type, m.Entity.ID)
		}
	}
	// Output:
	// Fancy Bear is the group G0007
	// net is the tool S0039
}

func ExampleGraph_Countermeasures() {
	for _, d := range builtin.Graph().Countermeasures("T1003.001") {
		if d.Tactic == "Detect" {
			fmt.Println(d.ID, d.Name)
		}
	}
	// Output:
	// D3-PLA Process Lineage Analysis
	// D3-PSA Process Spawn Analysis
	// D3-PSMD Process Self-Modification Detection
}

// A sentence tree over one's own triples, run through an encoder. The folder
// here holds a toy; package hub finds a real encoder's.
func ExampleNewTree_encode() {
	model, err := bert.Load("../bert/testdata/tiny/bert", bert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	g := kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{{Head: "Skerrit", Relation: "steals", Tail: "cookies"}}})

	text, tokenizer := "Skerrit copied a cookie", model.Tokenizer()
	start, end := tokenizer.Delimiters()
	tokens := slices.Concat([]bert.Token{{ID: start}}, tokenizer.Tokenize(text), []bert.Token{{ID: end}})
	tree := kg.NewTree(g, text, tokens, tokenizer.Tokenize, kg.TreeOptions{})
	states, err := model.Encode(context.Background(), []bert.Sequence{{IDs: tree.IDs, Positions: tree.Positions, Mask: kg.Mask[bert.Range](tree)}})
	if err != nil {
		log.Fatal(err)
	}
	// The sentence's states come first, and then those of the branches.
	fmt.Println(tree.Branches[0].Fate, tree.Branches[0].Text, states[0].Rows > tree.Sentence)
	// Output: kept steals cookies true
}

// What a tree holds, with a token for each word.
func ExampleNewTree() {
	g := kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{
		{Head: "Skerrit", Relation: kg.IsA, Tail: "malware"},
		{Head: "Skerrit", Relation: "steals", Tail: "browser cookies"},
	}})
	tokenize := func(text string) (tokens []kg.Token) { // a token for each word
		for word := range strings.FieldsSeq(text) {
			start := strings.Index(text, word)
			tokens = append(tokens, kg.Token{Start: start, End: start + len(word)})
		}
		return tokens
	}
	text := "Skerrit copied a cookie"
	tree := kg.NewTree(g, text, tokenize(text), tokenize, kg.TreeOptions{})
	for _, b := range tree.Branches {
		fmt.Printf("%.2f %s: %s\n", b.Score, b.Fate, b.Text)
	}
	fmt.Println("positions:", tree.Positions)
	mask := kg.Mask[kg.Range](tree)
	fmt.Println("Skerrit sees", mask[0], "and copied sees", mask[1])
	// Output:
	// 0.58 kept: steals browser cookies
	// 0.41 kept: is malware
	// positions: [0 1 2 3 1 2 3 1 2]
	// Skerrit sees [{0 9}] and copied sees [{0 4}]
}
