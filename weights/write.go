package weights

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"
)

// dataAlignment is a cache line, and the width of the widest vector load.
const dataAlignment = 64

// Write writes tensors and metadata, which may be nil, as a safetensors file.
// The same arguments give the same bytes. The data starts on a 64-byte boundary
// and each tensor on a multiple of its element's size. Nothing is written if a
// tensor's shape and bytes disagree.
func Write(w io.Writer, tensors map[string]Tensor, metadata map[string]string) error {
	// The widest elements go first, as the format allows no padding between tensors.
	names := slices.SortedFunc(maps.Keys(tensors), func(a, b string) int {
		return cmp.Or(cmp.Compare(tensors[b].DType.size(), tensors[a].DType.size()), cmp.Compare(a, b))
	})
	header, err := encodeHeader(names, tensors, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := w.Write(tensors[name].Data); err != nil {
			return err
		}
	}
	return nil
}

// encodeHeader returns all that stands before the data, for tensors laid out
// in the order of names.
func encodeHeader(names []string, tensors map[string]Tensor, metadata map[string]string) ([]byte, error) {
	fields := make(map[string]any, len(names)+1)
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("metadata %q: not UTF-8", key)
		}
	}
	if len(metadata) > 0 {
		fields[metadataKey] = metadata
	}
	var at int64
	for _, name := range names {
		t := tensors[name]
		if name == metadataKey || !utf8.ValidString(name) {
			return nil, fmt.Errorf("tensor %q: the name is not allowed", name)
		}
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		end := at + int64(len(t.Data))
		fields[name] = entry{t.DType, append([]int{}, t.Shape...), []int64{at, end}}
		at = end
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	padding := -(lengthSize + len(header)) & (dataAlignment - 1)
	header = append(header, bytes.Repeat([]byte{' '}, padding)...)
	if len(header) > maxHeader {
		return nil, fmt.Errorf("safetensors header of %d bytes is over the limit of %d", len(header), maxHeader)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), nil
}
