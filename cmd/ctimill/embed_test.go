package main

import (
	"encoding/json"
	"fmt"
	"io"
	"testing"

	"github.com/ctimill/ctimill/bert"
)

func TestEmbedAnswersEachLineBeforeTheNextIsWritten(t *testing.T) {
	model, err := bert.Load("../../bert/testdata/tiny/bert", bert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	input, ask := io.Pipe()
	answers, output := io.Pipe()
	go func() { output.CloseWithError(embedLines(t.Context(), model, input, output)) }()
	vectors := json.NewDecoder(answers)
	for _, line := range []string{"It sleeps.", "", "The loader drops a file."} {
		fmt.Fprintln(ask, line)
		var vector []float32
		if err := vectors.Decode(&vector); err != nil || len(vector) != model.Config().Hidden {
			t.Fatalf("%q: got %v, %v", line, vector, err)
		}
	}
	ask.Close()
	if rest, err := io.ReadAll(answers); err != nil || len(rest) > 0 {
		t.Errorf("at the end came %q, %v", rest, err)
	}
}
