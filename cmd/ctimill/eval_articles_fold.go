package main

import (
	"encoding/json"
	"io"

	"github.com/ctimill/ctimill/article"
)

// writeFold writes a line of JSON with every example as c sees it, in
// compressed sparse rows: row i is data[indptr[i]:indptr[i+1]], in the columns
// that indices gives. "test" lists the rows of the fold.
func writeFold(w io.Writer, examples []article.Example, fold article.Fold, c *article.Classifier) error {
	line := struct {
		Test    article.Fold `json:"test"`
		Threat  []bool       `json:"threat"`
		Indptr  []int        `json:"indptr"`
		Indices []int        `json:"indices"`
		Data    []float32    `json:"data"`
	}{Test: fold, Indptr: []int{0}}
	for _, example := range examples {
		v := c.Input(example.Features)
		for _, x := range v.Value {
			line.Data = append(line.Data, float32(x))
		}
		line.Indices = append(line.Indices, v.Index...)
		line.Indptr, line.Threat = append(line.Indptr, len(line.Data)), append(line.Threat, example.Threat)
	}
	return json.NewEncoder(w).Encode(line)
}
