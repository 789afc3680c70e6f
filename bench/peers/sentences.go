package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	tokenizer := b.model.Tokenizer()
	start, end := tokenizer.Delimiters()
	for line := range strings.Lines(text) {
		ids := []int32{start}
		for _, token := range tokenizer.Tokenize(strings.TrimSpace(line)) {
			ids = append(ids, token.ID)
		}
		if len(ids) > 1 && len(seqs) < limit {
			seqs = append(seqs, bert.Sequence{IDs: append(ids[:min(len(ids), b.model.Config().MaxLength-1)], end)})
		}
	}
	if len(seqs) == 0 {
		return nil, "", fmt.Errorf("%s: no sentences", path)
	}
	return seqs, fmt.Sprintf("%d sentences of %s (%d tokens)", len(seqs), filepath.Base(path), countTokens(seqs)), nil
}

func countTokens(seqs []bert.Sequence) (n int) {
	for _, s := range seqs {
		n += len(s.IDs)
	}
	return n
}

func byLength(a, b bert.Sequence) int { return len(a.IDs) - len(b.IDs) }
