package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

type encoderPeer struct {
	key, name, precision string
	file                 string // that convert.py makes for it; none for the encoder's own folder
	streams              bool   // it runs a batch on each thread, side by side
}

// Left alone, OpenVINO computes in bfloat16 where the processor can.
var encoderPeers = []encoderPeer{
	{"onnxruntime", "ONNX Runtime", "f32", "fused.onnx", false},
	{"onnxruntime", "ONNX Runtime", "int8", "fused-int8.onnx", false},
	{"onnxruntime", "ONNX Runtime with streams", "f32", "fused.onnx", true},
	{"onnxruntime", "ONNX Runtime with streams", "int8", "fused-int8.onnx", true},
	{"openvino", "OpenVINO", "default", "plain.onnx", false},
	{"openvino", "OpenVINO with streams", "default", "plain.onnx", true},
	{"openvino", "OpenVINO", "int8", "nncf-int8.xml", false},
	{"openvino", "OpenVINO with streams", "int8", "nncf-int8.xml", true},
	{"pytorch", "PyTorch", "f32", "", false},
	{"pytorch", "PyTorch", "bf16", "", false},
	{"llama.cpp", "llama.cpp", "bf16", "bf16.gguf", false},
	{"llama.cpp", "llama.cpp", "q8_0", "q8_0.gguf", false},
	{"hugot", "hugot", "f32", "plain.onnx", false},
}

var ourPrecisions = append(floatPrecisions(), bert.Int8)

// floatPrecisions leaves bfloat16 out where the processor lacks it. There ours stands
// for float32, and the peers emulate it, more slowly than they run float32.
func floatPrecisions() []bert.Precision {
	if tensor.FastBFloat16() {
		return []bert.Precision{bert.Float32, bert.BFloat16}
	}
	return []bert.Precision{bert.Float32}
}

// compareEncoders times the forward pass on each workload.
func (b *bench) compareEncoders(ctx context.Context) error {
	for _, key := range b.peers {
		if !slices.ContainsFunc(encoderPeers, func(p encoderPeer) bool { return p.key == key }) {
			return fmt.Errorf("unknown peer %q", key)
		}
	}
	workloads, err := b.workloads(ctx)
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, precision := range ourPrecisions {
		model, err := b.model.With(bert.Options{Precision: precision})
		if err != nil {
			return err
		}
		contenders = append(contenders, &contender{name: "ctimill", precision: string(model.Precision()), run: ourEncoder(ctx, model)})
	}
	for _, peer := range encoderPeers {
		emulated := peer.precision == string(bert.BFloat16) && !tensor.FastBFloat16()
		if emulated || !slices.Contains(b.peers, peer.key) {
			continue
		}
		w, err := b.startPeer(ctx, peer)
		if err == nil {
			defer w.stop()
			_, err = w.run(newRequest(workloads[0].seqs[:1], 1))
		}
		if err != nil {
			fmt.Printf("\n%s (%s) did not run: %v\n", peer.name, peer.precision, err)
			continue
		}
		contenders = append(contenders, &contender{name: peer.name, precision: peer.precision, streams: peer.streams, run: w.run})
	}
	for _, load := range workloads {
		if err := b.raceEncoders(contenders, load); err != nil {
			return err
		}
	}
	return nil
}

// raceEncoders prints one table. The first contenders are ours.
func (b *bench) raceEncoders(contenders []*contender, load workload) error {
	if load.latency {
		contenders = slices.DeleteFunc(slices.Clone(contenders), func(c *contender) bool { return c.streams })
	}
	for i, c := range contenders {
		batches := load.batches
		if i < len(ourPrecisions) && !load.latency {
			batches = []int{len(load.seqs)} // we have no padding to fear
		}
		if err := c.warmUp(load.seqs, batches...); err != nil {
			return err
		}
	}
	if err := race(contenders, b.runs); err != nil {
		return err
	}
	fmt.Printf("\nThe forward pass over %s. The cosine is the worst of a sequence's mean state to ctimill's in f32.\n\n", load.about)
	fmt.Print("| | precision | batch | tokens/s | ms a sequence | spread |")
	for _, precision := range ourPrecisions {
		fmt.Printf(" our %s ÷ it |", precision)
	}
	fmt.Printf(" cosine |\n|---|---|%s\n", strings.Repeat("--:|", 5+len(ourPrecisions)))
	for _, c := range contenders {
		fmt.Printf("| %s | %s | %d | %.0f | %.2f | %s |", c.title(), c.precision, min(c.request.Batch, len(load.seqs)),
			float64(countTokens(load.seqs))/c.median(), 1000*c.median()/float64(len(load.seqs)), c.spread())
		for _, ours := range contenders[:len(ourPrecisions)] {
			fmt.Printf(" %.2f |", c.median()/ours.median())
		}
		fmt.Printf(" %.5f |\n", worstCosine(c.vectors, contenders[0].vectors))
	}
	return nil
}

func ourEncoder(ctx context.Context, model *bert.Model) func(request) (result, error) {
	var states tensor.Matrix
	return timed(func(r request) (vectors [][]float32, err error) {
		for batch := range slices.Chunk(r.seqs, r.Batch) {
			states.Resize(countTokens(batch), model.Config().Hidden)
			if err := model.EncodeInto(ctx, states, batch); err != nil {
				return nil, err
			}
			for i, row := 0, 0; r.Vectors && i < len(batch); i, row = i+1, row+len(batch[i].IDs) {
				vectors = append(vectors, bert.MeanPooling.Pool(states.Slice(row, row+len(batch[i].IDs))))
			}
		}
		return vectors, nil
	})
}

func (b *bench) startPeer(ctx context.Context, peer encoderPeer) (w *worker, err error) {
	j := job{Model: b.encoder.Dir, Threads: b.threads, Precision: peer.precision, Streams: peer.streams}
	if peer.file != "" {
		if j.Model, err = b.converted(ctx, peer.file); err != nil {
			return nil, err
		}
	}
	if peer.key != "hugot" {
		return startWorker(b.script(ctx, "encode.py", peer.key), j)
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
	return startWorker(b.command(ctx, program), j)
}

func worstCosine(got, want [][]float32) float32 {
	worst := float32(1)
	for i := range want {
		x, y := blas32.Vector{N: len(got[i]), Inc: 1, Data: got[i]}, blas32.Vector{N: len(want[i]), Inc: 1, Data: want[i]}
		worst = min(worst, blas32.Dot(x, y)/blas32.Nrm2(x)/blas32.Nrm2(y))
	}
	return worst
}
