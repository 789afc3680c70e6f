package corpus

import "testing"

func TestAboutThePapersIndicators(t *testing.T) {
	const sample, paper = 1200, 84309
	values := map[string]bool{}
	for i := range sample {
		for _, in := range Report(i, false).Indicators {
			values[in.Value] = true
		}
	}
	if n := len(values) * PaperSize / sample; n < paper*98/100 || n > paper*102/100 {
		t.Errorf("%d indicators at the paper's size", n)
	}
}
