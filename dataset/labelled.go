package dataset

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/ctimill/ctimill/action"
)

// A labelledDocument is a line of labels/sentences.jsonl.gz.
type labelledDocument struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	Split     string `json:"split"`
	Sentences []struct {
		// From and To are bytes of the document's text. The sentence is those,
		// with each run of white space made one space, and CRC32 is its checksum.
		From  int    `json:"from"`
		To    int    `json:"to"`
		CRC32 uint32 `json:"crc32"`
		Row
	} `json:"sentences"`
}

// ModelLabelled joins the project's model-labelled sentences, which are kept
// without their text in dataset/labels/sentences.jsonl.gz, with the documents
// that they are from. Those are JSON Lines, gzipped or not, with a "text" or a
// "body", and the "id" or the "url" that the labels give. It returns the train
// and dev splits, and the number of sentences whose text was missing or differed.
func ModelLabelled(labels string, documents ...string) (splits []Split, missing int, err error) {
	labelled, err := readJSONLines[labelledDocument](labels)
	if err != nil {
		return nil, 0, err
	}
	texts, err := readDocuments(documents)
	if err != nil {
		return nil, 0, err
	}
	splits = []Split{{Name: "model-labelled/train"}, {Name: "model-labelled/dev"}}
	for _, d := range labelled {
		text, split := cmp.Or(texts[d.ID], texts[d.Address]).text, &splits[0]
		if d.Split == "dev" {
			split = &splits[1]
		}
		for _, s := range d.Sentences {
			if 0 <= s.From && s.From < s.To && s.To <= len(text) {
				s.Doc, s.Text = d.ID, strings.Join(strings.Fields(text[s.From:s.To]), " ")
			}
			if s.Text == "" || crc32.ChecksumIEEE([]byte(s.Text)) != s.CRC32 {
				missing++
				continue
			}
			split.Rows = append(split.Rows, s.Row)
		}
	}
	if len(splits[0].Rows)+len(splits[1].Rows) == 0 {
		return nil, missing, fmt.Errorf("%s: none of its %d sentences is in the documents given", labels, missing)
	}
	return splits, missing, nil
}

// Sentences returns the rows as package action takes them.
func (s Split) Sentences() []action.Row {
	rows := make([]action.Row, len(s.Rows))
	for i, r := range s.Rows {
		rows[i] = action.Row{Doc: r.Doc, Text: r.Text, Kind: r.Kind, Stance: r.Stance, Relations: r.Relations, Techniques: r.Techniques}
		if r.Spans != nil {
			rows[i].Spans = make([]action.Span, len(r.Spans))
		}
		for n, span := range r.Spans {
			rows[i].Spans[n] = span.Span
		}
	}
	return rows
}
