package weights

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// DType is the type of a tensor's elements, as safetensors names it. A file may
// hold types other than these constants; their bytes are passed on as they are.
type DType string

// The element types that models use.
const (
	F32  DType = "F32"
	F16  DType = "F16"
	BF16 DType = "BF16"
	I8   DType = "I8"
	U8   DType = "U8"
	I32  DType = "I32"
	I64  DType = "I64"
)

// size returns the bytes in an element, or 0 if the type is unknown or smaller
// than a byte.
func (d DType) size() int {
	switch d {
	case I8, U8, "BOOL", "F8_E4M3", "F8_E5M2", "F8_E8M0":
		return 1
	case F16, BF16, "I16", "U16":
		return 2
	case F32, I32, "U32":
		return 4
	case I64, "U64", "F64", "C64":
		return 8
	}
	return 0
}

// Tensor is an array of any rank. Data holds its elements in row-major order,
// little-endian. With an empty Shape it is one number.
type Tensor struct {
	DType DType
	Shape []int
	Data  []byte
}

// NewF32 returns an [F32] tensor with a copy of values. With no shape it is a
// vector.
func NewF32(values []float32, shape ...int) Tensor {
	data := make([]byte, 4*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(v))
	}
	return Tensor{F32, shapeOrVector(shape, len(values)), data}
}

// NewF16 is like [NewF32], but rounds each value to the nearest [F16]: 11
// significant bits, and infinity from 65,520 up.
func NewF16(values []float32, shape ...int) Tensor {
	data := make([]byte, 2*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint16(data[2*i:], toHalf(v))
	}
	return Tensor{F16, shapeOrVector(shape, len(values)), data}
}

func shapeOrVector(shape []int, n int) []int {
	if len(shape) == 0 {
		return []int{n}
	}
	return slices.Clone(shape)
}

// check reports whether the type, the shape and the bytes agree.
func (t Tensor) check() error {
	if t.DType == "" {
		return errors.New("no element type")
	}
	size := max(t.DType.size(), 1)
	for _, n := range t.Shape {
		if n < 0 || n > 0 && size > math.MaxInt/n {
			return fmt.Errorf("impossible dimension %d", n)
		}
		size *= n
	}
	if t.DType.size() != 0 && size != len(t.Data) {
		return fmt.Errorf("its type %s and its shape need %d bytes, and it has %d", t.DType, size, len(t.Data))
	}
	return nil
}

// Float32s returns the elements of an [F32], [F16] or [BF16] tensor. Aligned
// F32 data is not copied: the result is then read-only, and lives as long as
// the tensor's [File].
func (t Tensor) Float32s() ([]float32, error) {
	if t.DType != F32 && t.DType != F16 && t.DType != BF16 {
		return nil, fmt.Errorf("elements of type %q: want F32, F16 or BF16", t.DType)
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	n := len(t.Data) / t.DType.size()
	start := unsafe.Pointer(unsafe.SliceData(t.Data))
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if t.DType == F32 && n > 0 && uintptr(start)%4 == 0 && littleEndian {
		return unsafe.Slice((*float32)(start), n), nil
	}
	values := make([]float32, n)
	switch t.DType {
	case F32:
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(t.Data[4*i:]))
		}
	case F16:
		for i := range values {
			values[i] = fromHalf(binary.LittleEndian.Uint16(t.Data[2*i:]))
		}
	case BF16:
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(t.Data[2*i:])) << 16)
		}
	}
	return values, nil
}
