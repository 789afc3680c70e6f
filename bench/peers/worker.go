package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/bert"
)

// A worker is a peer's process. It reads a job as a line of JSON, and then answers
// each request with a result. It times itself, so loading and the exchange do not count.
type worker struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	stderr bytes.Buffer
}

type job struct {
	Model     string // a converted file or an encoder's folder
	Threads   int
	Precision string
	Streams   bool
	Rank      int
	Dropout   float32
}

// A request is for one run through the work.
type request struct {
	Sequences [][]int32
	Batch     int
	Vectors   bool // the result is to have them, and its time does not count

	seqs []bert.Sequence
}

func newRequest(seqs []bert.Sequence, batch int) request {
	r := request{Batch: batch, seqs: seqs}
	for _, s := range seqs {
		r.Sequences = append(r.Sequences, s.IDs)
	}
	return r
}

func startWorker(cmd *exec.Cmd, j job) (*worker, error) {
	w := &worker{cmd: cmd}
	cmd.Stderr = &w.stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.out = json.NewDecoder(out)
	if w.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(w.in).Encode(j); err != nil {
		return nil, w.fail(err)
	}
	return w, nil
}

func (w *worker) run(work request) (r result, err error) {
	if err = json.NewEncoder(w.in).Encode(work); err == nil {
		err = w.out.Decode(&r)
	}
	if err != nil {
		return r, w.fail(err)
	}
	return r, nil
}

func (w *worker) fail(err error) error {
	w.stop()
	return withLastLine(err, w.stderr.String())
}

func (w *worker) stop() {
	w.in.Close()
	_ = w.cmd.Wait() // a failure that matters has shown in run
}

// withLastLine puts a program's own last words in place of err.
func withLastLine(err error, output string) error {
	if output = strings.TrimSpace(output); output == "" {
		return err
	}
	return fmt.Errorf("%s", output[strings.LastIndexByte(output, '\n')+1:])
}

// command returns a program that keeps to the threads and off the network.
func (b *bench) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_PROGRESS_BARS=1", "ORT_DISABLE_TELEMETRY=1", "CGO_ENABLED=0")
	for _, name := range []string{"GOMAXPROCS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"} {
		cmd.Env = append(cmd.Env, fmt.Sprint(name, "=", b.threads))
	}
	return cmd
}

func (b *bench) script(ctx context.Context, name string, args ...string) *exec.Cmd {
	return b.command(ctx, b.python, append([]string{filepath.Join(b.root, "bench", "peers", "python", name)}, args...)...)
}

func finish(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return withLastLine(err, stderr.String())
	}
	return nil
}

// converted returns the encoder as one of the files of convert.py.
func (b *bench) converted(ctx context.Context, name string) (string, error) {
	const calibration = 128 // sentences
	path := filepath.Join(b.scratch, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	seqs, _, err := b.sequences(ctx, calibration)
	if err != nil {
		return "", err
	}
	ids, err := json.Marshal(newRequest(seqs, 1).Sequences)
	if err != nil {
		return "", err
	}
	cmd := b.script(ctx, "convert.py", b.encoder.Dir, path)
	cmd.Stdin = bytes.NewReader(ids)
	return path, finish(cmd)
}

// build compiles the Go program in a folder of the checkout.
func (b *bench) build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(b.scratch, filepath.Base(dir)+".exe")
	return program, finish(b.command(ctx, "go", "build", "-C", filepath.Join(b.root, dir), "-o", program))
}
