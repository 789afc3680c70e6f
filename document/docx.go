package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// A wordFile is a DOCX file that is being read (ECMA-376).
type wordFile struct {
	ctx             context.Context
	parts           map[string]*zip.File
	expanded, nodes int
	styles          map[string]string // the HTML element that each paragraph style stands for
}

// A relationship leads from a part to another, or to an address.
type relationship struct{ id, kind, target string }

func readDOCX(ctx context.Context, data []byte, meta Document) (*Document, error) {
	d, err := (&wordFile{ctx: ctx, parts: map[string]*zip.File{}, styles: map[string]string{}}).read(data, meta)
	if err != nil && !errors.Is(err, ErrLimit) && !errors.Is(err, ErrUnsupported) {
		return nil, fmt.Errorf("%w DOCX: %w", ErrDamaged, err)
	}
	return d, err
}

func (f *wordFile) read(data []byte, meta Document) (*Document, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > MaxParts {
		return nil, fmt.Errorf("%w of %d for the parts of a DOCX", ErrLimit, MaxParts)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, part := range archive.File {
		f.parts[part.Name] = part
	}
	top, err := f.relationships("")
	if err != nil {
		return nil, err
	}
	main := "word/document.xml"
	for _, r := range top {
		if r.kind == "officeDocument" {
			main = r.target
		}
	}
	if f.parts[main] == nil || !strings.HasPrefix(main, "word/") {
		return nil, fmt.Errorf("%w (a ZIP archive, but no Word document)", ErrUnsupported)
	}
	related, err := f.relationships(main)
	if err != nil {
		return nil, err
	}
	if err := f.readStyles(related); err != nil {
		return nil, err
	}
	body := &html.Node{Type: html.DocumentNode}
	if err := f.convert(main, body); err != nil {
		return nil, err
	}
	margins := &html.Node{Type: html.DocumentNode}
	for _, r := range related {
		if into := map[string]*html.Node{"footnotes": body, "endnotes": body, "header": margins, "footer": margins}[r.kind]; into != nil {
			if err := f.convert(r.target, into); err != nil {
				return nil, err
			}
		}
	}
	b := simplify(body, "")
	for line := range strings.Lines(string(simplify(margins, "").text)) {
		b.leaf(Margin, line)
	}
	if err := checkSize(len(b.text), 0); err != nil {
		return nil, err
	}
	properties, err := f.properties(top)
	if err != nil {
		return nil, err
	}
	meta.Format, meta.Publisher = DOCX, properties["Company"]
	// The title in the properties is often that of a template.
	if title := properties["title"]; strings.Contains(letters(string(b.text[:min(len(b.text), 2000)])), letters(title)) {
		meta.Title = title
	}
	d := b.document(meta)
	if saved, err := ParseDate(cmp.Or(properties["modified"], properties["created"])); err == nil && d.Date.IsZero() {
		d.Date = saved
	}
	return d, nil
}

// tokens calls visit on each token of an XML part.
func (f *wordFile) tokens(name string, visit func(xml.Token)) error {
	part := f.parts[name]
	if part == nil {
		return fmt.Errorf("its part %q is missing", name)
	}
	// Package zip refuses a part that is longer than it says.
	if part.UncompressedSize64 > MaxTextSize {
		return fmt.Errorf("%w of %d MiB for what one part expands to", ErrLimit, MaxTextSize>>20)
	}
	if f.expanded += int(part.UncompressedSize64) + 4096; f.expanded > MaxExpanded {
		return fmt.Errorf("%w of %d MiB for what a file expands to", ErrLimit, MaxExpanded>>20)
	}
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	decoder := xml.NewDecoder(&tagGuard{Reader: r})
	decoder.CharsetReader = charset.NewReaderLabel
	for depth := 0; f.ctx.Err() == nil; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token.(type) {
		case xml.StartElement:
			if depth++; depth > MaxNesting {
				return errNesting
			}
		case xml.EndElement:
			depth--
		}
		if visit(token); f.nodes > MaxNodes {
			return checkSize(0, f.nodes)
		}
	}
	return f.ctx.Err()
}

// A tagGuard refuses XML in which a tag has so many attributes that they fill memory.
type tagGuard struct {
	io.Reader
	attributes int
}

func (g *tagGuard) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if bytes.IndexByte(p[:n], '<') >= 0 {
		g.attributes = 0
	}
	if g.attributes += bytes.Count(p[:n], []byte("=")); g.attributes > MaxNodes/4 {
		return 0, fmt.Errorf("%w of %d for the attributes of an element", ErrLimit, MaxNodes/4)
	}
	return n, err
}

func xmlAttr(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationships returns those of the named part, or of the file if name is "".
func (f *wordFile) relationships(name string) (all []relationship, err error) {
	dir, base := path.Split(name)
	if name = dir + "_rels/" + base + ".rels"; f.parts[name] == nil {
		return nil, nil
	}
	err = f.tokens(name, func(token xml.Token) {
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "Relationship" {
			r := relationship{xmlAttr(e, "Id"), path.Base(xmlAttr(e, "Type")), xmlAttr(e, "Target")}
			if absolute, ok := strings.CutPrefix(r.target, "/"); ok {
				r.target = absolute
			} else if r.kind != "hyperlink" {
				r.target = path.Join(dir, r.target)
			}
			all, f.nodes = append(all, r), f.nodes+1
		}
	})
	return all, err
}

// properties returns the text of the elements of the file's two lists of properties.
func (f *wordFile) properties(top []relationship) (map[string]string, error) {
	values, name := map[string]string{}, ""
	for _, r := range top {
		if r.kind != "core-properties" && r.kind != "extended-properties" || f.parts[r.target] == nil {
			continue
		}
		err := f.tokens(r.target, func(token xml.Token) {
			if e, ok := token.(xml.StartElement); ok {
				name, f.nodes = e.Name.Local, f.nodes+1
			} else if text, ok := token.(xml.CharData); ok {
				values[name] = cmp.Or(values[name], strings.TrimSpace(string(text)))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// readStyles finds the styles of headings, lists and code. A style's name is
// English whatever the language of its id.
func (f *wordFile) readStyles(related []relationship) error {
	for _, r := range related {
		if r.kind != "styles" {
			continue
		}
		id := ""
		return f.tokens(r.target, func(token xml.Token) {
			switch e, _ := token.(xml.StartElement); e.Name.Local {
			case "style":
				id, f.nodes = xmlAttr(e, "styleId"), f.nodes+1
			case "name":
				f.styles[id] = styleElement(xmlAttr(e, "val"))
			case "basedOn":
				f.styles[id] = cmp.Or(f.styles[id], f.styles[xmlAttr(e, "val")])
			case "outlineLvl":
				f.styles[id] = cmp.Or(f.styles[id], outlineElement(xmlAttr(e, "val")))
			}
		})
	}
	return nil
}

// styleElement returns the HTML element for a style's name, or "".
func styleElement(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	switch level, heading := strings.CutPrefix(name, "heading"); {
	case heading && len(level) == 1 && level >= "1" && level <= "9":
		return "h" + min(level, "6")
	case name == "title":
		return "h1"
	case strings.HasPrefix(name, "listbullet") || strings.HasPrefix(name, "listnumber"):
		return "li"
	case strings.HasSuffix(name, "code") || strings.Contains(name, "preformatted"):
		return "pre"
	}
	return ""
}

// outlineElement returns the heading for an outline level, of which 9 is body text.
func outlineElement(level string) string {
	if n, err := strconv.Atoi(level); err == nil && n >= 0 && n < 9 {
		return "h" + strconv.Itoa(min(n+1, 6))
	}
	return ""
}
