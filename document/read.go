package document

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// Options tell [Read] what the bytes cannot. The zero value works.
type Options struct {
	// Name is the file's name. Its extension settles whether text that could
	// be either is Markdown, CSV or plain, and a TLP marking or a date in it counts.
	Name string
	// Password opens an encrypted PDF.
	Password string
	// URL is where the document came from. Relative links are resolved
	// against it. It is never fetched.
	URL string
	// ContentType is the media type that a server declared, with its charset.
	ContentType string

	depth int // how many mails the document is attached to
}

// Read reads one document, which may be gzipped. The format comes from the
// content. A document without text is an error, [ErrNoText].
func Read(ctx context.Context, r io.Reader, opts Options) (*Document, error) {
	data, err := readAll(r)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, fmt.Errorf("%w of %v for one document", ErrLimit, MaxTime))
	defer cancel()
	sum := digest(data) // now, so that the bytes need not be kept
	d, err := parseInTime(ctx, data, opts)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case strings.TrimSpace(d.Text) == "":
		return nil, fmt.Errorf("%w: the document is empty", ErrNoText)
	}
	d.SHA256 = sum
	d.describeFromName(filepath.Base(opts.Name))
	return d, nil
}

// readAll returns the bytes of r, without gzip.
func readAll(r io.Reader) ([]byte, error) {
	var size int64 // if it is known
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	r, err := plaintext.Gunzip(r)
	if err != nil {
		return nil, fmt.Errorf("%w gzip file: %w", ErrDamaged, err)
	}
	_, zipped := r.(*gzip.Reader)
	buffered := bufio.NewReader(r)
	limit := MaxTextSize
	if head, _ := buffered.Peek(1024); isPDF(head) || isZip(head) {
		limit = MaxFileSize
	}
	tooLarge := fmt.Errorf("%w of %d MiB for the size of a file", ErrLimit, limit>>20)
	var data []byte
	switch rest := io.LimitReader(buffered, int64(limit)+1); {
	case size > int64(limit):
		return nil, tooLarge
	case size > 0 && !zipped: // one buffer of the right size takes half the memory
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(rest)
		data = buffer.Bytes()
	default:
		data, err = io.ReadAll(rest)
	}
	switch {
	case err != nil && zipped:
		return nil, fmt.Errorf("%w gzip file: %w", ErrDamaged, err)
	case err != nil:
		return nil, err
	case len(data) > limit:
		return nil, tooLarge
	}
	return data, nil
}

// parseInTime is parse, but returns as soon as ctx ends: the parsers of HTML
// and Markdown cannot be stopped, and run on to their end.
func parseInTime(ctx context.Context, data []byte, opts Options) (*Document, error) {
	type result struct {
		d   *Document
		err error
	}
	done := make(chan result, 1)
	go func(data []byte) {
		var r result
		defer func() {
			if cause := recover(); cause != nil { // which the caller could not, on this goroutine
				r.err = fmt.Errorf("the reader failed: %v", cause)
			}
			done <- r
		}()
		r.d, r.err = parse(ctx, data, opts)
	}(data)
	select {
	case r := <-done:
		return r.d, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// FromText reads plain text. White space is normalised and lines that were
// only wrapped are joined, so the spans point into the document's Text and not
// into text.
func FromText(text string) *Document {
	d := readText(plainText(text), Document{})
	d.SHA256 = digest([]byte(text))
	return d
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
