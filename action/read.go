package action

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// maxLine is the length in bytes of the longest line that is read as a row.
const maxLine = 16 << 20

// ReadRows reads JSON Lines, gzipped or not. It stops at the first bad row,
// with an error that begins with name and the line's number.
func ReadRows(r io.Reader, name string) ([]Row, error) {
	text, err := plaintext.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return readJSONLines(text, name, func(Row) error { return nil })
}

// eachLine calls f with each line, trimmed of spaces, and places its error.
func eachLine(r io.Reader, name string, f func(line []byte) error) error {
	lines, number := plaintext.Lines(r, maxLine), 1
	for ; lines.Scan(); number++ {
		err := errors.New("the line is not UTF-8")
		if utf8.Valid(lines.Bytes()) {
			err = f(bytes.TrimSpace(lines.Bytes()))
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB", name, number, maxLine>>20)
	case err != nil:
		return fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return nil
}

func readJSONLines(r io.Reader, name string, check func(Row) error) ([]Row, error) {
	var rows []Row
	err := eachLine(r, name, func(line []byte) error {
		if len(line) == 0 {
			return nil
		}
		row, err := parseRow(line)
		if err != nil {
			return err
		}
		rows = append(rows, row)
		return check(row)
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func tidyIDs(ids []string) {
	for i, id := range ids {
		ids[i] = strings.ToUpper(strings.TrimSpace(id))
	}
}

func parseRow(line []byte) (Row, error) {
	var parsed struct {
		Row
		Doc  any     `json:"doc"`
		Text *string `json:"text"`
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	err := decoder.Decode(&parsed)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return Row{}, fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "Row."), wrong.Value)
	}
	if err != nil || decoder.InputOffset() < int64(len(line)) {
		return Row{}, errors.New(`the line is not one JSON object, such as {"doc": "a", "text": "…"}`)
	}
	if parsed.Text == nil {
		return Row{}, errors.New(`the row has no "text"`)
	}
	row := parsed.Row
	row.Text = *parsed.Text
	for i, s := range row.Spans {
		row.Spans[i].Label, row.Spans[i].Role = spelling(s.Label, allLabels), spelling(s.Role, roles)
		tidyIDs(s.Techniques)
	}
	tidyIDs(row.Techniques)
	row.Stance, row.Kind = spelling(row.Stance, stances), spelling(row.Kind, kinds)
	switch doc := parsed.Doc.(type) {
	case nil:
	case string:
		row.Doc = doc
	case json.Number:
		row.Doc = doc.String()
	default:
		return Row{}, errors.New(`"doc" must be a string or a number`)
	}
	return row, row.check()
}
