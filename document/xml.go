package document

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// isXML reports whether text, which is no HTML, is XML.
func isXML(text, extension string) bool {
	head := strings.TrimSpace(text[:min(len(text), 1024)])
	tag, _, _ := strings.Cut(head, ">")
	return strings.HasPrefix(head, "<?xml") || strings.HasPrefix(tag, "<") && (extension == ".xml" || extension == ".ioc" || strings.Contains(tag, " xmlns"))
}

// readXML reads each element that has text or attributes as a line. Of OpenIOC
// it reads the items as a table.
func readXML(ctx context.Context, text, name string, meta Document) (*Document, error) {
	decoder := xml.NewDecoder(&tagGuard{Reader: strings.NewReader(text)})
	decoder.Entity, decoder.CharsetReader = xml.HTMLEntity, func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is decoded
	r := xmlReader{builder: newBuilder(), meta: meta}
	r.meta.Format, r.meta.Title = XML, titleFromName(name)
	for nodes := 0; ctx.Err() == nil; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if errors.Is(err, ErrLimit) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w XML: %w", ErrDamaged, err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			nodes += 1 + len(token.Attr)/4
			r.start(token)
		case xml.EndElement:
			r.path = r.path[:len(r.path)-1]
		case xml.CharData:
			nodes += r.characters(strings.TrimSpace(string(token)))
		case xml.Comment:
			r.meta.MarkFrom(string(token))
		}
		if len(r.path) > MaxNesting {
			return nil, errNesting
		} else if err := checkSize(len(r.text), nodes); err != nil {
			return nil, err
		}
	}
	r.valueTable(r.items)
	if err := cmp.Or(ctx.Err(), checkSize(len(r.text), r.listed)); err != nil {
		return nil, err
	}
	return r.document(r.meta), nil
}

type xmlReader struct {
	*builder
	meta  Document
	path  []string      // the names of the open elements
	item  listedValue   // of OpenIOC, so far
	items []listedValue // that are whole
}

func (r *xmlReader) start(e xml.StartElement) {
	name := shorten(e.Name.Local, 60)
	if r.path = append(r.path, name); len(r.path) == 1 && (name == "ioc" || name == "OpenIOC") {
		r.meta.Format = OpenIOC
	}
	var attributes []string
	for _, a := range e.Attr {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" && a.Name.Local != "schemaLocation" {
			attributes = append(attributes, a.Name.Local+": "+a.Value)
		}
	}
	switch line := name + " " + strings.Join(attributes, " "); {
	case r.meta.Format != OpenIOC && len(attributes) > 0:
		r.leaf(Paragraph, line)
	case name == "IndicatorItem":
		r.item = listedValue{indicator: true, reason: "an OpenIOC item"}
		if strings.HasSuffix(xmlAttr(e, "condition"), "not") || xmlAttr(e, "negate") == "true" {
			r.item = listedValue{reason: "the OpenIOC item is negated"}
		}
	case name == "Context":
		r.item.kind = shorten(xmlAttr(e, "search"), 100)
		if r.item.indicator && !hasWord(r.item.kind, "md", "sha", "dns", "host", "hostname", "ip", "url", "uri", "from") && !strings.Contains(r.item.kind, "DnsEntry") {
			r.item.indicator, r.item.reason = false, "" // such as a string in a file: its context decides
		}
		if strings.HasSuffix(r.item.kind, "FileName") {
			r.item.indicator, r.item.reason = false, "OpenIOC gives it as a file name"
		}
	default:
		r.meta.MarkFrom(line)
	}
}

// characters adds an element's text, and returns how many nodes that takes beyond the element's own.
func (r *xmlReader) characters(text string) (nodes int) {
	if text == "" || len(r.path) == 0 {
		return 0
	}
	switch name := r.path[len(r.path)-1]; {
	case r.meta.Format != OpenIOC:
	case name == "Content":
		r.item.value = text
		r.items = append(r.items, r.item)
		return 4
	case name == "short_description":
		r.meta.Title = text
	case name == "authored_by":
		r.meta.Publisher = text
	case name == "authored_date":
		if date, err := ParseDate(text); err == nil {
			r.meta.setDate(date, DatePublished)
		}
	}
	r.leaf(Paragraph, r.path[len(r.path)-1]+": "+text)
	return 1
}
