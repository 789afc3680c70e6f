package kg_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// words makes a token of each word, with its length as its id.
func words(text string) []kg.Token {
	var tokens []kg.Token
	start := 0
	for word := range strings.SplitSeq(text, " ") {
		if word != "" {
			tokens = append(tokens, kg.Token{ID: int32(len(word)), Start: start, End: start + len(word)})
		}
		start += len(word) + 1
	}
	return tokens
}

func grow(g *kg.Graph, text string, opts kg.TreeOptions) *kg.Tree {
	return kg.NewTree(g, text, slices.Concat([]kg.Token{{ID: 101}}, words(text), []kg.Token{{ID: 102}}), words, opts)
}

// matrix draws a mask, with an x where the row's token sees the column's.
func matrix(tree *kg.Tree) []string {
	var rows []string
	for _, seen := range kg.Mask[kg.Range](tree) {
		row := []byte(strings.Repeat(".", len(tree.IDs)))
		for _, r := range seen {
			copy(row[r.Start:r.End], strings.Repeat("x", r.End-r.Start))
		}
		rows = append(rows, string(row))
	}
	return rows
}

func withFate(tree *kg.Tree, fate kg.Fate) []string {
	var texts []string
	for _, b := range tree.Branches {
		if b.Fate == fate {
			texts = append(texts, b.Text)
		}
	}
	return texts
}

func TestTreeLayout(t *testing.T) {
	g := kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{
		{"red fox", "eats", "hens"}, {"red fox", "digs", "dens"}, {"geese", "honk", "loudly"},
	}})
	const text = "red fox chased geese"
	tree := grow(g, text, kg.TreeOptions{})
	equal(t, "ids", tree.IDs, []int32{101, 3, 3, 6, 5, 102, 4, 4, 4, 4, 4, 6})
	equal(t, "soft positions", tree.Positions, []int32{0, 1, 2, 3, 4, 5, 3, 4, 3, 4, 5, 6})
	sentence := []string{
		"xxxxxx......",
		"xxxxxxxxxx..",
		"xxxxxxxxxx..",
		"xxxxxx......",
		"xxxxxx....xx",
		"xxxxxx......",
	}
	equal(t, "equation 8", matrix(tree), slices.Concat(sentence, []string{
		"xxxxxxxx....",
		"xxxxxxxx....",
		"xxxxxx..xx..",
		"xxxxxx..xx..",
		"xxxxxx....xx",
		"xxxxxx....xx",
	}))
	equal(t, "equation 1", matrix(grow(g, text, kg.TreeOptions{Symmetric: true})), slices.Concat(sentence, []string{
		".xx...xx....",
		".xx...xx....",
		".xx.....xx..",
		".xx.....xx..",
		"....x.....xx",
		"....x.....xx",
	}))
	// With equal weights, two shared terms of four and four give 2/√16.
	equal(t, "score", tree.Branches[0].Score, 0.5)

	plain := grow(g, text, kg.TreeOptions{Budget: -1})
	equal(t, "plain", [2]int{len(plain.IDs), len(matrix(plain))}, [2]int{6, 0})
	window := kg.NewTree(g, text, words(text)[2:], words, kg.TreeOptions{})
	equal(t, "a window", withFate(window, kg.Kept), []string{"honk loudly"})
}

func TestPruning(t *testing.T) {
	g := builtin.Graph()
	const text = "Mimikatz read the memory of LSASS"
	kept := func(opts kg.TreeOptions) []string { return withFate(grow(g, text, opts), kg.Kept) }
	equal(t, "the most relevant", kept(kg.TreeOptions{Budget: 3}), []string{"uses LSASS Memory"})
	equal(t, "unranked", kept(kg.TreeOptions{Budget: 3, Unranked: true, Threshold: 1}), []string{"is a tool"})
	equal(t, "without a relation", kept(kg.TreeOptions{Without: []string{kg.Uses}}), []string{"is a tool"})
	equal(t, "one a mention", kept(kg.TreeOptions{PerMention: 1}), []string{"uses LSASS Memory"})
	equal(t, "a full encoder", kept(kg.TreeOptions{MaxLength: 8}), nil)

	second := grow(g, text, kg.TreeOptions{}).Branches[1].Score
	strict := grow(g, text, kg.TreeOptions{Threshold: second})
	equal(t, "a high threshold", withFate(strict, kg.Kept), []string{"uses LSASS Memory"})
	equal(t, "the rest is listed", len(withFate(strict, kg.Irrelevant)), len(strict.Branches)-1)

	given := grow(g, text, kg.TreeOptions{Mentions: []kg.Mention{{Start: 0, End: 8, Entity: g.Entity("G0007")}}})
	equal(t, "the caller's mentions", given.Branches[0].Triple.Head, "G0007")
	equal(t, "no mentions", kept(kg.TreeOptions{Mentions: []kg.Mention{}}), nil)
}

func TestNamesWithSignsAndChineseLetters(t *testing.T) {
	g := kg.New(kg.Source{Name: "ours", Triples: []kg.Triple{
		{Head: "C#", Relation: "runs on", Tail: "CLR"}, {Head: "C++", Relation: "extends", Tail: "Simula"},
		{Head: "北京", Relation: "lies in", Tail: "中国"}, {Head: "Skerrit", Relation: kg.IsA, Tail: "malware"},
	}})
	for text, want := range map[string]string{
		"Written in C# or c++, not in C or C+D.": "C#|c++", "我在北京用Skerrit和C#": "北京|Skerrit|C#", "Skerrit+ is new": "Skerrit",
	} {
		var got []string
		for _, m := range g.Find(text) {
			got = append(got, text[m.Start:m.End])
		}
		equal(t, text, strings.Join(got, "|"), want)
	}
}

// TestTreeRules holds the ranges to the rules, stated token by token.
func TestTreeRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts := kg.TreeOptions{
			Budget: rapid.IntRange(1, 40).Draw(t, "budget"), MaxLength: rapid.IntRange(1, 60).Draw(t, "length"),
			Symmetric: rapid.Bool().Draw(t, "symmetric"), Unranked: rapid.Bool().Draw(t, "unranked"),
		}
		tree := grow(builtin.Graph(), anyText.Draw(t, "text"), opts)
		if extra := len(tree.IDs) - tree.Sentence; extra > opts.Budget || extra > 0 && len(tree.IDs) > opts.MaxLength {
			t.Fatalf("%d tokens of knowledge on %d", extra, tree.Sentence)
		}
		branchOf := make([]*kg.Branch, len(tree.IDs))
		for i, b := range tree.Branches {
			for token := b.Tokens.Start; token < b.Tokens.End; token++ {
				branchOf[token] = &tree.Branches[i]
				if int(tree.Positions[token]) != b.Anchor.End+token-b.Tokens.Start {
					t.Fatalf("token %d has position %d", token, tree.Positions[token])
				}
			}
		}
		anchors := func(token int, b *kg.Branch) bool { return b.Anchor.Start <= token && token < b.Anchor.End }
		for i, row := range matrix(tree) {
			for j, cell := range row {
				from, to := branchOf[i], branchOf[j]
				want := from == to
				if from == nil && to != nil {
					want = anchors(i, to)
				} else if from != nil && to == nil {
					want = !opts.Symmetric || anchors(j, from)
				}
				if want != (cell == 'x') {
					t.Fatalf("token %d sees token %d: want %v", i, j, want)
				}
			}
		}
	})
}
