package tensor

// This file makes what attention adds to its scores, a key a row and a query a column.

// distance returns how many positions a key lies after a query.
func (a *attending) distance(query, key int) int {
	if a.Positions == nil {
		return key - query
	}
	return int(a.Positions[key] - a.Positions[query])
}

// reach returns keys among which are all that the queries see. It starts at an even one.
func (a *attending) reach(queries Range) Range {
	if a.Window == 0 || a.Positions != nil || a.Visible != nil {
		return Range{0, a.qkv.Rows}
	}
	return Range{max(queries.Start-a.Window, 0) &^ 1, min(queries.End+a.Window, a.qkv.Rows)}
}

// mask returns the scores that hide keys from queries, or nothing if all are seen.
func (a *attending) mask(w *worker, queries, keys Range) view {
	windowed := a.Window > 0 && (a.Positions != nil || a.qkv.Rows > a.Window+1)
	if a.Visible == nil && !windowed {
		return view{}
	}
	m := &w.mask
	m.Resize(keys.len(), roundUp(queries.len(), w.lanes))
	fill(m.Data, hidden)
	for query := queries.Start; query < queries.End; query++ {
		visible, column := []Range{keys}, m.Data[query-queries.Start:]
		if a.Visible != nil {
			visible = a.Visible[query]
		}
		for _, r := range visible {
			for key := r.Start; key < r.End; key++ {
				score := float32(0)
				if windowed && max(a.distance(query, key), a.distance(key, query)) > a.Window {
					score = tooFar
				}
				column[(key-keys.Start)*m.Stride] = score
			}
		}
	}
	return m.view()
}

// biasColumn returns the column of Bias for a query and a key.
func (a *attending) biasColumn(query, key int) int {
	return min(max(a.Bias.Cols/2+a.distance(query, key), 0), a.Bias.Cols-1)
}

// biased returns the mask plus a head's bias, which the scores' scale will undo.
func (a *attending) biased(w *worker, mask view, head int, queries, keys Range) view {
	if a.Bias.Rows == 0 {
		return mask
	}
	m, bias, unscale := w.scores.view(), a.Bias.Row(head), 1/a.scale()
	clear(m.data[copy(m.data, mask.data):])
	for key := keys.Start; key < keys.End; key++ {
		row := m.row(key-keys.Start, queries.len())
		for i := range row {
			row[i] += bias[a.biasColumn(queries.Start+i, key)] * unscale
		}
	}
	return m
}

// addBiasGrad takes the gradient at a head's scores before they are scaled.
func (a *attending) addBiasGrad(head int, dscores view, queries, keys Range) {
	if a.BiasGrad.Rows == 0 {
		return
	}
	grad, unscale := a.BiasGrad.Row(head), 1/a.scale()
	for key := keys.Start; key < keys.End; key++ {
		for i, d := range dscores.row(key-keys.Start, queries.len()) {
			grad[a.biasColumn(queries.Start+i, key)] += d * unscale
		}
	}
}

func fill(x []float32, value float32) {
	if len(x) > 0 {
		x[0] = value
	}
	for done := 1; done < len(x); done *= 2 {
		copy(x[done:], x[:done])
	}
}
