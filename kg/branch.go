package kg

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
)

// A fact is a triple, ready to become a branch.
type fact struct {
	triple Triple
	text   string
	terms  []string
}

// typeWords and relationWords put types and relations as a sentence would.
var (
	typeWords = map[Type]string{
		Group: "is a threat group", Campaign: "is an attack campaign", Malware: "is malware", Tool: "is a tool",
		Technique: "is an attack technique", Tactic: "is an attack tactic", Pattern: "is an attack pattern",
		Weakness: "is a weakness", Mitigation: "is a mitigation", Countermeasure: "is a countermeasure",
	}
	relationWords = map[string]string{SubtechniqueOf: "is a kind of", IsA: "is a", AttributedTo: "is attributed to"}
)

// facts returns what the graph says about an entity: its type, then the
// triples that have it as their head.
func (g *Graph) facts(n *node) []fact {
	if cached, ok := g.factCache.Load(n); ok {
		return cached.([]fact)
	}
	var facts []fact
	if text := typeWords[n.Type]; text != "" {
		facts = append(facts, fact{Triple{n.ID, IsA, string(n.Type)}, text, tfidf.Terms(text)})
	}
	for _, e := range n.out {
		if !e.other.Retired {
			text := cmp.Or(relationWords[e.relation], strings.ReplaceAll(e.relation, "-", " ")) + " " + e.other.Name
			facts = append(facts, fact{Triple{n.ID, e.relation, e.other.ID}, text, tfidf.Terms(text)})
		}
	}
	g.factCache.Store(n, facts)
	return facts
}

// frequency returns the number of texts that the sources have counted, and how
// many of them hold a term.
func (g *Graph) frequency(term string) (documents, holding int) {
	for i := range g.sources {
		c := &g.sources[i].Corpus
		documents, holding = documents+c.Documents, holding+c.Frequency[term]
	}
	return documents, holding
}

// minDocuments is the least number of texts that tell common terms from rare ones.
const minDocuments = 20

// idf weighs all terms alike in a graph with next to no prose, such as one of a
// user's triples alone.
func (g *Graph) idf(term string) float64 {
	if documents, holding := g.frequency(term); documents >= minDocuments {
		return tfidf.IDF(documents, holding)
	}
	return 1
}

// branches returns the scored facts of the entities that the tokens cover, in
// the order in which they claim the budget. An entity that is named twice has
// its branches on the first mention.
func (g *Graph) branches(text string, tokens []Range, opts TreeOptions) []Branch {
	mentions := opts.Mentions
	if mentions == nil {
		mentions = g.Find(text)
	}
	if len(mentions) == 0 {
		return nil
	}
	weights := make(map[string]float64)
	idf := func(term string) float64 {
		w, ok := weights[term]
		if !ok {
			w = g.idf(term)
			weights[term] = w
		}
		return w
	}
	sentence := tfidf.Weigh(tfidf.Terms(text), idf)

	var turns [][]Branch // each entity's first branch, each one's second, and so on
	seen := make(map[*Entity]bool)
	next := 0
	for _, m := range mentions {
		for next < len(tokens) && tokens[next].End <= m.Start {
			next++
		}
		anchor := Range{Start: next, End: next}
		for anchor.End < len(tokens) && tokens[anchor.End].Start < m.End && tokens[anchor.End].End > m.Start {
			anchor.End++
		}
		if anchor.Start == anchor.End || seen[m.Entity] || m.Entity == nil || g.nodes[m.Entity.ID] == nil {
			continue
		}
		seen[m.Entity] = true
		// The head counts as it is written, or an alias would share no term.
		head := tfidf.Terms(text[m.Start:m.End])
		turn := 0
		for _, f := range g.facts(g.nodes[m.Entity.ID]) {
			if slices.Contains(opts.Without, f.triple.Relation) {
				continue
			}
			score := tfidf.Cosine(sentence, tfidf.Weigh(slices.Concat(head, f.terms), idf))
			if turn == len(turns) {
				turns = append(turns, nil)
			}
			turns[turn] = append(turns[turn], Branch{Mention: m, Anchor: anchor, Triple: f.triple, Text: f.text, Score: score})
			turn++
		}
	}
	branches := slices.Concat(turns...)
	if !opts.Unranked {
		slices.SortStableFunc(branches, func(a, b Branch) int { return cmp.Compare(b.Score, a.Score) })
	}
	return branches
}

func countWords(text string) int { return strings.Count(text, " ") + 1 }
