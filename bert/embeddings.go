package bert

import "github.com/ctimill/ctimill/tensor"

// The tables of the embeddings, by their names in a [checkpoint].
const (
	wordTable     = "embeddings.words"
	typeTable     = "embeddings.type"
	positionTable = "embeddings.positions"
	featureTable  = "embeddings.features"
)

// tableNames lists the tables in the order of [Sequence.tableRows].
var tableNames = [...]string{wordTable, typeTable, positionTable, featureTable}

// embeddings are the tables of the encoder's first block, which is
// norm(word + segment + position + feature). A table may be empty.
type embeddings [len(tableNames)]tensor.Matrix

// tableRows returns the row of each table for token i.
func (s Sequence) tableRows(i int) [len(tableNames)]int {
	return [...]int{int(s.IDs[i]), elementOr(s.Segments, i, 0), s.position(i), elementOr(s.Features, i, 0)}
}

// sum sets dst (tokens × hidden) to the embeddings before the norm.
func (e *embeddings) sum(dst tensor.Matrix, b *batch) {
	dst.Clear()
	e.each(b, func(token, table, row int) { add(dst.Row(token), e[table].Row(row)) })
}

// sumBackward adds grad, that at the sum, to e's tables, which here are gradients.
func (e *embeddings) sumBackward(grad tensor.Matrix, b *batch) {
	e.each(b, func(token, table, row int) { add(e[table].Row(row), grad.Row(token)) })
}

// each visits the rows that each token of a batch has in the tables.
func (e *embeddings) each(b *batch, visit func(token, table, row int)) {
	for n, s := range b.seqs {
		for i := range s.IDs {
			for table, row := range s.tableRows(i) {
				if e[table].Rows > 0 {
					visit(b.starts[n]+i, table, row)
				}
			}
		}
	}
}

func add(dst, x []float32) { tensor.AddRows(dst, asRow(x)) }
