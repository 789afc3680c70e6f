package lexical

import (
	"slices"
	"testing"
)

func toyModel(tb testing.TB) *Model {
	tb.Helper()
	var texts [][]uint32
	for range 10 {
		for _, text := range []string{"it deletes the logs", "it captures the screen", "it rains"} {
			texts = append(texts, Features(text))
		}
	}
	m, err := Train(tb.Context(), texts, 2, func(text, class int) float32 {
		if text%3 == class {
			return 4
		}
		return -1
	})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestMargins(t *testing.T) {
	m := toyModel(t)
	for text, want := range map[string][]bool{"Deleted a log": {true, false}, "CaptureScreen": {false, true}, "unseen words": {false, false}} {
		margins := m.Margins(Features(text))
		if !slices.Equal([]bool{margins[0] > 0, margins[1] > 0}, want) {
			t.Errorf("%q: %v", text, margins)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(toyModel(f).Bytes())
	features := Features("it deletes the logs and captures the screen")
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := Parse(data); err == nil && len(m.Margins(features)) != m.Classes() {
			t.Error("a margin is missing")
		}
	})
}

func TestScanFindsAPhraseInALongSentence(t *testing.T) {
	margins, peaks := toyModel(t).Scan("it captures the screen while it rains on and on and on all day, and then it deletes the logs")
	for class := range 2 {
		if peaks[class] <= max(0, margins[class]) {
			t.Errorf("class %d: peak %v, margin %v", class, peaks[class], margins[class])
		}
	}
}
