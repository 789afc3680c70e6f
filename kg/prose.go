package kg

import (
	"html"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
)

var (
	markdownLink = regexp.MustCompile(`\[([^\[\]]*)\]\(https?://[^\s()]*(?:\([^\s()]*\)[^\s()]*)*\)`)
	citationMark = regexp.MustCompile(`\(Citation: ?[^()]*(?:\([^()]*\)[^()]*)*\)`)
	markup       = regexp.MustCompile("</?(?:code|br|b|i|xhtml:\\w+)(?: [^<>]*)?/?>|`")
)

// plain strips a publisher's prose of links, citation marks and markup.
func plain(text string) string {
	text = markdownLink.ReplaceAllString(text, "$1")
	text = citationMark.ReplaceAllString(text, "")
	text = markup.ReplaceAllString(text, "")
	return strings.Join(strings.Fields(html.UnescapeString(text)), " ")
}

// topTerms is how many words of a description outlive it in [Graph.Facts].
const topTerms = 32

// weigh counts the terms of the source's prose, and gives its techniques and
// patterns their top terms. These come from descriptions alone: procedures
// retell the reports on which a model may be tested.
func (s *Source) weigh() {
	var peers tfidf.Corpus
	var weighed []*Entity
	for i := range s.Entities {
		e := &s.Entities[i]
		if e.Retired || e.Description == "" {
			continue
		}
		terms := tfidf.Terms(e.Name + " " + e.Description)
		s.Corpus.Add(terms)
		if e.Type == Technique || e.Type == Pattern {
			peers.Add(terms)
			weighed = append(weighed, e)
		}
	}
	for _, p := range s.Procedures {
		s.Corpus.Add(tfidf.Terms(p.Text))
	}
	for _, e := range weighed {
		text := e.Name + " " + e.Description
		spelling := make(map[string]string) // the first word with each stem
		for word := range tfidf.Words(text) {
			if stem := tfidf.Stem(word); spelling[stem] == "" {
				spelling[stem] = word
			}
		}
		for _, w := range peers.Vector(tfidf.Terms(text)).Top(topTerms) {
			e.Terms = append(e.Terms, tfidf.Weight{Term: spelling[w.Term], Value: math.Round(w.Value*weightUnit) / weightUnit})
		}
	}
}

// sort makes a source independent of the order of its file.
func (s *Source) sort() {
	slices.SortStableFunc(s.Entities, func(a, b Entity) int { return byID(&a, &b) })
	slices.SortFunc(s.Triples, func(a, b Triple) int {
		return slices.Compare([]string{a.Head, a.Relation, a.Tail}, []string{b.Head, b.Relation, b.Tail})
	})
	s.Triples = slices.Compact(s.Triples)
	slices.SortFunc(s.Procedures, func(a, b Procedure) int {
		return slices.Compare([]string{a.Technique, a.Actor, a.Text}, []string{b.Technique, b.Actor, b.Text})
	})
}

// otherNames returns the names that differ from the main one and from each other.
func otherNames(main string, names ...string) []string {
	var others []string
	seen := map[string]bool{"": true, nameKey(main): true}
	for _, name := range names {
		if key := nameKey(name); !seen[key] {
			seen[key] = true
			others = append(others, strings.TrimSpace(name))
		}
	}
	return others
}
