package tfidf_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/tfidf"
)

func Example() {
	var corpus tfidf.Corpus
	for _, text := range []string{
		"The malware steals passwords.",
		"The malware encrypts files.",
		"The malware deletes logs.",
		"The group sends phishing mail.",
	} {
		corpus.Add(tfidf.Terms(text))
	}
	a := corpus.Vector(tfidf.Terms("Malware that is stealing a password"))
	b := corpus.Vector(tfidf.Terms("Passwords and more passwords were in the logs"))
	fmt.Println(b.Top(1)[0].Term)
	fmt.Printf("%.2f\n", tfidf.Cosine(a, b))
	// Output:
	// password
	// 0.63
}

func TestTerms(t *testing.T) {
	got := tfidf.Terms("It didn't DOWNLOAD 3 encrypted files from the C2's café\xff.")
	if want := []string{"download", "encrypt", "file", "c2", "café"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVectorFollowsTheEquations(t *testing.T) {
	c := tfidf.Corpus{Documents: 10, Frequency: map[string]int{"rare": 1, "everywhere": 10}}
	got := c.Vector([]string{"rare", "unseen", "everywhere", "rare"})
	want := tfidf.Vector{{Term: "rare", Value: 0.5 * math.Log(5)}, {Term: "unseen", Value: 0.25 * math.Log(10)}}
	if !slices.EqualFunc(got, want, func(a, b tfidf.Weight) bool {
		return a.Term == b.Term && math.Abs(a.Value-b.Value) < 1e-12
	}) {
		t.Errorf("got %v, want %v", got, want)
	}
	if v := new(tfidf.Corpus).Vector([]string{"any"}); len(v) != 0 {
		t.Errorf("an empty corpus gives %v", v)
	}
}

func TestCosineEqualsTheDenseOne(t *testing.T) {
	vocabulary := []string{"a", "b", "c", "d", "e", "f"}
	document := rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var c tfidf.Corpus
		for _, terms := range rapid.SliceOfN(document, 1, 12).Draw(t, "corpus") {
			c.Add(terms)
		}
		a, b := document.Draw(t, "a"), document.Draw(t, "b")
		weight := func(terms []string, term string) (w float64) {
			for _, other := range terms {
				if other == term {
					w += c.IDF(term)
				}
			}
			return w
		}
		var ab, aa, bb, want float64
		for _, term := range vocabulary {
			x, y := weight(a, term), weight(b, term)
			ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
		}
		if ab > 0 {
			want = ab / math.Sqrt(aa*bb)
		}
		if got := tfidf.Cosine(c.Vector(a), c.Vector(b)); !(math.Abs(got-want) < 1e-12) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
