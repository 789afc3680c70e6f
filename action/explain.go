package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
)

// Explain draws, in plain text, how a sentence is read when it stands alone: its
// generalised text, its stance, its mentions and actions, and the probabilities
// of its techniques. For a model that reads sentence trees it also draws the
// branches kept and pruned, the soft positions and the visibility matrix. It
// needs an encoder.
func (t *Tagger) Explain(ctx context.Context, sentence string) (string, error) {
	if t.network == nil {
		return "", errors.New("without an encoder there is no sentence tree to explain")
	}
	inputs, text := []Input{{Text: sentence}}, general.Rewrite(sentence)
	readings, err := t.read(ctx, inputs, [][]int{{0}})
	if err != nil {
		return "", err
	}
	encodings, err := t.network.Encode(ctx, t.network.input(text))
	if err != nil {
		return "", err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Read as: %s\n", cmp.Or(strings.Join(strings.Fields(text.String), " "), "(nothing)"))
	if s := readings[0].stance; s != (Stances{}) {
		fmt.Fprintf(&b, "Stance: deed %.2f, advice %.2f, denial %.2f, background %.2f, not prose %.2f\n", s.Deed, s.Advice, s.Denial, s.Background, s.NotProse)
	}
	for _, tree := range encodings[0].Trees() {
		drawBranches(&b, tree)
		drawMatrix(&b, tree, t.network.Encoder.Tokenizer())
	}
	t.drawOutcome(&b, sentence, t.decide(inputs, readings).Sentences[0], readings[0].scores)
	return b.String(), nil
}

func drawBranches(b *strings.Builder, tree *kg.Tree) {
	const mostPruned = 12
	if len(tree.Branches) == 0 {
		b.WriteString("\nNo branches: the graph has nothing on this sentence.\n")
		return
	}
	table, pruned := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0), 0
	fmt.Fprint(table, "\nscore\tfate\tentity\tbranch\n")
	for _, branch := range tree.Branches {
		if branch.Fate != kg.Kept {
			if pruned++; pruned > mostPruned {
				continue
			}
		}
		fmt.Fprintf(table, "%.3f\t%s\t%s\t%s\n", branch.Score, branch.Fate, branch.Mention.Entity.Name, branch.Text)
	}
	_ = table.Flush() // a Builder never fails
	if pruned > mostPruned {
		fmt.Fprintf(b, "and %d more pruned\n", pruned-mostPruned)
	}
}

// drawMatrix draws a row for each token, with a mark under each that it sees.
func drawMatrix(b *strings.Builder, tree *kg.Tree, tokenizer bert.Tokenizer) {
	mask, n := kg.Mask[kg.Range](tree), len(tree.IDs)
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nhard\tsoft\ttoken\t")
	for j := range n {
		fmt.Fprint(table, j%10)
	}
	fmt.Fprintln(table, "  (# = the row's token sees the column's)")
	for i, id := range tree.IDs {
		piece := tokenizer.Piece(id)
		if i >= tree.Sentence {
			piece = "  " + piece
		}
		soft, note := i, ""
		if tree.Positions != nil {
			soft = int(tree.Positions[i])
		}
		for _, branch := range tree.Branches {
			if branch.Fate == kg.Kept && branch.Tokens.Start == i {
				piece, note = "└"+piece[1:], fmt.Sprintf("  branch on token %d", branch.Anchor.End-1)
			}
		}
		row := []byte(strings.Repeat("#", n))
		for j := range row {
			if mask != nil && !slices.ContainsFunc(mask[i], func(r kg.Range) bool { return r.Start <= j && j < r.End }) {
				row[j] = '.'
			}
		}
		fmt.Fprintf(table, "%d\t%d\t%s\t%s%s\n", i, soft, piece, row, note)
	}
	_ = table.Flush()
}

func (t *Tagger) drawOutcome(b *strings.Builder, sentence string, found Sentence, scores []link.Score) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	quote := func(r Range) string {
		return cmp.Or(strings.Join(strings.Fields(general.Rewrite(sentence[r.Start:r.End]).String), " "), "-")
	}
	if len(found.Mentions) > 0 {
		fmt.Fprint(table, "\nprobability\tlabel\tmention\n")
	}
	for _, m := range found.Mentions {
		fmt.Fprintf(table, "%.2f\t%s\t%s\n", m.Probability, m.Label, quote(m.Range))
	}
	for _, l := range found.Links {
		fmt.Fprintf(table, "%.2f\tlink\t%s %s %s\n", l.Probability, quote(found.Mentions[l.From].Range), l.Type, quote(found.Mentions[l.To].Range))
	}
	if len(found.Actions) > 0 {
		fmt.Fprint(table, "\nsubject\tverb\tobject\ttechniques\n")
	}
	for _, a := range found.Actions {
		verb := quote(a.Verb)
		if a.Negated {
			verb = "not " + verb
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", quote(a.Subject), verb, quote(a.Object), cmp.Or(strings.Join(a.Techniques, " "), "-"))
	}
	slices.SortStableFunc(scores, func(a, b link.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	if len(scores) > 0 {
		fmt.Fprint(table, "\nprobability\treported\ttechnique\n")
	}
	for _, s := range scores {
		id, reported := t.catalog.ids[s.Technique], "no"
		if slices.Contains(found.Techniques, id) {
			reported = "yes"
		}
		fmt.Fprintf(table, "%.2f\t%s\t%s %s\n", s.Probability, reported, id, title(t.catalog.graph, t.catalog.graph.Entity(id)))
	}
	_ = table.Flush()
}
