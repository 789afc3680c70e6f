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
	graph := l.graph
	if t.Variant == wider {
		graph = graph.Add(wider, glossary(train.Rows)...)
	}
	var linker action.Linker
	if t.Variant == wrong {
		linker = wrongEntities(graph)
	}
	dir := filepath.Join(l.out, "models", t.name())
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	checkpoint := filepath.Join(dir, "checkpoint.safetensors")
	model, err := action.Train(ctx, action.TrainConfig{
		Graph: graph, Encoder: r.Encoder, Data: []action.Dataset{train}, Dev: []action.Dataset{dev}, Settings: t.Settings, Linker: linker, Checkpoint: checkpoint,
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
	trained := action.Config{Graph: graph, Model: model, Encoder: r.Encoder, Linker: linker, Precision: bert.Fastest()}
	if err := errors.Join(model.Save(dir), l.measure(ctx, &r, trained, dev.Rows, test.Rows, list)); err != nil {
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
