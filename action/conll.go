package action

import (
	"fmt"
	"io"
	"strings"
)

// readCoNLL reads a word and its BIO tag from each line, in the first and last
// columns. An empty line ends a sentence, and -DOCSTART- begins a report.
// CoNLL holds no relations, so the rows leave them unannotated.
func readCoNLL(r io.Reader, name string) ([]Row, error) {
	var (
		rows    []Row
		spans   = []Span{}
		text    []byte
		reports int
	)
	endSentence := func() {
		if len(text) > 0 {
			rows = append(rows, Row{Doc: fmt.Sprintf("%s#%d", name, max(1, reports)), Text: string(text), Spans: spans})
		}
		text, spans = text[:0], []Span{}
	}
	err := eachLine(r, name, func(line []byte) error {
		columns := strings.Fields(string(line))
		if len(columns) == 0 || columns[0] == "-DOCSTART-" {
			endSentence()
			reports += min(1, len(columns))
			return nil
		}
		tag := columns[len(columns)-1]
		prefix, label, _ := strings.Cut(tag, "-")
		prefix = strings.ToUpper(prefix)
		if len(columns) < 2 || !strings.EqualFold(tag, "O") && (label == "" || prefix != "B" && prefix != "I") {
			return fmt.Errorf("neither a JSON row nor a CoNLL word with a tag such as O, B-Action or I-Entity: %.40q", line)
		}
		previous := len(text)
		if previous > 0 {
			text = append(text, ' ')
		}
		span := Span{Start: len(text), End: len(text) + len(columns[0]), Label: spelling(Label(label), allLabels)}
		text = append(text, columns[0]...)
		switch last := len(spans) - 1; {
		case prefix == "O":
		case prefix == "I" && last >= 0 && spans[last].End == previous && spans[last].Label == span.Label:
			spans[last].End = span.End
		default:
			spans = append(spans, span)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	endSentence()
	return rows, nil
}
