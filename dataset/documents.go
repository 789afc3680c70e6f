package dataset

import (
	"cmp"
	"encoding/json"
	"strings"
)

// A sourceText is a document that labels point into.
type sourceText struct{ title, text string }

// readDocuments returns the rows of some JSON Lines files, each under its "id"
// and under its "url".
func readDocuments(paths []string) (map[string]sourceText, error) {
	texts := make(map[string]sourceText)
	for _, path := range paths {
		all, err := readJSONLines[struct {
			ID                     json.RawMessage
			URL, Title, Text, Body string
		}](path)
		if err != nil {
			return nil, err
		}
		for _, d := range all {
			text := sourceText{d.Title, cmp.Or(d.Text, d.Body)}
			texts[strings.Trim(string(d.ID), `"`)], texts[d.URL] = text, text
		}
	}
	delete(texts, "")
	return texts, nil
}
