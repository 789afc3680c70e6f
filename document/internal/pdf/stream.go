package pdf

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"

	"github.com/pdfcpu/pdfcpu/pkg/filter"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// charge counts n bytes against the limit for the whole file.
func (f *File) charge(n int) {
	if f.expanded += n; f.expanded > f.limits.Expanded && f.err == nil {
		f.err = LimitError(fmt.Sprintf("%d MiB for what a file expands to", f.limits.Expanded>>20))
	}
}

// appendStream appends the data of a stream to dst. If there is no such stream
// or it is corrupt, it appends nothing and marks the page as damaged.
func (f *File) appendStream(dst []byte, o types.Object) []byte {
	stream, ok := f.resolve(o).(types.StreamDict)
	if ok {
		dst, ok = f.decode(dst, stream)
	}
	f.page.Damaged = f.page.Damaged || !ok
	return dst
}

func (f *File) decode(dst []byte, stream types.StreamDict) (out []byte, ok bool) {
	if f.err == nil {
		f.err = f.ctx.Err()
	}
	if f.err != nil || len(stream.Raw) == 0 {
		return dst, true
	}
	var err error
	room := max(1, f.limits.Stream-len(dst))
	if stream.HasSoleFilterNamed(filter.Flate) && stream.FilterPipeline[0].DecodeParms == nil {
		out, err = f.inflater.inflate(dst, stream.Raw, room)
	} else if len(stream.FilterPipeline) == 0 && len(stream.Raw) > 2 && stream.Raw[0] == 0x78 && binary.BigEndian.Uint16(stream.Raw)%31 == 0 {
		return dst, false // compressed, and its dictionary no longer says so
	} else {
		out, err = stream.DecodeLengthWithLimit(-1, int64(room))
		out = append(dst, out...)
	}
	f.charge(max(len(out)-len(dst), len(stream.Raw)) + 64)
	if errors.Is(err, filter.ErrDecodeLimitExceeded) {
		f.err = LimitError(fmt.Sprintf("%d MiB for what one stream expands to", f.limits.Stream>>20))
	}
	if err != nil {
		return dst, false
	}
	return out, true
}

// An inflater reads zlib data. Unlike pdfcpu's filter it reports data that is
// cut short, and unlike package zlib it lets a writer omit the checksum.
type inflater struct{ reader io.ReadCloser }

func (z *inflater) inflate(dst, data []byte, limit int) ([]byte, error) {
	source := bytes.NewReader(data[min(2, len(data)):])
	if z.reader == nil {
		z.reader = flate.NewReader(source)
	} else if err := z.reader.(flate.Resetter).Reset(source, nil); err != nil {
		return dst, err
	}
	buffer := bytes.NewBuffer(dst)
	buffer.Grow(min(4*len(data), limit))
	n, err := buffer.ReadFrom(io.LimitReader(z.reader, int64(limit)+1))
	out, rest := buffer.Bytes(), data[len(data)-source.Len():]
	switch {
	case n > int64(limit):
		err = filter.ErrDecodeLimitExceeded
	case errors.Is(err, io.ErrUnexpectedEOF) && bytes.HasSuffix(bytes.TrimRight(data, "\r\n"), []byte("\x00\x00\xff\xff")):
		err = nil // flushed, but never closed
	case err == nil && len(rest) >= 4 && binary.BigEndian.Uint32(rest) != adler32.Checksum(out[len(dst):]):
		err = errors.New("wrong checksum")
	}
	return out, err
}
