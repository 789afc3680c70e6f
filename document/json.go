package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// A jsonValue is a value of JSON whose fields keep their order. A nil one is
// missing, and has no fields, items or text.
type jsonValue struct {
	key      string // under which it stands in an object
	text     string // of a string, a number or a truth value
	children []jsonValue
	kind     json.Delim // '{', '[', or 0
}

// field returns the field with the given name.
func (v *jsonValue) field(name string) *jsonValue {
	if v != nil {
		if i := slices.IndexFunc(v.children, func(child jsonValue) bool { return child.key == name }); i >= 0 {
			return &v.children[i]
		}
	}
	return nil
}

// get returns the text of a field.
func (v *jsonValue) get(name string) string {
	if field := v.field(name); field != nil {
		return field.text
	}
	return ""
}

// items yields the items of an array, or else v itself.
func (v *jsonValue) items() iter.Seq[*jsonValue] {
	return func(yield func(*jsonValue) bool) {
		if v != nil && v.kind != '[' {
			yield(v)
			return
		}
		for i := 0; v != nil && i < len(v.children); i++ {
			if !yield(&v.children[i]) {
				return
			}
		}
	}
}

// all yields v and all the values in it.
func (v *jsonValue) all(yield func(*jsonValue) bool) {
	var walk func(*jsonValue) bool
	walk = func(v *jsonValue) bool {
		more := yield(v)
		for i := 0; more && i < len(v.children); i++ {
			more = walk(&v.children[i])
		}
		return more
	}
	walk(v)
}

// flat returns all that v holds on one line.
func (v *jsonValue) flat() string {
	if v == nil {
		return ""
	} else if v.kind == 0 {
		return v.text
	}
	var parts []string
	for inner := range v.all {
		if inner.text != "" && inner.key != "" {
			parts = append(parts, inner.key+": "+inner.text)
		} else if inner.text != "" {
			parts = append(parts, inner.text)
		}
	}
	return strings.Join(parts, ", ")
}

var opensJSON = pattern(`^\s*(\[\s*\{|\{|\[)\s*"`)

var beforeJSON = pattern("^\\s*(```json\\n)?(//.*\\n\\s*)*")

// unwrapJSON returns the comments that text starts with, and the rest without
// the fence in which JSON is pasted.
func unwrapJSON(text string) (comments, body string) {
	head := beforeJSON().FindString(text[:min(len(text), 1024)])
	comments, fenced := strings.CutPrefix(strings.TrimSpace(head), "```json")
	if body = text[len(head):]; fenced {
		body = strings.TrimSuffix(strings.TrimSpace(body), "```")
	}
	return comments, body
}

// isJSON reports whether text is JSON, or is named so and opens like it.
func isJSON(text, extension string) bool {
	if !opensJSON().MatchString(text[:min(len(text), 1024)]) {
		return false
	}
	if extension == ".json" {
		return true
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// parseJSON reads one value, or several as an array.
func parseJSON(text string) (*jsonValue, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	open, key, hasKey := []jsonValue{{kind: '['}}, "", false
	for values := 0; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && len(open) > 1:
			return nil, fmt.Errorf("%w JSON: the file is cut short", ErrDamaged)
		case errors.Is(err, io.EOF) && len(open[0].children) == 1:
			return &open[0].children[0], nil
		case errors.Is(err, io.EOF):
			return &open[0], nil
		case err != nil:
			return nil, fmt.Errorf("%w JSON in line %d: %w", ErrDamaged, 1+strings.Count(text[:decoder.InputOffset()], "\n"), err)
		}
		v := jsonValue{key: key}
		switch token := token.(type) {
		case json.Delim:
			if v.kind = token; token == '}' || token == ']' {
				v, open = open[len(open)-1], open[:len(open)-1]
				break
			}
			if open, key, hasKey = append(open, v), "", false; len(open) > MaxNesting {
				return nil, errNesting
			}
			continue
		case string:
			if v.text = token; open[len(open)-1].kind == '{' && !hasKey {
				key, hasKey = token, true
				continue
			}
		case json.Number, bool:
			v.text = fmt.Sprint(token)
		}
		parent := &open[len(open)-1]
		parent.children, key, hasKey = append(parent.children, v), "", false
		if values++; values > MaxNodes {
			return nil, checkSize(0, values)
		}
	}
}

// readJSON reads STIX, MISP, or any other JSON.
func readJSON(comments, text, name string, meta Document) (*Document, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	b := newBuilder()
	b.leaf(Paragraph, comments)
	if objects := stixObjects(root); len(objects) > 0 {
		meta.Format = STIX
		b.stix(objects, &meta)
	} else if events := mispEvents(root); len(events) > 0 {
		meta.Format = MISP
		b.misp(events, &meta)
	} else {
		meta.Format, meta.Title = JSON, root.get("title")
		if date, err := ParseDate(root.get("date")); err == nil {
			meta.setDate(date, DatePublished)
		}
		b.json(root, 1)
	}
	if meta.Title == "" {
		meta.Title = titleFromName(name)
	}
	for v := range root.all {
		if meta.Format != STIX || strings.Contains(strings.ToLower(v.key), "tlp") && v.key != "tlp" && v.key != "tlp_2_0" || v.key == "labels" {
			meta.markFromJSON(v)
		}
	}
	if err := checkSize(len(b.text), b.listed); err != nil {
		return nil, err
	}
	return b.document(meta), nil
}

// markFromJSON marks d from a field that may be in no text of the document.
func (d *Document) markFromJSON(v *jsonValue) {
	if namesTLP(v.key) || v.key == "labels" {
		d.MarkFrom(v.key + ": " + v.flat())
	} else if len(v.text) < 200 {
		d.MarkFrom(v.text)
	}
}

// json adds any value: records as a table, an array as a list, and a field as a line.
func (b *builder) json(v *jsonValue, level int) {
	if v.kind == 0 {
		if v.text != "" && v.key != "" {
			b.leaf(Paragraph, v.key+": "+v.text)
		} else {
			b.leaf(Paragraph, v.text)
		}
		return
	}
	if len(v.children) == 0 {
		return
	}
	b.leaf(Heading, v.key).Level = min(level, 6)
	if columns := recordColumns(v); columns != nil {
		b.openTable(columns...)
		for record := range v.items() {
			b.open(Row)
			for _, column := range columns {
				b.leaf(Cell, record.field(column).flat())
			}
			b.close()
		}
		b.closeHeadedTable()
		return
	}
	tag := Div
	if v.kind == '[' && !slices.ContainsFunc(v.children, func(item jsonValue) bool { return item.kind != 0 }) {
		tag = List
	}
	b.open(tag)
	for i := range v.children {
		if tag == List {
			b.leaf(Item, v.children[i].text)
		} else {
			b.json(&v.children[i], level+1)
		}
	}
	b.close()
}

// recordColumns returns the keys of an array of objects that are alike enough for a table.
func recordColumns(v *jsonValue) (columns []string) {
	cells := 0
	for _, record := range v.children {
		if v.kind != '[' || record.kind != '{' {
			return nil
		}
		for _, field := range record.children {
			if cells++; !slices.Contains(columns, field.key) {
				columns = append(columns, field.key)
			}
			nested := slices.ContainsFunc(field.children, func(inner jsonValue) bool { return inner.kind != 0 })
			if len(columns) > 64 || nested || strings.Contains(field.text, "\n") {
				return nil
			}
		}
	}
	if len(columns)*len(v.children) > min(2*cells, MaxNodes) {
		return nil
	}
	return columns
}
