// Package pdf reads the text layer of a PDF file: which characters stand where
// on each page. It leaves objects and decryption to pdfcpu, and decodes fonts
// and content streams itself. Section numbers are those of ISO 32000-1.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/filter"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// Limits bound the work on one file.
type Limits struct {
	Pages    int
	Glyphs   int // on one page
	Nesting  int // of the page tree, of objects and of forms
	Objects  int // bytes of all objects, without their streams
	Stream   int // decoded bytes of one stream, or of one page's content
	Expanded int // decoded bytes of all streams, each time that they are used
}

// A LimitError names the limit that a file is past, such as "10 pages".
type LimitError string

func (e LimitError) Error() string { return string(e) }

// ErrPassword is the error of [Open] for a missing or wrong password.
var ErrPassword = errors.New("wrong password")

// Properties are what a file says of itself.
type Properties struct {
	Title, Author string
	Created       time.Time
	// Remarks holds a line for each of the file's properties, and for each
	// annotation on the pages that have been read. XMP is the XML of its metadata.
	Remarks, XMP []byte
}

// A File is an open PDF file. It is not safe for concurrent use.
type File struct {
	Properties

	ctx      context.Context
	xref     *model.XRefTable
	limits   Limits
	expanded int
	pages    []pageNode
	fonts    map[types.IndirectRef]*font
	textless map[types.IndirectRef]bool // forms that are known to show no text
	inflater inflater

	page Page  // the page being read
	err  error // what ends all reading: a limit, or the context
}

// A pageNode is a node of the page tree with what it inherits.
type pageNode struct {
	dict, resources types.Dict
	box             types.Array
}

// Open reads the structure of a file. Any error but [ErrPassword], a
// [LimitError] and that of ctx means that the file is damaged.
func Open(ctx context.Context, data []byte, password string, limits Limits) (f *File, err error) {
	defer survive(&err)
	if end := bytes.LastIndex(data, []byte("%%EOF")); end < 0 || bytes.Contains(data[end:], []byte(" obj")) {
		return nil, errors.New("the file is cut short")
	}
	f = &File{ctx: ctx, limits: limits, fonts: map[types.IndirectRef]*font{}, textless: map[types.IndirectRef]bool{}}
	objects := 0
	for part := range outsideStreams(data) {
		objects += len(part)
	}
	if objects > limits.Objects {
		return nil, f.objectLimit()
	}
	defer func() { // pdfcpu passes over an object that nests too deeply, which then is missing
		if _, named := errors.AsType[LimitError](err); err != nil && !named && !errors.Is(err, ErrPassword) && nesting(data) > limits.Nesting {
			err = limits.nestingError()
		}
	}()
	conf := model.NewStatelessConfiguration()
	conf.Limits.MaxDecodeBytes = int64(limits.Objects)
	conf.Limits.MaxObjectCount, conf.Limits.MaxXRefEntries = limits.Objects/16, limits.Objects/16
	conf.Limits.MaxRecursionDepth = limits.Nesting
	parsed, err := unlock(ctx, data, password, conf)
	switch {
	case errors.Is(err, pdfcpu.ErrWrongPassword):
		return nil, ErrPassword
	case errors.Is(err, filter.ErrDecodeLimitExceeded):
		return nil, f.objectLimit()
	case errors.Is(err, model.ErrMaxRecursionDepthExceeded):
		return nil, f.limits.nestingError()
	case err != nil:
		return nil, err
	}
	f.xref = parsed.XRefTable
	for _, entry := range f.xref.Table {
		if image, ok := entry.Object.(types.StreamDict); ok && image.Dict["Subtype"] == types.Name("Image") {
			image.Raw, image.Content = nil, nil // most of a large file, and never read
			entry.Object = image
		}
		if packed, ok := entry.Object.(types.ObjectStreamDict); ok {
			content, _ := f.decode(nil, packed.StreamDict)
			if objects += len(content); objects > limits.Objects || f.err != nil {
				return nil, f.objectLimit()
			}
		}
	}
	if f.xref.Root == nil {
		return nil, errors.New("it has no catalog")
	}
	root := f.dict(*f.xref.Root)["Pages"]
	if err := f.addPages(root, pageNode{}, map[types.IndirectRef]bool{}, 0); err != nil {
		return nil, err
	}
	if count := int(f.number(f.dict(root)["Count"])); count > len(f.pages) {
		return nil, fmt.Errorf("only %d of its %d pages are there", len(f.pages), count)
	}
	if f.xref.Info != nil {
		info := f.dict(*f.xref.Info)
		f.Title, f.Author = textString(f.bytes(info["Title"])), textString(f.bytes(info["Author"]))
		if created, ok := types.DateTime(textString(f.bytes(info["CreationDate"])), true); ok {
			f.Created = created
		}
		for _, key := range slices.Sorted(maps.Keys(info)) {
			f.remark(key, info[key])
		}
	}
	if metadata, ok := f.resolve(f.dict(*f.xref.Root)["Metadata"]).(types.StreamDict); ok {
		f.XMP, _ = f.decode(nil, metadata)
	}
	return f, nil
}

// remark adds a text string to the remarks.
func (f *File) remark(name string, o types.Object) {
	if text := f.bytes(o); len(text) > 0 {
		if f.charge(4 * len(text)); f.err == nil {
			f.Remarks = fmt.Appendf(f.Remarks, "%s: %s\n", name, textString(text))
		}
	}
}

// survive turns a panic into an error: pdfcpu has some on damaged files.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errPanic, cause)
	}
}

var errPanic = errors.New("its objects cannot be parsed")

func (f *File) objectLimit() error {
	return LimitError(fmt.Sprintf("%d MiB for the objects of a PDF", f.limits.Objects>>20))
}

func (l Limits) nestingError() error {
	return LimitError(fmt.Sprintf("%d for the nesting of objects", l.Nesting))
}

// outsideStreams yields the parts of a file between the data of its streams.
func outsideStreams(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for data := data; len(data) > 0; {
			objects, rest, _ := bytes.Cut(data, []byte("stream"))
			if !yield(objects) {
				return
			}
			if data = rest; len(rest) > 0 && isSpace(rest[0]) && bytes.HasSuffix(bytes.TrimSpace(objects), []byte(">>")) {
				_, data, _ = bytes.Cut(rest, []byte("endstream"))
			}
		}
	}
}

// nesting returns the depth of a file's deepest array or dictionary.
func nesting(data []byte) (deepest int) {
	for part := range outsideStreams(data) {
		l, depth := lexer{data: part}, 0
		for t := l.next(); t.kind != endToken; t = l.next() {
			depth = t.nested(depth)
			deepest, l.scratch = max(deepest, depth), l.scratch[:0]
		}
	}
	return deepest
}

// addPages walks the page tree (7.7.3).
func (f *File) addPages(o types.Object, node pageNode, seen map[types.IndirectRef]bool, depth int) error {
	if ref, ok := o.(types.IndirectRef); ok {
		if seen[ref] {
			return errors.New("its page tree has a cycle")
		}
		seen[ref] = true
	}
	switch node.dict = f.dict(o); {
	case f.err != nil:
		return f.err
	case node.dict == nil:
		return fmt.Errorf("page %d is missing", len(f.pages)+1)
	case depth > f.limits.Nesting:
		return f.limits.nestingError()
	case len(seen) > 4*f.limits.Pages || len(f.pages) == f.limits.Pages:
		return LimitError(fmt.Sprintf("%d pages", f.limits.Pages))
	}
	if resources := f.dict(node.dict["Resources"]); resources != nil {
		node.resources = resources
	}
	if box := f.array(node.dict["MediaBox"]); len(box) == 4 {
		node.box = box
	}
	if node.dict["Kids"] == nil && f.name(node.dict["Type"]) != "Pages" {
		f.pages = append(f.pages, node)
	}
	for _, kid := range f.array(node.dict["Kids"]) {
		if _, ok := kid.(types.IndirectRef); !ok {
			return errors.New("its page tree holds something that is no page")
		}
		if err := f.addPages(kid, node, seen, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Pages returns the number of pages.
func (f *File) Pages() int { return len(f.pages) }

// Page reads the page with index i. The result is valid until the next call.
func (f *File) Page(i int) (page *Page, err error) {
	defer survive(&err)
	node := f.pages[i]
	f.page = Page{Glyphs: f.page.Glyphs[:0], Rules: f.page.Rules[:0], Box: Box{-1e6, -1e6, 1e6, 1e6}}
	if box := f.box(node.box); box.X1 > box.X0 && box.Y1 > box.Y0 {
		f.page.Box = box
	}
	parts := f.array(node.dict["Contents"])
	if parts == nil && node.dict["Contents"] != nil {
		parts = types.Array{node.dict["Contents"]}
	}
	var content []byte
	for _, part := range parts {
		content = append(f.appendStream(content, part), '\n')
	}
	newInterpreter(f).run(content, node.resources)
	for _, o := range f.array(node.dict["Annots"]) {
		annotation := f.dict(o)
		if kind := f.name(annotation["Subtype"]); kind != "Link" {
			f.remark(kind, annotation["Contents"])
			f.remark(textString(f.bytes(annotation["T"])), annotation["V"]) // a field of a form
		}
		if target := f.bytes(f.dict(annotation["A"])["URI"]); len(target) > 0 && len(f.page.Links) < maxLinks {
			f.charge(len(target))
			f.page.Links = append(f.page.Links, Link{f.box(f.array(annotation["Rect"])), strings.ToValidUTF8(string(target), "")})
		}
	}
	return &f.page, f.err
}
