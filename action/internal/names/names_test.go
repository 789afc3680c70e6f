package names

import (
	"slices"
	"testing"
)

func TestFind(t *testing.T) {
	var x Index
	for id, name := range []string{"Screen Capture", "Proxy", "Data from Local System", "Proxy Execution", "Screen Capture"} {
		x.Add(name, id)
	}
	for sentence, want := range map[string][]Match{
		"CollectionScreen CaptureIt runs": {{0, 2, true, 0.5}, {4, 2, true, 0.5}},
		"data from the local systems":     {{2, 3, false, 1}},
		"Proxy Execution, or proxies":     {{3, 2, true, 1}, {1, 1, false, 1}},
		"capture the screen":              nil,
	} {
		if got := x.Find(sentence); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", sentence, got, want)
		}
	}
}
