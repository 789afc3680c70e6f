package article

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/tfidf"
)

// Summary returns up to n sentences that sum d up, in the order of the text. A
// document without a whole sentence, such as a list of hashes, has none.
//
// The sentences are ranked by TextRank (Mihalcea and Tarau, 2004) over the
// cosines of their TF-IDF vectors. The random walk restarts where authors state
// their findings: at the start, under a heading such as "Summary", and at what
// resembles the title. A sentence that leans on its neighbours, or repeats one
// already chosen, gives way to others. Time is linear in the length of d.
//
// Each subject is the places, in order, where the text speaks of one thing that
// the summary should cover. A sentence that covers some is preferred, and as
// many of the n as need be are kept for them.
func Summary(d *document.Document, n int, subjects ...[]document.Span) []document.Span {
	candidates, terms := summaryCandidates(d)
	score := textRank(candidates, terms)
	for i, c := range candidates {
		score[i] *= c.merit
	}
	var spans []document.Span
	chosen := make([]float64, terms)
	open := slices.DeleteFunc(slices.Clone(subjects), func(places []document.Span) bool {
		return !slices.ContainsFunc(candidates, func(c candidate) bool { return c.holds(places) })
	})
	for left := min(n, len(candidates)); left > 0; left-- {
		best := bestCandidate(candidates, score, open, left)
		if score[best] <= 0 {
			break
		}
		spans, open = append(spans, candidates[best].Span), slices.DeleteFunc(open, candidates[best].holds)
		clear(chosen)
		candidates[best].vector.addTo(chosen, 1)
		for i, c := range candidates {
			score[i] *= max(0, 1-c.vector.dot(chosen)/sameCosine)
		}
		score[best] = 0
	}
	slices.SortFunc(spans, func(a, b document.Span) int { return a.Start - b.Start })
	return spans
}

// bestCandidate returns the index of the next sentence, when so many are left to
// choose and some subjects are still open.
func bestCandidate(candidates []candidate, score []float64, open [][]document.Span, left int) int {
	const lastResort = 1e-6
	weighed := slices.Clone(score)
	for i, c := range candidates {
		covered := 0
		for _, places := range open {
			if c.holds(places) {
				covered++
			}
		}
		if weighed[i] *= float64(1 + covered); covered == 0 && left <= len(open) {
			weighed[i] *= lastResort
		}
	}
	return floats.MaxIdx(weighed)
}

// holds reports whether one of the places, which are in order, starts in the sentence.
func (c candidate) holds(places []document.Span) bool {
	i, _ := slices.BinarySearchFunc(places, c.Start, func(p document.Span, start int) int { return p.Start - start })
	return i < len(places) && places[i].Start < c.End
}

// sameCosine is the similarity from which two sentences say the same.
const sameCosine = 0.8

// maxAside is the most sentences that are passed over under a heading such as
// "Acknowledgements", since plain text does not mark where the part ends.
const maxAside = 5

// A candidate is a sentence that could stand in a summary.
type candidate struct {
	document.Span
	vector  unitVector
	restart float64 // its share of the walk's restarts, before normalising
	merit   float64 // how well it reads alone, up to 1
}

// A unitVector is a sparse vector of length 1 over numbered terms.
type unitVector []component

type component struct {
	term   int
	weight float64
}

func (v unitVector) dot(dense []float64) (sum float64) {
	for _, c := range v {
		sum += c.weight * dense[c.term]
	}
	return sum
}

func (v unitVector) addTo(dense []float64, factor float64) {
	for _, c := range v {
		dense[c.term] += factor * c.weight
	}
}

// textRank returns the stationary distribution of the walk. With the vectors as
// the rows of X, the graph is XXᵀ−I. It has an edge for nearly every pair, so it
// is applied as two sparse products and never built.
func textRank(candidates []candidate, terms int) []float64 {
	const damping, steps = 0.7, 30
	sum := make([]float64, terms)
	spread := func(to, from []float64) {
		clear(sum)
		for i, c := range candidates {
			c.vector.addTo(sum, from[i])
		}
		for i, c := range candidates {
			to[i] = max(0, c.vector.dot(sum)-from[i])
		}
	}
	n := len(candidates)
	rank, degree, share := make([]float64, n), make([]float64, n), slices.Repeat([]float64{1}, n)
	spread(degree, share)
	for range steps {
		for i := range share {
			share[i] = rank[i] / max(degree[i], 1e-6)
		}
		spread(rank, share)
		for i, c := range candidates {
			rank[i] = damping*rank[i] + (1-damping)*c.restart
		}
	}
	return rank
}

// summaryCandidates returns the whole sentences of d, each once, and the number
// of their terms.
func summaryCandidates(d *document.Document) ([]candidate, int) {
	numbers := make(map[string]int)
	vectorOf := func(text string) unitVector {
		weights := tfidf.Weigh(tfidf.Terms(text), Rarity)
		v, norm := make(unitVector, len(weights)), weights.Norm()
		for i, w := range weights {
			if _, ok := numbers[w.Term]; !ok {
				numbers[w.Term] = len(numbers)
			}
			v[i] = component{numbers[w.Term], w.Value / norm}
		}
		return v
	}
	titleVector := vectorOf(d.Title)

	var candidates []candidate
	seen := make(map[string]bool)
	sinceSummary := math.Inf(1) // candidates since a heading that announces findings
	aside := 0                  // sentences left of a part that is not about the subject
	for s := range d.Sentences() {
		text := d.Text[s.Start:s.End]
		switch {
		case len(text) < 40 && (asideHeading.MatchString(text) || 4*s.Start > 3*len(d.Text) && aboutHeading.MatchString(text)):
			aside = maxAside
		case s.Node.Tag == document.Heading || len(text) < 40 && summaryHeading.MatchString(text):
			aside = 0
		case aside > 0:
			aside--
			continue
		}
		if len(text) < 40 && summaryHeading.MatchString(text) {
			sinceSummary = 0
		}
		if seen[text] || !isWholeSentence(text) || !isProse(s.Node, text) {
			continue
		}
		seen[text] = true
		lower := strings.ToLower(text)
		if v := vectorOf(text); len(v) > 0 && !containsAny(lower, boilerplate) && !givesThanks(lower) {
			place := 1/(1+float64(len(candidates))/4) + 0.7/(1+sinceSummary*sinceSummary/16)
			candidates = append(candidates, candidate{s.Span, v, place, merit(lower)})
			sinceSummary++
		}
	}
	title := make([]float64, len(numbers))
	titleVector.addTo(title, 1)
	for i, c := range candidates {
		candidates[i].restart *= 1 + 3*c.vector.dot(title)
	}
	return candidates, len(numbers)
}

// isWholeSentence reports whether text starts and ends as a sentence does, and
// is short enough to quote.
func isWholeSentence(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	initial, _ := utf8.DecodeRuneInString(first)
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `"')”’[]0123456789`))
	return len(text) <= 600 && strings.ContainsRune(".!。", last) && !strings.Contains(text, "...") &&
		(!unicode.IsLower(initial) || first != strings.ToLower(first)) // "njRAT" may open one
}

// merit says how well a lower-case sentence reads out of its context.
func merit(text string) float64 {
	m := min(1, float64(len(text))/110, 320/float64(len(text)))
	if leansBack.MatchString(text) {
		m *= 0.55
	}
	if containsAny(text, pointers) {
		m *= 0.4
	}
	if strings.HasPrefix(text, "if you ") {
		m *= 0.5
	}
	if addressesReader.MatchString(text) {
		m *= 0.6
	}
	if !reportsFinding.MatchString(text) {
		m *= 0.8
	}
	return m
}

// givesThanks reports whether a lower-case sentence thanks someone and tells no more.
func givesThanks(text string) bool {
	return strings.HasPrefix(text, "thank") && !containsAny(text, []string{", i ", ", we "})
}

func containsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

var (
	summaryHeading = regexp.MustCompile(`(?i)^[\d. ]*((executive |management )?summary|abstract|overview|introduction|conclusions?|tl;?dr|key (findings|points|takeaways|judge?ments))\W*$`)
	asideHeading   = regexp.MustCompile(`(?i)^[\d. ]*(acknowledge?ments?|credits|disclaimer|legal notice|about (us|the authors?))\W*$`)
	aboutHeading   = regexp.MustCompile(`^(About|ABOUT) [A-Z][\w-]*\W*$`) // near the end it introduces the publisher
	leansBack      = regexp.MustCompile(`^(it|its|they|their|he|she|this|these|that|those|such|both|here|then|next|also|and|but|so|or|however|thus|therefore|hence|instead|otherwise|finally|furthermore|moreover|additionally|in addition|for example|for instance|as a result|another|the (latter|former|other|second|third))\b`)

	addressesReader = regexp.MustCompile(`\byour?\b`)
	reportsFinding  = regexp.MustCompile(`\b(found|discovered|uncovered|identified|observed|detected|analy[sz]ed|investigated|attribute|assess)\b`)

	// pointers refer to what a summary does not show.
	pointers = []string{"figure ", "fig. ", "table ", "appendix", "screenshot", " below", " above", "the following", "as follows", "://"}
	// boilerplate is what publishers say around any article.
	boilerplate = []string{
		"©", "all rights reserved", "registered trademark", "trademarks of", "warranty", "warranties", "not be liable", "no liability",
		"informational purposes", "information purposes", "without notice", "written permission", "written consent",
		"privacy policy", "terms of use", "uses cookies", "use cookies", "subscribe to", "our newsletter", "follow us", "contact us",
		"click here", "for more information", "to learn more", "customers are protected", "may be distributed", "tlp:",
		"special thanks", "many thanks", "like to thank", "we thank", "grateful to", "global leader", "world leader", "leading provider",
		"headquartered in", "our customers", "copyrighted", "in the making of", "free trial", "sign up", "share this", "enable javascript",
	}
)
