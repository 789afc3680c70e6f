package document

import (
	"iter"
	"slices"
	"sync"

	"github.com/ctimill/ctimill/internal/segment"
)

// A Sentence is a sentence of a document, or a line or cell that holds none.
type Sentence struct {
	Span
	Node *Node // the node whose own text holds it
}

// splitOnce keeps the sentences of a document for all who walk them.
type splitOnce struct {
	sync.Once
	text      string
	root      *Node
	sentences []Sentence
}

// maxKeptSplit is the most bytes of text whose sentences are kept. Those of a
// longer one could take six times its memory.
const maxKeptSplit = 8 << 20

// Sentences yields the document's sentences in order. None crosses a node or
// a line feed, and each line of a [Pre] is one. A [Margin] has none. The text
// is split once, however many walk it.
func (d *Document) Sentences() iter.Seq[Sentence] {
	if kept := d.split; kept != nil && len(d.Text) <= maxKeptSplit {
		kept.Do(func() { kept.text, kept.root, kept.sentences = d.Text, d.Root, slices.Collect(d.splitSentences) })
		if kept.root == d.Root && kept.text == d.Text {
			return slices.Values(kept.sentences)
		}
	}
	return d.splitSentences
}

func (d *Document) splitSentences(yield func(Sentence) bool) {
	for n := range d.Root.All() {
		split, own := segment.Sentences, n.Own()
		switch n.Tag {
		case Margin:
			continue
		case Pre:
			split = segment.Lines
		}
		for s := range split(d.Text[own.Start:own.End]) {
			if !yield(Sentence{Span{Start: own.Start + s.Start, End: own.Start + s.End}, n}) {
				return
			}
		}
	}
}

// SplitSentences returns the sentences of text, without the white space
// around them. A line feed always ends one. Within a line it cuts only at white
// space or after a CJK full stop, so addresses, file names and ".NET" stay
// whole; it knows initials and the common abbreviations of English.
func SplitSentences(text string) []Span { return slices.Collect(segment.Sentences(text)) }
