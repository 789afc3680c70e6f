package bert

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// cachePath returns the file for the model's int8 weights, named after all that
// they come from, or "" if they are not to be kept.
func (m *Model) cachePath() string {
	if m.options.CacheDir == "" || m.Precision() != Int8 {
		return ""
	}
	path, err := filepath.Abs(m.path())
	if err != nil {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	key := sha256.New()
	fmt.Fprintln(key, tensor.Int8Layout(), m.config, path, info.Size(), info.ModTime().UnixNano())
	// Some of the weights too, for a file that was replaced with its time kept.
	for i := range m.layers {
		fmt.Fprintln(key, m.checkpoint.get(linearName(i, down) + ".weight").Row(0)[:min(16, m.config.Inner)])
	}
	if a := m.options.Adapter; a != nil && weights.Write(key, a.Tensors(), nil) != nil {
		return ""
	}
	return filepath.Join(m.options.CacheDir, fmt.Sprintf("int8-%x.safetensors", key.Sum(nil)[:16]))
}

var cacheFormat = weights.Format{Name: "ctimill int8 weights", Version: 1}

// readCache maps the int8 weights, and reports whether all were there and whole.
func (m *Model) readCache(path string) bool {
	file, err := cacheFormat.Open(path)
	if err != nil {
		return false
	}
	for part := range len(m.layers) * linears {
		name := linearName(part/linears, part%linears)
		outputs, inputs := m.checkpoint.shape(name + ".weight")
		t, _ := file.Tensor(name)
		packed, err := tensor.RestoreInt8(outputs, inputs, t.Data)
		if err != nil {
			_ = file.Close()
			return false
		}
		m.layers[part/linears].linears[part%linears].int8 = packed
	}
	m.files = append(m.files, file)
	return true
}

// writeCache keeps the int8 weights if it can.
func (m *Model) writeCache(path string) {
	tensors := map[string]weights.Tensor{}
	for i := range m.layers {
		for which, l := range m.layers[i].linears {
			name, data := linearName(i, which), l.int8.Bytes()
			tensors[name] = weights.Tensor{DType: weights.U8, Shape: []int{len(data)}, Data: data}
		}
	}
	if os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		_ = atomicfile.Write(path, func(w io.Writer) error { return cacheFormat.Write(w, tensors, nil) })
	}
}
