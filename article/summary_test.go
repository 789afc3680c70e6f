package article

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/document"
)

const (
	finding = "In March we found a new backdoor, Marlinspike, that a phishing campaign delivers to shipping companies in northern Europe."
	report  = `Copyright © 2031 Example Labs, which found the Marlinspike backdoor and its phishing campaign against shipping companies.

Executive summary

` + finding + `

This is shown in Figure 2 below, with the Marlinspike backdoor, the phishing campaign and the shipping companies that it hit.

The phishing mails carry an invoice that installs the Marlinspike backdoor as a service and steals cargo manifests from the companies.

Our office moved to the third floor in the same week, and the coffee machine has not been seen by anybody since that day.

` + finding + `

if (key[i] == 0x41) { out[i] = key[i] ^ blob[i]; } else { out[i] = blob[i]; } // Marlinspike backdoor.

zzqx.example.com zzqx.example.net zzqx.example.org hxxp://zzqx[.]example[.]com/zzqx/zzqx`
)

func TestSummaryTakesFindingsOnly(t *testing.T) {
	d := document.FromText(report)
	quote := func(n int) (texts []string) {
		for _, s := range Summary(d, n) {
			texts = append(texts, d.Passage(s).Text)
		}
		return texts
	}
	if got := quote(2); len(got) != 2 || got[0] != finding || !strings.HasPrefix(got[1], "The phishing mails") {
		t.Errorf("got %q", got)
	}
	if all := strings.Join(quote(100), " "); strings.Count(all, finding) != 1 || containsAny(all, []string{"©", "0x41", "zzqx"}) {
		t.Errorf("a repeat, a notice, code or a list is in %q", all)
	}
}

func TestSummaryLeavesOutThanksAndAdvertising(t *testing.T) {
	d := document.FromText("Special thanks for their help with the backdoor go to our friends abroad.\n\n" + finding +
		"\n\n" + strings.Repeat("0x41 0x42\n", 30) + "\nThanks to the reader who sent us the backdoor and its loader.\n\nAbout Qelvarn\n\nQelvarn shields companies from every backdoor in the world.\n")
	if got := Summary(d, 5); len(got) != 1 || d.Passage(got[0]).Text != finding {
		t.Errorf("got %v in %q", got, d.Text)
	}
}

func TestTopicsLeaveOutAddresses(t *testing.T) {
	got := Topics(document.FromText(report), 10)
	if got[0] != "marlinspike" || !slices.Contains(got, "backdoor") || !slices.Contains(got, "phishing") || slices.Contains(got, "zzqx") {
		t.Errorf("got %q", got)
	}
}

func TestTextRankSolvesTheFullGraph(t *testing.T) {
	candidates, terms := summaryCandidates(document.FromText(report))
	n := len(candidates)
	system, restart := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for j, from := range candidates {
		dense, edges := make([]float64, terms), make([]float64, n)
		from.vector.addTo(dense, 1)
		for i, to := range candidates {
			if i != j {
				edges[i] = to.vector.dot(dense)
			}
		}
		floats.Scale(-0.7/max(floats.Sum(edges), 1e-6), edges)
		edges[j] = 1
		system.SetCol(j, edges)
		restart.SetVec(j, 0.3*from.restart)
	}
	var want mat.VecDense
	if err := want.SolveVec(system, restart); err != nil {
		t.Fatal(err)
	}
	if got := textRank(candidates, terms); !floats.EqualApprox(got, want.RawVector().Data, 1e-3) {
		t.Errorf("got %v, want %v", got, want.RawVector().Data)
	}
}

func TestSummaryAndTopicsOfAnyText(t *testing.T) {
	pieces := append(strings.SplitAfter(report, " "), ". The ", ".\n\n", "。", "\xff", "É")
	rapid.Check(t, func(t *rapid.T) {
		d := document.FromText(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 400).Draw(t, "pieces"), ""))
		n := rapid.IntRange(-1, 6).Draw(t, "n")
		spans, topics := Summary(d, n), Topics(d, n)
		if len(spans) > max(n, 0) || len(topics) > max(n, 0) {
			t.Fatalf("asked for %d: %v, %q", n, spans, topics)
		}
		if !slices.Equal(spans, Summary(d, n)) || !slices.Equal(topics, Topics(d, n)) {
			t.Fatal("a second call differs")
		}
		for i, s := range spans {
			if s.End > len(d.Text) || i > 0 && s.Start < spans[i-1].End {
				t.Fatalf("spans out of order: %v", spans)
			}
		}
	})
}
