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
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/plaintext"
)

// A row is an object of JSON that holds a document.
type row struct {
	metadata
	Text   *string `json:"text"`
	Body   *string `json:"body"`
	Format any     `json:"format"`
}

// A layout is the way in which a file holds its documents.
type layout int

const (
	oneDocument layout = iota
	rowALine           // JSON Lines
	rowsInArray
	loneRow    // a text file that is one object
	rowsInTurn // objects that take several lines each, or just one such
)

// layoutOf tells the layout of r by its name or its first row.
func layoutOf(name string, r io.Reader) layout {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return oneDocument
	}
	extension, _ := document.Extension(name)
	head, _ := text.Peek(64)
	head = bytes.TrimSpace(head)
	inArray, namedLines := bytes.HasPrefix(head, []byte("[")), extension == ".jsonl" || extension == ".ndjson"
	var raw json.RawMessage
	more := false
	if inArray || bytes.HasPrefix(head, []byte("{")) {
		decoder := json.NewDecoder(io.LimitReader(text, document.MaxTextSize))
		if inArray {
			_, _ = decoder.Token() // the bracket that was seen
		}
		_ = decoder.Decode(&raw) // what is no JSON is no row
		more = decoder.More()
	}
	var first struct{ Text, Body *string }
	switch err := json.Unmarshal(raw, &first); {
	case (err != nil || first.Text == nil && first.Body == nil) && namedLines:
		return rowALine // each bad line gets its error
	case err != nil || first.Text == nil && first.Body == nil:
		return oneDocument
	case inArray:
		return rowsInArray
	case extension == ".txt" && !more:
		return loneRow
	case bytes.ContainsAny(raw, "\r\n"):
		return rowsInTurn
	}
	return rowALine
}

// rows yields an input for each row of r, and reports whether to go on.
func (l layout) rows(name string, r io.Reader, side sidecar, yield func(Input) bool) bool {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return yield(failed(name, err))
	}
	found := false
	each := func(number int, data []byte) bool {
		found = true
		source := name
		if l != loneRow {
			source = fmt.Sprintf("%s:%d", name, number)
		}
		return yield(Input{Source: source, Row: data, read: func(ctx context.Context) (*document.Document, error) {
			return readRow(ctx, data, name, side)
		}})
	}
	var more bool
	if l == rowALine {
		more, err = eachLine(text, each)
	} else {
		more, err = eachValue(text, l == rowsInArray, each)
	}
	switch {
	case err != nil:
		return yield(failed(name, err))
	case !found:
		return yield(failed(name, fmt.Errorf("%w: the file has no rows", document.ErrNoText)))
	}
	return more
}

func errLongRow(unit string, number int) error {
	return fmt.Errorf("%s %d is %w of %d MiB; the rest is not read", unit, number, document.ErrLimit, document.MaxTextSize>>20)
}

// eachLine calls visit on the lines that are not empty, as long as it returns true.
func eachLine(r io.Reader, visit func(number int, line []byte) bool) (more bool, err error) {
	lines, number := plaintext.Lines(r, document.MaxTextSize), 0
	for lines.Scan() {
		number++
		if line := bytes.Clone(bytes.TrimSpace(lines.Bytes())); len(line) > 0 && !visit(number, line) {
			return false, nil
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return true, errLongRow("line", number+1)
	} else if err != nil {
		return true, fmt.Errorf("after line %d: %w", number, err)
	}
	return true, nil
}

// eachValue does the same for the items of an array, or for values that follow each other.
func eachValue(r io.Reader, inArray bool, visit func(number int, value []byte) bool) (more bool, err error) {
	limited := &io.LimitedReader{R: r, N: document.MaxTextSize}
	decoder, number := json.NewDecoder(limited), 0
	if inArray {
		_, err = decoder.Token()
	}
	for err == nil && decoder.More() {
		var value json.RawMessage
		if err = decoder.Decode(&value); err == nil {
			if number, limited.N = number+1, document.MaxTextSize; !visit(number, value) {
				return false, nil
			}
		}
	}
	if err == nil && inArray {
		_, err = decoder.Token()
	}
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return true, nil
		}
		err = cmp.Or(err, errors.New("more follows the rows"))
	}
	if limited.N <= 0 {
		return true, errLongRow("row", number+1)
	}
	return true, fmt.Errorf("%w JSON after row %d: %w", document.ErrDamaged, number, err)
}

// readRow reads a row of the named file. The side file's title, date, address
// and publisher are for the rows that give none.
func readRow(ctx context.Context, data []byte, name string, side sidecar) (*document.Document, error) {
	var r row
	others, err := unmarshal(data, &r)
	if err != nil {
		return nil, fmt.Errorf("not a valid row: %w", err)
	}
	text := cmp.Or(r.Text, r.Body)
	if text == nil {
		return nil, errors.New(`the row has no "text" or "body"`)
	}
	if *text == "" && r.Body != nil {
		text = r.Body
	} else if r.Body != nil && text != r.Body {
		others += *r.Body
	}
	format, _ := r.Format.(string)
	if format == string(document.JSON) || format == string(document.XML) { // the text that was read from such a file is plain
		format = ""
	}
	d, err := document.Read(ctx, strings.NewReader(*text), document.Options{Name: "." + format, URL: r.URL, ContentType: r.Type})
	if err != nil {
		return nil, err
	}
	r.others = others + "\n" + filepath.Base(name)
	if err := r.describe(d); err != nil {
		return nil, err
	}
	side.URL, side.Title, side.Publisher = cmp.Or(r.URL, side.URL), cmp.Or(r.Title, side.Title), cmp.Or(r.Publisher, side.Publisher)
	if d.DateKind == document.DateGiven {
		side.Date = nil
	}
	return d, side.describe(d)
}
