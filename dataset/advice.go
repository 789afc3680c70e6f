package dataset

import (
	"cmp"

	"github.com/ctimill/ctimill/advice"
)

// Advice reads JSON Lines with the keys of [advice.Example]. A report's row has its
// own "text" or, as in dataset/labels/advice.jsonl, the "id" or the "address" of
// one of the documents, which are as [ModelLabelled] takes them. Advice also
// returns the number of reports whose text is missing.
func Advice(labels string, documents ...string) (examples []advice.Example, missing int, err error) {
	rows, err := readJSONLines[struct {
		Address string
		advice.Example
	}](labels)
	if err != nil {
		return nil, 0, err
	}
	texts, err := readDocuments(documents)
	if err != nil {
		return nil, 0, err
	}
	for _, row := range rows {
		if row.Text = cmp.Or(row.Text, texts[row.ID].text, texts[row.Address].text); cmp.Or(row.Text, row.Sentence, row.Technique) == "" {
			missing++
			continue
		}
		examples = append(examples, row.Example)
	}
	return examples, missing, nil
}
