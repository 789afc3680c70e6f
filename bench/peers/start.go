package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// compareStarts times whole processes, after a run that fills their caches.
func (b *bench) compareStarts(ctx context.Context) error {
	program, err := b.build(ctx, "cmd/ctimill")
	if err != nil {
		return err
	}
	sentences, err := b.reportSentences(ctx)
	if err != nil {
		return err
	}
	// The row says how the techniques were found, lest a run without the encoder pass for one with it.
	output, err := b.command(ctx, program, "analyze", "--format", "json", "--encoder", b.encoder.Dir, b.report).Output()
	var report struct {
		Provenance struct{ Method, Precision string }
	}
	if err != nil || json.Unmarshal(output, &report) != nil {
		return fmt.Errorf("ctimill analyze gave no report on %s", b.report)
	}
	name := strings.TrimSpace("ctimill analyze, " + report.Provenance.Method + " " + report.Provenance.Precision)
	contenders := []*contender{{name: name, run: timed(func(request) ([][]float32, error) {
		return nil, finish(b.command(ctx, program, "analyze", "--encoder", b.encoder.Dir, b.report))
	})}}
	for _, peer := range encoderPeers[:2] {
		graph, err := b.converted(ctx, peer.file)
		if err != nil {
			return err
		}
		contenders = append(contenders, &contender{name: "Python and " + peer.name + ", " + peer.precision, run: timed(func(request) ([][]float32, error) {
			cmd := b.script(ctx, "start.py", graph, filepath.Join(b.encoder.Dir, "tokenizer.json"), strconv.Itoa(b.threads))
			cmd.Stdin = strings.NewReader(sentences)
			return nil, finish(cmd)
		})})
	}
	for _, c := range contenders {
		if err := c.warmUp(nil, 1); err != nil {
			return err
		}
	}
	if err := race(contenders, b.runs); err != nil {
		return err
	}
	fmt.Printf("\nA cold process on %s. Python only embeds its %d sentences.\n\n", filepath.Base(b.report), strings.Count(sentences, "\n"))
	fmt.Println("| | ms | spread | ctimill's time ÷ its |\n|---|--:|--:|--:|")
	for _, c := range contenders {
		fmt.Printf("| %s | %.0f | %s | %.2f |\n", c.name, 1000*c.median(), c.spread(), contenders[0].median()/c.median())
	}
	return nil
}
