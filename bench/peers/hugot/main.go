// Command hugot runs the forward pass in hugot's pure-Go backend. It is a worker
// of ../worker.go, in a module of its own to keep hugot out of ctimill's go.mod.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/knights-analytics/hugot"
	"github.com/knights-analytics/hugot/backends"
)

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var job struct{ Model string }
	check(in.Decode(&job))
	session, err := hugot.NewGoSession()
	check(err)
	pipeline, err := hugot.NewPipeline(session, hugot.FeatureExtractionConfig{
		Name: "encoder", ModelPath: filepath.Dir(job.Model), OnnxFilename: filepath.Base(job.Model),
	})
	check(err)
	for in.More() {
		var request struct {
			Sequences [][]uint32
			Batch     int
			Vectors   bool
		}
		check(in.Decode(&request))
		var vectors [][]float32
		start := time.Now()
		for group := range slices.Chunk(request.Sequences, request.Batch) {
			batch := newBatch(group)
			check(backends.CreateInputTensors(batch, pipeline.Model, pipeline.Runtime))
			check(pipeline.Forward(batch))
			if request.Vectors {
				pooled, err := pipeline.Postprocess(batch)
				check(err)
				vectors = append(vectors, pooled.Embeddings...)
			}
			check(batch.Destroy())
		}
		check(out.Encode(map[string]any{"Version": version(), "Seconds": time.Since(start).Seconds(), "Vectors": vectors}))
	}
}

func newBatch(sequences [][]uint32) *backends.PipelineBatch {
	batch := backends.NewBatch(len(sequences))
	for _, ids := range sequences {
		batch.Input = append(batch.Input, backends.TokenizedInput{
			TokenIDs: ids, AttentionMask: slices.Repeat([]uint32{1}, len(ids)), MaxAttentionIndex: len(ids) - 1,
		})
		batch.MaxSequenceLength = max(batch.MaxSequenceLength, len(ids))
	}
	return batch
}

func version() string {
	info, _ := debug.ReadBuildInfo()
	i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "github.com/knights-analytics/hugot" })
	return info.Deps[i].Version[1:]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
