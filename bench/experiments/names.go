package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/weights/hub"
)

// nameVariants ask the paper's question about names.
var nameVariants = []variant{
	{plain, "plain BERT", nil},
	{full, "K-CTIAA", func(*kg.TreeOptions) {}},
	{wrong, "wrong entities", func(*kg.TreeOptions) {}},
}

// A nameResult is one run on names. Its counts are by report, of exact spans with
// their types. A name is known if the graph finds one in it.
type nameResult struct {
	Variant string        `json:"variant"`
	Seed    int           `json:"seed"`
	Known   []task.Counts `json:"known"`
	New     []task.Counts `json:"new"`
	// Text and Branches count tokens.
	Text     int `json:"text"`
	Branches int `json:"branches"`
}

func nameRun(v variant, seed int) string { return fmt.Sprintf("names-%s-%d", v.name, seed) }

var nameLabels = []string{string(action.Group), string(action.Campaign), string(action.Malware), string(action.Tool)}

func (l *lab) namesIn(text string) []kg.Mention {
	return slices.DeleteFunc(append([]kg.Mention{}, l.graph.Find(text)...), func(m kg.Mention) bool { return !m.Entity.Type.IsNamed() })
}

// nameExamples returns the rows of some files as examples, and the report of each.
func (l *lab) nameExamples(v variant, files ...string) (examples []task.Example, docs []string, err error) {
	linker := wrongEntities(l.graph)
	for _, file := range files {
		d, err := action.ReadDataset(filepath.Join(l.data, file+".jsonl.gz"), l.graph)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range d.Rows {
			x := task.Example{Text: row.Text, Spans: []task.Span{}}
			for _, s := range row.Spans {
				if slices.Contains(nameLabels, string(s.Label)) {
					x.Spans = append(x.Spans, task.Span{Start: s.Start, End: s.End, Label: string(s.Label)})
				}
			}
			if v.name == wrong {
				x.Mentions = linker(row.Text)
			}
			examples, docs = append(examples, x), append(docs, row.Doc)
		}
	}
	return examples, docs, nil
}

// doNames trains a tagger of names and measures it, unless that is done. Nothing
// is chosen on what it is measured with.
func (l *lab) doNames(ctx context.Context, v variant, seed, epochs int) error {
	path := filepath.Join(l.out, "names", nameRun(v, seed)+".json")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	train, _, trainErr := l.nameExamples(v, "model-labelled/train")
	test, docs, testErr := l.nameExamples(v, "model-labelled/dev", "annoctr/dev")
	found, err := hub.Find(ctx, l.small, hub.Options{Download: true})
	if err := errors.Join(trainErr, testErr, err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	encoder, err := bert.Load(found.Dir, bert.Options{Precision: bert.Fastest()})
	if err != nil {
		return err
	}
	tagger := &task.Tagger{Labels: nameLabels, CRF: true}
	model := task.New(encoder, tagger)
	defer model.Close()
	if model.LetterCase, model.Window = true, 128; v.change != nil {
		model.Graph, model.Tree = l.graph, *v.of(action.Settings{Knowledge: action.DefaultKnowledge()}).Knowledge
	}
	var kept []task.Example
	for i, x := range train {
		if len(x.Spans) > 0 || i%5 == 0 {
			kept = append(kept, x)
		}
	}
	if err := model.Train(ctx, kept, task.TrainConfig{Epochs: epochs, Rank: 16, HeadRate: 3e-3, Dropout: 0.1, Seed: uint64(seed)}); err != nil {
		return err
	}

	inputs := make([]task.Input, len(test))
	for i, x := range test {
		inputs[i] = task.Input{Text: x.Text, Mentions: x.Mentions}
	}
	read, err := model.Encode(ctx, inputs...)
	if err != nil {
		return err
	}
	r := nameResult{Variant: v.name, Seed: seed}
	for i, e := range read {
		if i == 0 || docs[i] != docs[i-1] {
			r.Known, r.New = append(r.Known, task.Counts{}), append(r.New, task.Counts{})
		}
		r.add(e, test[i].Spans, tagger.Spans(e), l.namesIn(test[i].Text))
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	fmt.Fprintf(l.log, "%s: done\n", nameRun(v, seed))
	return atomicfile.WriteBytes(path, append(encoded, '\n'))
}

// add counts a sentence to the last report.
func (r *nameResult) add(e *task.Encoding, wanted, said []task.Span, known []kg.Mention) {
	split := func(spans []task.Span) (old, fresh []task.Span) {
		for _, s := range spans {
			if s.Probability = 0; slices.ContainsFunc(known, func(m kg.Mention) bool { return m.Start < s.End && s.Start < m.End }) {
				old = append(old, s)
			} else {
				fresh = append(fresh, s)
			}
		}
		return old, fresh
	}
	wantedKnown, wantedNew := split(wanted)
	saidKnown, saidNew := split(said)
	r.Known[len(r.Known)-1].Add(task.Count(wantedKnown, saidKnown))
	r.New[len(r.New)-1].Add(task.Count(wantedNew, saidNew))
	r.Text += e.States.Rows
	for _, tree := range e.Trees() {
		r.Branches += len(tree.IDs) - tree.Sentence
	}
}

// compareNames writes the table of the results on names in a folder, if it has any.
func compareNames(b *strings.Builder, dir string) error {
	paths, _ := filepath.Glob(filepath.Join(dir, "names", "*.json")) // the pattern is well formed
	known, fresh, results := make(map[string]group), make(map[string]group), make(map[string]nameResult)
	asResult := func(seed int, counts []task.Counts) (r result) {
		r.Settings.Seed = uint64(seed)
		for _, c := range counts {
			r.All = append(r.All, action.Tally{Names: c})
		}
		return r
	}
	for _, path := range paths {
		var r nameResult
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &r) != nil {
			return fmt.Errorf("%s is no result file", path)
		}
		v := r.Variant
		known[v], fresh[v], results[v] = append(known[v], asResult(r.Seed, r.Known)), append(fresh[v], asResult(r.Seed, r.New)), r
	}
	if len(known[plain]) == 0 {
		return nil
	}
	wanted := func(counts []task.Counts) (n int) {
		for _, c := range counts {
			n += c.Wanted
		}
		return n
	}
	fmt.Fprintf(b, "\n## Names\n\nF1 of exact names with their types: %d that the graph knows, and %d new ones.\n\n", wanted(results[plain].Known), wanted(results[plain].New))
	header(b, "variant", "more tokens", "known", "by seed", "gain", "new", "by seed", "gain")
	m := measure{action.NameF1, allTest}
	for _, v := range nameVariants {
		if len(known[v.name]) == 0 {
			continue
		}
		cells := []string{v.title, percent(results[v.name].Branches, results[v.name].Text)}
		for _, part := range []map[string]group{known, fresh} {
			g := part[v.name]
			cells = append(cells, fmt.Sprintf("%.3f", m.estimate(g).value), strings.Join(m.seeds(g), ", "), m.gainOf(g, part[plain]))
		}
		row(b, cells...)
	}
	return nil
}
