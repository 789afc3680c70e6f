package bert

import "github.com/ctimill/ctimill/tensor"

// embeddings is the encoder's first block: norm(word + position + type). Every
// token has the first type.
type embeddings struct {
	words, positions tensor.Matrix
	tokenType        []float32
	norm             tensor.Norm
}

// sum sets dst (tokens × hidden) to the embeddings before the norm.
func (e *embeddings) sum(dst tensor.Matrix, b *batch) {
	for n, s := range b.seqs {
		for i, id := range s.IDs {
			row := dst.Row(b.starts[n] + i)
			word, position, tokenType := e.words.Row(int(id))[:len(row)], e.positions.Row(s.position(i))[:len(row)], e.tokenType[:len(row)]
			for j := range row {
				row[j] = word[j] + tokenType[j] + position[j]
			}
		}
	}
}

// sumBackward adds grad, that at the sum, to e's tensors, which here are gradients.
func (e *embeddings) sumBackward(grad tensor.Matrix, b *batch) {
	for n, s := range b.seqs {
		for i, id := range s.IDs {
			row := grad.Row(b.starts[n] + i)
			add(e.words.Row(int(id)), row)
			add(e.positions.Row(s.position(i)), row)
			add(e.tokenType, row)
		}
	}
}

func add(dst, x []float32) {
	dst = dst[:len(x)]
	for i, v := range x {
		dst[i] += v
	}
}
