package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
)

// A result is the content of a result file.
type result struct {
	trial
	Encoder action.Encoder `json:"encoder"`
	Share   float64        `json:"share"`

	Dev []action.Tally `json:"dev"`
	All []action.Tally `json:"all"`
	// Bare is All with the branches taken away after training. Only K-CTIAA has it.
	Bare []action.Tally `json:"bare,omitempty"`
	// Informed counts only the test sentences to which K-CTIAA gives a branch,
	// whatever the variant. There are InformedSentences of Sentences.
	Informed          []action.Tally `json:"informed"`
	Sentences         int            `json:"sentences"`
	InformedSentences int            `json:"informed_sentences"`

	survey
}

// A survey counts the knowledge that a run has about the test sentences.
type survey struct {
	// Entities are those that have facts; Relevant are their branches that pass
	// the threshold, and Kept those within the budget, by the entity's type.
	Entities int             `json:"entities"`
	Relevant int             `json:"relevant"`
	Kept     map[kg.Type]int `json:"kept"`
	// Of the labelled Spans, Named are those that hold a name from the graph.
	Spans map[action.Label]int `json:"spans"`
	Named map[action.Label]int `json:"named"`
}

func (s *survey) kept() (n int) {
	for _, branches := range s.Kept {
		n += branches
	}
	return n
}

func (s *survey) countBranches(tree *kg.Tree) {
	entities := make(map[*kg.Entity]bool)
	for _, b := range tree.Branches {
		if entities[b.Mention.Entity] = true; b.Fate != kg.Irrelevant {
			s.Relevant++
		}
		if b.Fate == kg.Kept {
			s.Kept[b.Mention.Entity.Type]++
		}
	}
	s.Entities += len(entities)
}

func (s *survey) countSpans(spans []action.Span, mentions []kg.Mention) {
	for _, span := range spans {
		s.Spans[span.Label]++
		if slices.ContainsFunc(mentions, func(m kg.Mention) bool { return m.Start < span.End && m.End > span.Start }) {
			s.Named[span.Label]++
		}
	}
}

// measure fills in r. The list is that of [action.Tagger.Evaluate].
func (l *lab) measure(ctx context.Context, r *result, trained action.Config, dev, test []action.Row, list []string) error {
	tokenizer, err := bert.LoadTokenizer(r.Encoder.Dir)
	if err != nil {
		return err
	}
	r.survey = survey{Kept: map[kg.Type]int{}, Spans: map[action.Label]int{}, Named: map[action.Label]int{}}
	var informed []action.Row
	for _, row := range test {
		tokens := tokenizer.Tokenize(row.Text)
		if t := kg.NewTree(l.graph, row.Text, tokens, tokenizer.Tokenize, *settings(1, 1).Knowledge); len(t.IDs) > t.Sentence {
			informed = append(informed, row)
		}
		if trees := r.Settings.Knowledge; trees != nil {
			r.countBranches(kg.NewTree(trained.Graph, row.Text, tokens, tokenizer.Tokenize, *trees))
		}
		if r.Task == actions {
			r.countSpans(row.Spans, trained.Graph.Find(row.Text))
		}
	}
	r.Sentences, r.InformedSentences = len(test), len(informed)

	tagger, err := action.NewTagger(ctx, trained)
	if err != nil {
		return err
	}
	defer tagger.Close()
	if r.Dev, err = tagger.Evaluate(ctx, dev, list); err != nil {
		return err
	}
	if r.All, err = tagger.Evaluate(ctx, test, list); err != nil {
		return err
	}
	if r.Informed, err = tagger.Evaluate(ctx, informed, list); err != nil || r.Variant != full {
		return err
	}

	trained.Linker = func(string) []kg.Mention { return nil }
	bare, err := action.NewTagger(ctx, trained)
	if err != nil {
		return err
	}
	defer bare.Close()
	r.Bare, err = bare.Evaluate(ctx, test, list)
	return err
}

func readResult(path string) (result, error) {
	var r result
	data, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(data, &r) != nil || len(r.All) == 0 || len(r.Dev) == 0 || r.Variant == full && len(r.Bare) != len(r.All) {
		return r, fmt.Errorf("%s is no result file", path)
	}
	return r, nil
}
