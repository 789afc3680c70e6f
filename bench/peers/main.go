// Command peers times ctimill beside other software, on the same sentences and
// threads, and prints the medians of alternating runs as Markdown tables.
//
//	go run ./bench/peers [flags] [encode] [start] [train]
//
// "encode" is the forward pass beside ONNX Runtime, OpenVINO, PyTorch, llama.cpp and
// hugot: on many sentences, on one, and on sequences of 512 tokens.
// "start" is "ctimill analyze" from a cold process, beside a Python program that
// only embeds the report's sentences. "train" is the training step beside
// PyTorch's. With none named, it runs all three.
//
// It needs a Python with the packages of bench/peers/requirements.txt, and
// llama-server on the path. A peer that cannot run is left out, with the reason.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights/hub"
)

// bench is what all comparisons share.
type bench struct {
	python, sentences, report string
	peers                     []string
	batches                   []int
	threads, runs, limit      int

	root, scratch string // the checkout, and a folder for converted files and programs
	encoder       hub.Model
	model         *bert.Model
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("peers: ", err)
	}
}

func run() error {
	var b bench
	encoder := flag.String("encoder", hub.Default, "folder or hub id of a BERT encoder")
	peers := flag.String("peers", "onnxruntime,openvino,pytorch,llama.cpp", "the peers of encode; there is also hugot")
	batches := flag.String("batches", "4,16,32", "batch sizes, of which each peer of encode gets its fastest")
	flag.StringVar(&b.python, "python", cmp.Or(os.Getenv("CTIMILL_PYTHON"), "python3"), "the interpreter")
	flag.StringVar(&b.sentences, "sentences", "", "a file with a sentence a line (default $CTIMILL_DATA/labelled/speed-sentences.txt, or else the report's sentences)")
	flag.StringVar(&b.report, "report", "", "the report for start (default examples/report.md)")
	flag.StringVar(&b.scratch, "keep", "", "a `folder` that keeps the converted files of this encoder for the next run")
	flag.IntVar(&b.limit, "n", 1000, "the most sentences to use")
	flag.IntVar(&b.threads, "threads", runtime.GOMAXPROCS(0), "threads")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each")
	flag.Parse()

	b.peers = strings.Split(*peers, ",")
	for field := range strings.SplitSeq(*batches, ",") {
		size, _ := strconv.Atoi(field)
		b.batches = append(b.batches, size)
	}
	if min(b.limit, b.threads, b.runs, slices.Min(b.batches)) < 1 {
		return errors.New("-n, -threads, -runs and -batches take positive numbers")
	}
	comparisons := map[string]func(context.Context) error{"encode": b.compareEncoders, "start": b.compareStarts, "train": b.compareTraining}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"encode", "start", "train"}
	}
	for _, name := range names {
		if comparisons[name] == nil {
			return fmt.Errorf("unknown comparison %q: use encode, start or train, after the flags", name)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ctimill/ctimill").Output()
	if err != nil {
		return fmt.Errorf("run it in ctimill's checkout: %w", err)
	}
	b.root = strings.TrimSpace(string(root))
	b.report = cmp.Or(b.report, filepath.Join(b.root, "examples", "report.md"))
	if b.encoder, err = hub.Find(ctx, *encoder, hub.Options{Download: true}); err != nil {
		return err
	}
	if b.model, err = bert.Load(b.encoder.Dir, bert.Options{}); err != nil {
		return err
	}
	defer b.model.Close()
	if b.scratch == "" {
		if b.scratch, err = os.MkdirTemp("", "ctimill-peers-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.scratch)
	} else if err := os.MkdirAll(b.scratch, 0o777); err != nil {
		return err
	}

	runtime.GOMAXPROCS(b.threads)
	fmt.Printf("%s, %d threads, %s kernels, medians of %d alternating runs.\n", b.encoder.Name, b.threads, tensor.Kernels(), b.runs)
	for _, name := range names {
		if err := comparisons[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
