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
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
)

// Trees returns what the encoder reads for a sentence: the tree of its
// generalised text, or several if it is long.
func Trees(g *kg.Graph, tokenizer bert.Tokenizer, options kg.TreeOptions, sentence string) []*kg.Tree {
	options.MaxLength = cmp.Or(options.MaxLength, kg.DefaultMaxLength)
	var trees []*kg.Tree
	for _, w := range (planter{g, tokenizer, options}).windows(general.Rewrite(sentence)) {
		trees = append(trees, w.tree)
	}
	return trees
}

// Explain draws, in plain text, how a sentence is read when it stands alone: its
// generalised text, the branches kept and pruned, the soft positions and the
// visibility matrix, its actions, and the probabilities of its techniques. It
// needs an encoder.
func (t *Tagger) Explain(ctx context.Context, sentence string) (string, error) {
	if t.encoder == nil {
		return "", errors.New("without an encoder there is no sentence tree to explain")
	}
	asserted := stance.Asserted([]string{sentence})
	readings, err := t.read(ctx, asserted)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	text := general.Rewrite(asserted[0])
	fmt.Fprintf(&b, "Read as: %s\n", cmp.Or(strings.Join(strings.Fields(text.String), " "), "(nothing)"))
	if asserted[0] != sentence {
		b.WriteString("Advice, a denial or boilerplate was set aside.\n")
	}
	for _, w := range t.planter.windows(text) {
		drawBranches(&b, w.tree)
		drawMatrix(&b, w.tree, t.planter.tokenizer)
	}
	t.drawOutcome(&b, sentence, readings)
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

func (t *Tagger) drawOutcome(b *strings.Builder, sentence string, readings []reading) {
	found := t.decide([]string{sentence}, readings).Sentences[0]
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	if len(found.Actions) > 0 {
		fmt.Fprint(table, "\nsubject\tverb\tobject\ttechniques\n")
	}
	quote := func(r Range) string {
		return cmp.Or(strings.Join(strings.Fields(general.Rewrite(sentence[r.Start:r.End]).String), " "), "-")
	}
	for _, a := range found.Actions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", quote(a.Subject), quote(a.Verb), quote(a.Object), cmp.Or(strings.Join(a.Techniques, " "), "-"))
	}
	scores := slices.Clone(readings[0].scores)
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
