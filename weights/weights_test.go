package weights

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/internal/testenv"
)

// raw makes a file of a header and n bytes of data.
func raw(header string, n int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, n))
}

var damaged = []struct {
	data []byte
	want string
}{
	{nil, "not a safetensors file"},
	{[]byte("<!doctype html><title>Sign in</title>"), "not a safetensors file"},
	{[]byte("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer"},
	{[]byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"), "over the limit"},
	{raw(`{"a":{}}`, 0)[:12], "cut short"},
	{raw(`{"a":`, 0), "damaged safetensors header"},
	{raw(`{"__metadata__":{"a":1}}`, 0), "damaged safetensors metadata"},
	{raw(`{"a":null}`, 0), "offsets"},
	{raw(`{"a":{"shape":[1],"data_offsets":[0,4]}}`, 4), "no element type"},
	{raw(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`, 3), "cut short"},
	{raw(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`, 5), "stray bytes"},
	{raw(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[-4,0]}}`, 4), "offsets"},
	{raw(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[4,0]}}`, 4), "offsets"},
	{raw(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[4,8]}}`, 8), "gap"},
	{raw(`{"a":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}}`, 4), "need 8 bytes"},
	{raw(`{"a":{"dtype":"F32","shape":[-1,-1],"data_offsets":[0,4]}}`, 4), "impossible dimension"},
	{raw(`{"a":{"dtype":"U8","shape":[65536,65536,65536,65536],"data_offsets":[0,0]}}`, 0), "impossible dimension"},
	{raw(`{"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},"b":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}}`, 3), "overlap"},
}

func TestDamagedFilesAreRefusedByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	for _, c := range damaged[1:] {
		if err := os.WriteFile(path, c.data, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want the path and %q", c.data, err, c.want)
		}
	}
	if _, err := Open(t.TempDir()); err == nil {
		t.Error("a folder was opened")
	}
}

func TestRoundTrip(t *testing.T) {
	tensor := rapid.Custom(func(t *rapid.T) Tensor {
		dtype := rapid.SampledFrom([]DType{F32, F16, BF16, I8, U8, I32, I64, "BOOL", "F4"}).Draw(t, "dtype")
		shape := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3).Draw(t, "shape")
		size := max(dtype.size(), 1)
		for _, n := range shape {
			size *= n
		}
		return Tensor{dtype, shape, rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "data")}
	})
	rapid.Check(t, func(t *rapid.T) {
		tensors := rapid.MapOf(rapid.String(), tensor).Draw(t, "tensors")
		metadata := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "metadata")
		shift := rapid.IntRange(0, 3).Draw(t, "shift")
		var first, second bytes.Buffer
		first.Write(make([]byte, shift))
		for _, w := range []*bytes.Buffer{&first, &second} {
			if err := Write(w, tensors, metadata); err != nil {
				t.Fatal(err)
			}
		}
		data := first.Bytes()[shift:]
		if !bytes.Equal(data, second.Bytes()) {
			t.Fatal("two writes differ")
		}
		if start := lengthSize + binary.LittleEndian.Uint64(data); start%64 != 0 {
			t.Fatalf("the data starts at %d", start)
		}
		f, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if !maps.Equal(f.Metadata(), metadata) || len(f.Names()) != len(tensors) {
			t.Fatalf("got %q and %q", f.Metadata(), f.Names())
		}
		for name, want := range tensors {
			got, _ := f.Tensor(name)
			if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(got.Data, want.Data) {
				t.Fatalf("%q: got %v, want %v", name, got, want)
			}
			if values, err := got.Float32s(); got.DType == F32 && (err != nil || !bytes.Equal(NewF32(values).Data, want.Data)) {
				t.Fatalf("%q: got %v, %v", name, values, err)
			}
		}
	})
}

func TestWriteRefusesWhatCannotBeReadBack(t *testing.T) {
	for name, tensor := range map[string]Tensor{
		"short":     NewF32([]float32{1, 2, 3}, 2, 2),
		metadataKey: NewF32(nil),
		"\xff":      NewF32(nil),
	} {
		var w bytes.Buffer
		if err := Write(&w, map[string]Tensor{name: tensor}, nil); err == nil || w.Len() > 0 {
			t.Errorf("%q: wrote %d bytes, error %v", name, w.Len(), err)
		}
	}
}

func TestHalfRoundsToNearestEven(t *testing.T) {
	for h := range uint16(halfInfinity) {
		low, high := fromHalf(h), min(fromHalf(h+1), 65536)
		middle := (low + high) / 2
		got := [...]uint16{toHalf(low), toHalf(-low), toHalf(math.Nextafter32(middle, low)), toHalf(middle), toHalf(math.Nextafter32(middle, high))}
		if want := [...]uint16{h, h | halfSign, h, h + h&1, h + 1}; got != want {
			t.Fatalf("around %g: got %x, want %x", low, got, want)
		}
	}
	if nan := fromHalf(toHalf(float32(math.NaN()))); !math.IsNaN(float64(nan)) {
		t.Errorf("NaN became %g", nan)
	}
}

// TestPythonExchange has the reference library read our file and write its own.
func TestPythonExchange(t *testing.T) {
	python, path := testenv.Python(t), filepath.Join(t.TempDir(), "x.safetensors")
	want := []float32{1, -2.5, 0x1p-20, 1024, float32(math.Inf(-1)), 0}
	var ours bytes.Buffer
	if err := Write(&ours, map[string]Tensor{"x": NewF16(want, 2, 3), "scalar": {DType: U8, Data: []byte{7}}}, nil); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-c", `
import sys, safetensors.numpy as st
x = st.load(sys.stdin.buffer.read())["x"]
st.save_file({"F16": x, "F32": x.astype("float32"), "BOOL": x > 0}, sys.argv[1])`, path)
	cmd.Stdin = &ours
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, dtype := range []DType{F32, F16} {
		x, _ := f.Tensor(string(dtype))
		got, err := x.Float32s()
		if err != nil || x.DType != dtype || !slices.Equal(got, want) {
			t.Errorf("%s: got %s %v, %v", dtype, x.DType, got, err)
		}
	}
}

func TestFloat32sSharesAlignedBytes(t *testing.T) {
	x := NewF32([]float32{1, 2, 3, 4})
	values, err := x.Float32s()
	if err != nil || unsafe.Pointer(&values[0]) != unsafe.Pointer(&x.Data[0]) {
		t.Errorf("the values were copied, or failed: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range damaged {
		f.Add(c.data)
	}
	f.Add(raw(`{"__metadata__":{"k":"v"},"a":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}`, 4))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		for name, x := range file.tensors {
			if _, err := x.Float32s(); (err == nil) != (x.DType == F32 || x.DType == F16 || x.DType == BF16) {
				t.Fatalf("%q of type %q: %v", name, x.DType, err)
			}
		}
		var again bytes.Buffer
		if err := Write(&again, file.tensors, file.Metadata()); err != nil {
			t.Fatal(err)
		}
		if _, err := Parse(again.Bytes()); err != nil {
			t.Fatal(err)
		}
	})
}
