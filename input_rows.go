package ctimill

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctimill/ctimill/document"
)

// A row is a line of a JSON Lines file.
type row struct {
	metadata
	Text   *string `json:"text"`
	Body   *string `json:"body"`
	Format any     `json:"format"`
}

// holdsRows reports whether r is JSON Lines, by its name or its first row.
func holdsRows(name string, r io.Reader) bool {
	if ext := extension(name); ext == ".jsonl" || ext == ".ndjson" {
		return true
	}
	text, err := rowText(r)
	if err != nil {
		return false
	}
	if head, _ := text.Peek(64); !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return false
	}
	for lines := rowScanner(text); lines.Scan(); {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			var first struct{ Text, Body *string }
			return json.Unmarshal(lines.Bytes(), &first) == nil && (first.Text != nil || first.Body != nil)
		}
	}
	return false
}

// rowText returns r without gzip and byte-order mark.
func rowText(r io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), nil
}

func rowScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, document.MaxTextSize)
	return lines
}

// rows yields an input for each row of r, and reports whether to go on.
func rows(name string, r io.Reader, yield func(Input) bool) bool {
	text, err := rowText(r)
	if err != nil {
		return yield(failedInput(name, err))
	}
	lines, number, found := rowScanner(text), 0, false
	for lines.Scan() {
		number++
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		found = true
		if !yield(Input{Source: fmt.Sprintf("%s:%d", name, number), Row: line, read: func(ctx context.Context) (*document.Document, error) { return readRow(ctx, line) }}) {
			return false
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return yield(failedInput(name, fmt.Errorf("line %d is %w of %d MiB; the rest is not read", number+1, document.ErrLimit, document.MaxTextSize>>20)))
	case err != nil:
		return yield(failedInput(name, fmt.Errorf("after line %d: %w", number, err)))
	case !found:
		return yield(failedInput(name, fmt.Errorf("%w: the file has no rows", document.ErrNoText)))
	}
	return true
}

func readRow(ctx context.Context, line []byte) (*document.Document, error) {
	var r row
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, fmt.Errorf("not a valid row: %w", err)
	}
	text := cmp.Or(r.Text, r.Body)
	if text == nil {
		return nil, errors.New(`the row has no "text" or "body"`)
	}
	if *text == "" && r.Body != nil {
		text = r.Body
	}
	format, _ := r.Format.(string)
	return r.read(ctx, strings.NewReader(*text), document.Options{Name: "." + format})
}
