package article

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/document"
)

func TestExtract(t *testing.T) {
	d := document.FromText("It encrypts the registry, and encrypted zzqx too: 192.0.2.1, 192[.]0[.]2[.]1, c2.example.com, hxxp://a.example.net/x, " +
		"CVE-2031-1234 and 0123456789abcdef0123456789abcdef in 2031.")
	d.Title = "Loader"
	want := Features{
		IPs: 1, Domains: 1, URLs: 1, Hashes: 1, CVEs: 1, Words: 17, Dictionary: 10.0 / 17, Actions: 2.0 / 17, Targets: 2.0 / 17,
		Terms: []Term{{"loader", 1, 0}, {"encrypt", 2, 2}, {"registri", 1, 4}, {"zzqx", 1, 7}},
	}
	if got := Extract(d); !reflect.DeepEqual(got, want) {
		t.Errorf(" got %+v\nwant %+v", got, want)
	}
}

// madeUp returns articles of three sites. The classes differ in their words,
// their candidates and their length, and each site has a word of its own.
func madeUp(n int, seed uint64) []Example {
	random := rand.New(rand.NewPCG(seed, 0))
	examples := make([]Example, n)
	for i := range examples {
		threat, site := i%2 == 0, []string{"alder", "birch", "cedar"}[i%3]
		words, length := strings.Fields("webinar award partner hiring customers pricing today team network"), 6
		if threat {
			words, length = strings.Fields("payload dropper encrypts beacon registry injects today team network"), 12
		}
		text := site
		for range length + random.IntN(4) {
			text += " " + words[random.IntN(len(words))]
		}
		if threat {
			text += fmt.Sprintf(" 192.0.2.%d", i%200)
		}
		examples[i] = Example{Extract(document.FromText(text)), threat, site}
	}
	return examples
}

func TestEveryCombinationLearnsAndSurvivesSaving(t *testing.T) {
	for combination := range combinations {
		for _, paper := range []bool{false, true} {
			trained, err := Train(t.Context(), madeUp(60, 1), Config{Combination: combination, Paper: paper})
			if err != nil {
				t.Fatal(err)
			}
			var file bytes.Buffer
			if err := trained.Save(&file); err != nil {
				t.Fatal(err)
			}
			loaded, err := LoadClassifier(file.Bytes())
			if err != nil || loaded.ID() != trained.ID() {
				t.Fatal("not the same classifier:", err)
			}
			var tally Tally
			for _, example := range madeUp(40, 2) {
				verdict := loaded.Judge(example.Features)
				tally.Add(verdict, example.Threat)
				if math.Abs(verdict.Score-trained.Judge(example.Features).Score) > 1e-4 {
					t.Fatalf("%s: the score changed on saving", combination)
				}
			}
			if empty := loaded.Judge(Features{}); tally.Accuracy() < 0.95 || math.IsNaN(empty.Score) {
				t.Errorf("%s, paper %v: %+v; an empty article gets %v", combination, paper, tally, empty)
			}
		}
	}
}

func TestAFoldNeverSeesItsOwnArticles(t *testing.T) {
	examples := madeUp(60, 1)
	folds, err := SiteFolds(examples)
	if err != nil {
		t.Fatal(err)
	}
	var order []string
	e, err := CrossValidate(t.Context(), examples, folds, Config{}, func(f Fold, c *Classifier) error {
		order = append(order, examples[f[0]].Site)
		for _, site := range []string{"alder", "birch", "cedar"} {
			if known := slices.Contains(c.encoding.Topics, site); known == (site == examples[f[0]].Site) || c.encoding.Articles != 40 {
				t.Errorf("without %s: %d articles and the words %q", examples[f[0]].Site, c.encoding.Articles, c.encoding.Topics)
			}
		}
		return nil
	})
	if err != nil || e.Total() != 60 || !slices.Equal(order, []string{"alder", "birch", "cedar"}) {
		t.Errorf("%+v, %v, %q", e, err, order)
	}
	stop := errors.New("stop")
	if _, err := CrossValidate(t.Context(), examples, folds, Config{}, func(Fold, *Classifier) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func TestRandomFoldsAreEvenAndWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		examples := make([]Example, rapid.IntRange(2, 50).Draw(t, "n"))
		threats := rapid.IntRange(0, len(examples)).Draw(t, "threats")
		for i := range threats {
			examples[i].Threat = true
		}
		k := rapid.IntRange(2, len(examples)).Draw(t, "k")
		folds, err := RandomFolds(examples, k, 2, rapid.Uint64().Draw(t, "seed"))
		if err != nil || len(folds) != 2*k {
			t.Fatal(folds, err)
		}
		for round := range slices.Chunk(folds, k) {
			all := slices.Sorted(slices.Values(slices.Concat(round...)))
			if len(all) != len(examples) || len(slices.Compact(all)) != len(examples) {
				t.Fatalf("not a partition: %v", round)
			}
			for _, fold := range round {
				if n, _ := slices.BinarySearch(fold, threats); n < threats/k || n > threats/k+1 || len(fold) < len(examples)/k {
					t.Fatalf("uneven: %v", round)
				}
			}
		}
	})
}

func TestTally(t *testing.T) {
	var tally Tally
	for _, c := range []struct {
		score  float64
		threat bool
	}{{1, true}, {1, true}, {1, true}, {1, false}, {0.25, true}, {0.25, true}, {0, false}, {0, false}} {
		tally.Add(Verdict{c.score > 0.5, c.score}, c.threat)
	}
	if tally.Accuracy() != 0.625 || tally.Precision() != 0.75 || tally.Recall() != 0.6 || math.Abs(tally.Loss-20-math.Log(16)) > 1e-9 {
		t.Errorf("%+v", tally)
	}
}

// The kept file was trained on madeUp(60, 1).
func TestVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	c, err := LoadClassifier(data)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Classify(document.FromText("birch team payload webinar today, at 192.0.2.1")); math.Abs(got.Score-0.6442) > 1e-4 {
		t.Errorf("got %v", got)
	}
	for want, edit := range map[string][2]string{
		"version 2":             {`article.version":"1"`, `article.version":"2"`},
		"no article classifier": {"article.version", "another.version"},
		"do not fit":            {`\"A\"`, `\"B\"`},
		"damaged":               {`\"mean\":[`, `\"mean\":{`},
	} {
		if _, err := LoadClassifier(bytes.Replace(data, []byte(edit[0]), []byte(edit[1]), 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
