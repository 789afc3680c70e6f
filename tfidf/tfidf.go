// Package tfidf weighs the terms of a text by how well they tell it from the
// other texts of a corpus.
//
// [Terms] turns English text into terms, a [Corpus] counts the documents that
// hold each term, and [Corpus.Vector] gives a text's weights:
//
//	tf(t)  = occurrences of t / number of terms
//	idf(t) = max(0, ln(documents / (1 + documents with t)))
//	w(t)   = tf(t) × idf(t)
//
// These are equations 5 to 7 of the K-CTIAA paper, with the IDF floored at 0.
package tfidf

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Corpus holds document frequencies. The zero value is an empty corpus. It
// is safe for concurrent use once nothing more is added.
type Corpus struct {
	Documents int            `json:"documents"`
	Frequency map[string]int `json:"frequency"` // the number of documents that hold each term
}

// Add counts one document, given its terms.
func (c *Corpus) Add(terms []string) {
	if c.Frequency == nil {
		c.Frequency = make(map[string]int)
	}
	c.Documents++
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms))) {
		c.Frequency[term]++
	}
}

// IDF returns the inverse document frequency of a term. It is greatest for a
// term that the corpus lacks, and 0 for one that all its documents hold, or all
// but one.
func (c *Corpus) IDF(term string) float64 {
	return IDF(c.Documents, c.Frequency[term])
}

// Vector returns the TF-IDF weights of a text, given its terms.
func (c *Corpus) Vector(terms []string) Vector { return Weigh(terms, c.IDF) }

// IDF returns the inverse document frequency of a term that occurs in holding
// of the given number of documents.
func IDF(documents, holding int) float64 {
	return max(0, math.Log(float64(documents)/float64(1+holding)))
}

// Weigh is [Corpus.Vector] for inverse document frequencies kept elsewhere.
func Weigh(terms []string, idf func(term string) float64) Vector {
	sorted := slices.Clone(terms)
	slices.Sort(sorted)
	v := make(Vector, 0, len(sorted))
	for i, j := 0, 0; i < len(sorted); i = j {
		for j < len(sorted) && sorted[j] == sorted[i] {
			j++
		}
		if w := float64(j-i) / float64(len(sorted)) * idf(sorted[i]); w > 0 {
			v = append(v, Weight{sorted[i], w})
		}
	}
	return v
}

// A Weight is a term with its weight in one text.
type Weight struct {
	Term  string  `json:"term"`
	Value float64 `json:"value"`
}

// A Vector holds the weights that are not 0, sorted by term.
type Vector []Weight

// Norm returns the Euclidean length of v.
func (v Vector) Norm() float64 {
	var sum float64
	for _, w := range v {
		sum += w.Value * w.Value
	}
	return math.Sqrt(sum)
}

// Top returns the n heaviest weights, heaviest first; equal ones are in the
// order of their terms.
func (v Vector) Top(n int) []Weight {
	top := slices.Clone(v)
	slices.SortStableFunc(top, func(a, b Weight) int { return cmp.Compare(b.Value, a.Value) })
	return top[:max(0, min(n, len(top)))]
}

// Cosine returns the cosine of the angle between two vectors, from 0 to 1, in
// time linear in their lengths. It is 0 if either is empty.
func Cosine(a, b Vector) float64 {
	var dot float64
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch strings.Compare(a[i].Term, b[j].Term) {
		case -1:
			i++
		case 1:
			j++
		default:
			dot += a[i].Value * b[j].Value
			i++
			j++
		}
	}
	if dot == 0 {
		return 0
	}
	return min(1, dot/(a.Norm()*b.Norm()))
}
