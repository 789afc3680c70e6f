package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

type encoderPeer struct {
	key, name string
	precision bert.Precision
	graph     string // the kind that it runs; none for the encoder's own folder
}

var encoderPeers = []encoderPeer{
	{"onnxruntime", "ONNX Runtime", bert.Float32, "f32"},
	{"onnxruntime", "ONNX Runtime", bert.Int8, "int8"},
	{"pytorch", "PyTorch", bert.Float32, ""},
	{"openvino", "OpenVINO", bert.Float32, "plain"},
	{"hugot", "hugot", bert.Float32, "plain"},
}

// compareEncoders times the forward pass. The sentences are sorted by length,
// which spares the peers most of their padding.
func (b *bench) compareEncoders(ctx context.Context) error {
	for _, key := range b.peers {
		if !slices.ContainsFunc(encoderPeers, func(p encoderPeer) bool { return p.key == key }) {
			return fmt.Errorf("unknown peer %q", key)
		}
	}
	seqs, about, err := b.sequences(ctx, b.limit)
	if err != nil {
		return err
	}
	slices.SortStableFunc(seqs, byLength)

	var contenders []*contender
	var precisions []bert.Precision
	ours := map[bert.Precision]*contender{}
	for _, precision := range []bert.Precision{bert.Float32, bert.Int8} {
		if ours[precision], err = b.ourEncoder(ctx, precision, seqs); err != nil {
			return err
		}
		contenders, precisions = append(contenders, ours[precision]), append(precisions, precision)
	}
	var absent string
	for _, peer := range encoderPeers {
		if !slices.Contains(b.peers, peer.key) {
			continue
		}
		c := &contender{name: peer.name}
		w, err := b.startPeer(ctx, peer, seqs)
		if err == nil {
			defer w.stop()
			c.run = w.run
			err = c.warmUp(b.batches...)
		}
		if err != nil {
			absent += fmt.Sprintf("\n%s (%s) did not run: %v\n", peer.name, peer.precision, err)
			continue
		}
		contenders, precisions = append(contenders, c), append(precisions, peer.precision)
	}
	if err := race(contenders, b.runs); err != nil {
		return err
	}

	fmt.Printf("\nThe forward pass over %s. The cosine is that of one sentence's vector to ctimill's in f32.\n\n", about)
	fmt.Println("| | precision | batch | tokens/s | spread | ctimill's speed ÷ its | cosine |\n|---|---|--:|--:|--:|--:|--:|")
	for i, c := range contenders {
		fmt.Printf("| %s | %s | %d | %.0f | %s | %.2f | %.4f |\n", c.title(), precisions[i], min(c.batch, len(seqs)),
			float64(countTokens(seqs))/c.median(), c.spread(), c.median()/ours[precisions[i]].median(),
			cosine(c.last.Vector, ours[bert.Float32].last.Vector))
	}
	fmt.Print(absent)
	return nil
}

func (b *bench) ourEncoder(ctx context.Context, precision bert.Precision, seqs []bert.Sequence) (*contender, error) {
	model, err := b.model.With(bert.Options{Precision: precision})
	if err != nil {
		return nil, err
	}
	states := tensor.New(countTokens(seqs), model.Config().Hidden)
	c := &contender{name: "ctimill", run: timed(func(int) ([]float32, error) {
		err := model.EncodeInto(ctx, states, seqs)
		mean := make([]float32, states.Cols)
		for row := range seqs[0].IDs {
			for col, v := range states.Row(row) {
				mean[col] += v / float32(len(seqs[0].IDs))
			}
		}
		return mean, err
	})}
	return c, c.warmUp(len(seqs))
}

func (b *bench) startPeer(ctx context.Context, peer encoderPeer, seqs []bert.Sequence) (w *worker, err error) {
	model := b.encoder.Dir
	if peer.graph != "" {
		if model, err = b.graph(ctx, peer.graph); err != nil {
			return nil, err
		}
	}
	if peer.key != "hugot" {
		return startWorker(b.script(ctx, "encode.py", peer.key), b.newJob(model, seqs))
	}
	for _, name := range []string{"config.json", "tokenizer.json"} { // hugot wants them beside the graph
		data, err := os.ReadFile(filepath.Join(b.encoder.Dir, name))
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(b.scratch, name), data, 0o666); err != nil {
			return nil, err
		}
	}
	program, err := b.build(ctx, "bench/peers/hugot")
	if err != nil {
		return nil, err
	}
	return startWorker(b.command(ctx, program), b.newJob(model, seqs))
}

func cosine(a, b []float32) float32 {
	x, y := blas32.Vector{N: len(a), Inc: 1, Data: a}, blas32.Vector{N: len(b), Inc: 1, Data: b}
	return blas32.Dot(x, y) / blas32.Nrm2(x) / blas32.Nrm2(y)
}
