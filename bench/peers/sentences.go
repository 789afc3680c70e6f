package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/document"
)

// reportSentences returns the sentences of the report, a line each.
func (b *bench) reportSentences(ctx context.Context) (string, error) {
	f, err := os.Open(b.report)
	if err != nil {
		return "", err
	}
	defer f.Close()
	d, err := document.Read(ctx, f, document.Options{Name: b.report})
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for s := range d.Sentences() {
		fmt.Fprintln(&lines, strings.Join(strings.Fields(d.Text[s.Start:s.End]), " "))
	}
	return lines.String(), nil
}

// sequences returns the first sentences as ids, and a line that describes them.
func (b *bench) sequences(ctx context.Context, limit int) (seqs []bert.Sequence, about string, err error) {
	path := b.sentences
	if data := os.Getenv("CTIMILL_DATA"); path == "" && data != "" {
		path = filepath.Join(data, "labelled", "speed-sentences.txt")
	}
	var text string
	if path == "" {
		path = b.report
		text, err = b.reportSentences(ctx)
	} else {
		var data []byte
		data, err = os.ReadFile(path)
		text = string(data)
	}
	if err != nil {
		return nil, "", err
	}
	for line := range strings.Lines(text) {
		if tokens := b.model.Tokenizer().Tokenize(strings.TrimSpace(line)); len(tokens) > 0 && len(seqs) < limit {
			seqs = append(seqs, b.model.Sequence(tokens))
		}
	}
	if len(seqs) == 0 {
		return nil, "", fmt.Errorf("%s: no sentences", path)
	}
	return seqs, fmt.Sprintf("%d sentences of %s (%d tokens)", len(seqs), filepath.Base(path), countTokens(seqs)), nil
}

// A workload is sequences to encode, and the batch sizes of which a peer gets its fastest.
type workload struct {
	about   string
	seqs    []bert.Sequence
	batches []int
	latency bool // each sequence waits for the one before
}

// workloads returns many sentences, sorted by length to spare the peers most of their
// padding; one short sentence at a time; and long sequences.
func (b *bench) workloads(ctx context.Context) ([]workload, error) {
	const repeats, longCount, longLength = 50, 4, 512
	seqs, about, err := b.sequences(ctx, b.limit)
	if err != nil {
		return nil, err
	}
	var all []bert.Token
	for i := 0; len(all) < longCount*longLength; i++ {
		ids := seqs[i%len(seqs)].IDs
		for _, id := range ids[1 : len(ids)-1] {
			all = append(all, bert.Token{ID: id})
		}
	}
	var long []bert.Sequence
	for i := range longCount {
		long = append(long, b.model.Sequence(all[i*longLength:][:longLength-2]))
	}
	short := b.model.Sequence(b.model.Tokenizer().Tokenize("The loader injects its payload into explorer.exe."))
	slices.SortStableFunc(seqs, byLength)
	return []workload{
		{about, seqs, b.batches, false},
		{fmt.Sprintf("one sentence of %d tokens at a time", len(short.IDs)), slices.Repeat([]bert.Sequence{short}, repeats), []int{1}, true},
		{fmt.Sprintf("%d sequences of %d tokens", longCount, len(long[0].IDs)), long, []int{1, 2}, false},
	}, nil
}

func countTokens(seqs []bert.Sequence) (n int) {
	for _, s := range seqs {
		n += len(s.IDs)
	}
	return n
}

func byLength(a, b bert.Sequence) int { return len(a.IDs) - len(b.IDs) }
