package action

import (
	"cmp"
	"encoding/json"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights"
)

// upgrade turns a model of format version 1 into the current form. That version
// kept all heads in one matrix, and wrote its trees' defaults as zeros.
func (m *Model) upgrade(encoded string) error {
	var old struct {
		Actions bool
		Gate    float64
	}
	if json.Unmarshal([]byte(encoded), &old) != nil {
		return errDamaged
	}
	mf := &m.manifest
	if mf.Compounds, mf.Affinity = true, lowest; old.Actions {
		mf.Layers, mf.Verbs = clauseLayer, &filter{byGate(), old.Gate}
	}
	trees := cmp.Or(mf.Settings.Knowledge, &kg.TreeOptions{})
	trees.Budget, trees.Threshold = cmp.Or(trees.Budget, 32), cmp.Or(trees.Threshold, kg.DefaultThreshold)
	if mf.Settings.Knowledge = trees; trees.Budget < 0 {
		mf.Settings.Knowledge = nil
	}
	if (mf.Encoder == Encoder{}) {
		return nil
	}

	const tags, keys = 7, 192
	outputs := tags + keys + len(mf.Classes) + 1
	for _, part := range []string{"weight", "bias"} {
		all := m.tensors[headsPrefix+part]
		if all.DType != weights.F16 || len(all.Data)%(2*outputs) != 0 {
			return errDamaged
		}
		size := len(all.Data) / outputs
		for head, rows := range map[string][2]int{clausesHead: {0, tags}, syntaxHead: {tags, tags + keys}, techniquesHead: {tags + keys, outputs}} {
			data := all.Data[rows[0]*size : rows[1]*size]
			m.tensors[headsPrefix+head+"."+part] = weights.Tensor{DType: weights.F16, Shape: []int{len(data) / 2}, Data: data}
		}
	}
	m.tensors[headsPrefix+clausesHead+".transitions"] = m.tensors[headsPrefix+"transitions"]
	m.tensors[headsPrefix+syntaxHead+".distances"] = m.tensors[headsPrefix+"distances"]
	return nil
}
