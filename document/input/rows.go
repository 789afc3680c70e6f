package input

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/plaintext"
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
	text, err := plaintext.NewReader(r)
	if err != nil {
		return false
	}
	if head, _ := text.Peek(64); !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return false
	}
	for lines := plaintext.Lines(text, document.MaxTextSize); lines.Scan(); {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			var first struct{ Text, Body *string }
			return json.Unmarshal(lines.Bytes(), &first) == nil && (first.Text != nil || first.Body != nil)
		}
	}
	return false
}

// rows yields an input for each row of r, and reports whether to go on.
func rows(name string, r io.Reader, yield func(Input) bool) bool {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return yield(failed(name, err))
	}
	lines, number, found := plaintext.Lines(text, document.MaxTextSize), 0, false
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
		return yield(failed(name, fmt.Errorf("line %d is %w of %d MiB; the rest is not read", number+1, document.ErrLimit, document.MaxTextSize>>20)))
	case err != nil:
		return yield(failed(name, fmt.Errorf("after line %d: %w", number, err)))
	case !found:
		return yield(failed(name, fmt.Errorf("%w: the file has no rows", document.ErrNoText)))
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
