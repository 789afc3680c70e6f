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
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// An officeFile is a DOCX, XLSX or PPTX file that is being read (ECMA-376).
type officeFile struct {
	ctx             context.Context
	parts           map[string]*zip.File
	expanded, nodes int
	err             error             // a limit that a visitor of tokens has met
	styles          map[string]string // the HTML element that each paragraph style stands for
	searched        map[string]bool   // the parts that were searched for a marking
}

// A relationship leads from a part to another, or to an address.
type relationship struct{ id, kind, target string }

// readOffice reads a ZIP archive that is an Office document.
func readOffice(ctx context.Context, data []byte, name string, meta Document) (*Document, error) {
	f := officeFile{ctx: ctx, parts: map[string]*zip.File{}, styles: map[string]string{}, searched: map[string]bool{}}
	d, err := f.read(data, name, meta)
	if err != nil && !errors.Is(err, ErrLimit) && !errors.Is(err, ErrUnsupported) {
		return nil, fmt.Errorf("%w DOCX, XLSX or PPTX file: %w", ErrDamaged, err)
	}
	return d, err
}

func (f *officeFile) read(data []byte, name string, meta Document) (*Document, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > MaxParts {
		return nil, fmt.Errorf("%w of %d for the parts of an Office file", ErrLimit, MaxParts)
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
	var read func(main string, related []relationship, meta *Document) (*builder, error)
	switch folder, _, _ := strings.Cut(main, "/"); {
	case f.parts["content.xml"] != nil && f.parts["mimetype"] != nil:
		return nil, fmt.Errorf("%w (OpenDocument): save it as DOCX, XLSX, PPTX or PDF", ErrUnsupported)
	case path.Ext(main) == ".bin":
		return nil, fmt.Errorf("%w (a binary Excel workbook): save it as XLSX", ErrUnsupported)
	case f.parts[main] != nil && folder == "word":
		meta.Format, read = DOCX, f.readWord
	case folder == "xl":
		meta.Format, meta.Title, read = XLSX, titleFromName(name), f.readWorkbook
	case folder == "ppt":
		meta.Format, read = PPTX, f.readSlides
	default:
		return nil, fmt.Errorf("%w (a ZIP archive, but no Office document): unpack it", ErrUnsupported)
	}
	related, err := f.relationships(main)
	if err != nil {
		return nil, err
	}
	b, err := read(main, related, &meta)
	if err != nil {
		return nil, err
	}
	if err := checkSize(len(b.text), 0); err != nil {
		return nil, err
	}
	properties, err := f.properties(top, &meta)
	if err != nil {
		return nil, err
	}
	// The title in the properties is often that of a template.
	if title := properties["title"]; strings.Contains(letters(string(b.text[:min(len(b.text), 2000)])), letters(title)) {
		meta.Title = cmp.Or(title, meta.Title)
	}
	meta.Publisher = properties["Company"]
	b.made, _ = ParseDate(cmp.Or(properties["modified"], properties["created"]))
	return b.document(meta), nil
}

// markFromRelated marks meta from what is shown on or around the named part
// without being its text: comments, drawings, and a slide's layout and master.
func (f *officeFile) markFromRelated(name string, meta *Document) error {
	related, err := f.relationships(name)
	for _, r := range related {
		shown := r.kind == "comments" || r.kind == "drawing" || r.kind == "slideLayout" || r.kind == "slideMaster"
		if !shown || f.searched[r.target] || f.parts[r.target] == nil {
			continue
		}
		f.searched[r.target] = true
		page := &html.Node{Type: html.DocumentNode}
		if err := f.convert(r.target, page); err != nil {
			return err
		}
		if meta.markFromPage(page); r.kind == "slideLayout" && path.Base(path.Dir(name)) == "slides" {
			if err := f.markFromRelated(r.target, meta); err != nil {
				return err
			}
		}
	}
	return err
}

// tokens calls visit on each token of an XML part.
func (f *officeFile) tokens(name string, visit func(xml.Token)) error {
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
		if visit(token); f.nodes > MaxNodes || f.err != nil {
			return cmp.Or(f.err, checkSize(0, f.nodes))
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
func (f *officeFile) relationships(name string) (all []relationship, err error) {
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

// properties returns the text of the elements of the file's lists of
// properties, and marks meta from them. A sensitivity label is one of these.
func (f *officeFile) properties(top []relationship, meta *Document) (map[string]string, error) {
	values, name := map[string]string{}, ""
	for _, r := range top {
		if !strings.HasSuffix(strings.ToLower(r.kind), "properties") || f.parts[r.target] == nil {
			continue
		}
		err := f.tokens(r.target, func(token xml.Token) {
			switch e := token.(type) {
			case xml.StartElement:
				if custom := strings.HasPrefix(strings.ToLower(r.kind), "custom"); !custom || e.Name.Local == "property" {
					name, f.nodes = cmp.Or(xmlAttr(e, "name"), e.Name.Local), f.nodes+1
				}
			case xml.CharData:
				values[name] = cmp.Or(values[name], strings.TrimSpace(string(e)))
				if name != "lpstr" { // the names of a deck's slides and unused layouts
					meta.MarkFrom(shorten(name, 100) + ": " + string(e))
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
