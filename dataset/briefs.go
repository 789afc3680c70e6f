package dataset

import (
	"cmp"
	"fmt"

	"github.com/ctimill/ctimill/entity"
)

// A Brief is a report, or a passage of one, with the labels of its names,
// targets and claims.
type Brief struct {
	Report string // the same for the passages of one report
	Text   string
	Labels *entity.Labels
}

// Briefs reads JSON Lines with the keys of [entity.Labels]. A row has its own
// "text" and perhaps a "title". Or, as in dataset/labels/briefs.jsonl.gz, it has
// the "id" or the "address" of one of the documents, which are as
// [ModelLabelled] takes them, and for a passage its bytes "from" and "to". Briefs
// also returns the number of rows whose text is missing.
func Briefs(labels string, documents ...string) (briefs []Brief, missing int, err error) {
	rows, err := readJSONLines[struct {
		ID, Address, Title, Text string
		From, To                 int
		entity.Labels
	}](labels)
	if err != nil {
		return nil, 0, err
	}
	texts, err := readDocuments(documents)
	if err != nil {
		return nil, 0, err
	}
	for i, row := range rows {
		d := sourceText{row.Title, row.Text}
		if d.text == "" {
			d = cmp.Or(texts[row.ID], texts[row.Address])
		}
		b := Brief{Report: cmp.Or(row.ID, row.Address, fmt.Sprint(labels, ":", i+1)), Text: d.title + "\n\n" + d.text, Labels: &rows[i].Labels}
		if d.text == "" || row.From < 0 || row.From > row.To || row.To > len(d.text) {
			missing++
			continue
		}
		if row.To > 0 {
			b.Text = d.text[row.From:row.To]
		}
		briefs = append(briefs, b)
	}
	return briefs, missing, nil
}
