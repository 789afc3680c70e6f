package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/hub"
)

// A lab does trials.
type lab struct {
	graph       *kg.Graph
	data, out   string
	small, base string // encoders
	share       float64
	log         io.Writer
}

// A result is the content of a result file.
type result struct {
	trial
	Encoder action.Encoder `json:"encoder"`
	Share   float64        `json:"share"`

	All []action.Tally `json:"all"`
	// Informed counts only the test sentences to which K-CTIAA gives a branch,
	// whatever the variant. There are InformedSentences of Sentences.
	Informed          []action.Tally `json:"informed"`
	Sentences         int            `json:"sentences"`
	InformedSentences int            `json:"informed_sentences"`
	// Entities are those of the test sentences that have facts; Relevant are
	// their branches that pass the threshold, and Kept those within the budget.
	Entities int `json:"entities"`
	Relevant int `json:"relevant"`
	Kept     int `json:"kept"`
}

// do trains and measures, unless that is done.
func (l *lab) do(ctx context.Context, t trial) error {
	name := l.small
	if t.Variant == onBase {
		name = l.base
	}
	found, err := hub.Find(ctx, name, hub.Options{Download: true})
	if err != nil {
		return err
	}
	r := result{trial: t, Encoder: action.Encoder(found), Share: l.share}
	path := filepath.Join(l.out, t.name()+".json")
	switch done, err := readResult(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !reflect.DeepEqual(done.trial, t) || done.Share != r.Share || done.Encoder.SHA256 != r.Encoder.SHA256:
		return fmt.Errorf("%s is of a run with other settings: remove it, or use another -out", path)
	default:
		return nil
	}

	began := time.Now()
	train, dev, test, err := l.read(t.Task)
	if err != nil {
		return err
	}
	dir := filepath.Join(l.out, "models", t.name())
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	checkpoint := filepath.Join(dir, "checkpoint.safetensors")
	model, err := action.Train(ctx, action.TrainConfig{
		Graph: l.graph, Encoder: r.Encoder, Data: []action.Dataset{train}, Dev: []action.Dataset{dev}, Settings: t.Settings, Checkpoint: checkpoint,
		Progress: func(p action.Progress) {
			if p.Note != "" {
				fmt.Fprintf(l.log, "%s: %s\n", t.name(), p.Note)
			}
		},
	})
	if err != nil {
		return err
	}
	var list []string
	if train.Closed {
		list = train.Techniques()
	}
	if err := errors.Join(model.Save(dir), l.measure(ctx, &r, model, test.Rows, list)); err != nil {
		return err
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(path, append(encoded, '\n')); err != nil {
		return err
	}
	fmt.Fprintf(l.log, "%s: done in %s\n", t.name(), time.Since(began).Round(time.Second))
	return os.Remove(checkpoint)
}

func (l *lab) measure(ctx context.Context, r *result, model *action.Model, test []action.Row, list []string) error {
	tokenizer, err := bert.LoadTokenizer(r.Encoder.Dir)
	if err != nil {
		return err
	}
	var informed []action.Row
	for _, row := range test {
		if slices.ContainsFunc(action.Trees(l.graph, tokenizer, settings(1, 1).Knowledge, row.Text), func(t *kg.Tree) bool { return len(t.IDs) > t.Sentence }) {
			informed = append(informed, row)
		}
		for _, tree := range action.Trees(l.graph, tokenizer, r.Settings.Knowledge, row.Text) {
			r.count(tree)
		}
	}
	r.Sentences, r.InformedSentences = len(test), len(informed)
	tagger, err := action.NewTagger(ctx, action.Config{Graph: l.graph, Model: model, Encoder: r.Encoder, Precision: bert.Fastest()})
	if err != nil {
		return err
	}
	defer tagger.Close()
	if r.All, err = tagger.Evaluate(ctx, test, list); err != nil {
		return err
	}
	r.Informed, err = tagger.Evaluate(ctx, informed, list)
	return err
}

func (r *result) count(tree *kg.Tree) {
	entities := make(map[*kg.Entity]bool)
	for _, b := range tree.Branches {
		if entities[b.Mention.Entity] = true; b.Fate != kg.Irrelevant {
			r.Relevant++
		}
		if b.Fate == kg.Kept {
			r.Kept++
		}
	}
	r.Entities += len(entities)
}

// read returns the data of a task. MalwareTextDB's three test files are one set.
func (l *lab) read(task string) (train, dev, test action.Dataset, err error) {
	add := func(to *action.Dataset, part string) {
		d, failed := action.ReadDataset(filepath.Join(l.data, task, part+".jsonl.gz"), l.graph)
		err = errors.Join(err, failed)
		to.Name, to.Closed = d.Name, task == techniques
		for i, row := range d.Rows {
			if int(float64(i+1)*l.share) > int(float64(i)*l.share) {
				to.Rows = append(to.Rows, row)
			}
		}
	}
	add(&train, "train")
	add(&dev, "dev")
	add(&test, "test")
	if task == actions {
		add(&test, "test2")
		add(&test, "test3")
		dropArticles(train.Rows)
	}
	return train, dev, test, err
}

var article = regexp.MustCompile(`^(?i:the|an?) +`)

// dropArticles starts entities after their article. MalwareTextDB's annotators
// mostly took it in when labelling train, and mostly left it out in dev.
func dropArticles(rows []action.Row) {
	for _, row := range rows {
		for i, s := range row.Spans {
			if n := len(article.FindString(row.Text[s.Start:s.End])); s.Label == action.LabelEntity && n < s.End-s.Start {
				row.Spans[i].Start += n
			}
		}
	}
}

func readResult(path string) (result, error) {
	var r result
	data, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(data, &r) != nil || len(r.All) == 0 {
		return r, fmt.Errorf("%s is no result file", path)
	}
	return r, nil
}
