package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

const (
	md5A    = "0f3a9c1de5b7482690acfe13579bd246"
	md5B    = "7be41d08c2a9f6355e0d1c4b8a7f9e32"
	sha1A   = "c4d2e1f0a9b8376554d3c2b1a0f9e8d7c6b5a493"
	sha256A = md5A + md5B
)

// read reads data and checks the invariants of the result.
func read[T string | []byte](t *testing.T, name string, data T) *Document {
	t.Helper()
	d, err := Read(t.Context(), bytes.NewReader([]byte(data)), Options{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	checkInvariants(t, d)
	return d
}

func checkInvariants(t interface{ Fatalf(string, ...any) }, d *Document) {
	if !utf8.ValidString(d.Text) || !utf8.ValidString(d.Title) {
		t.Fatalf("invalid UTF-8 in %q or %q", d.Text, d.Title)
	}
	inOrder := func(what string, outer Span, spans []Span) {
		at := outer.Start
		for _, s := range spans {
			if s.Start < at || s.End < s.Start || s.End > outer.End {
				t.Fatalf("%s %v of %v in %q", what, spans, outer, d.Text)
			}
			at = s.End
		}
	}
	for n := range d.Root.All() {
		var children []Span
		for _, child := range n.Children {
			if children = append(children, child.Span); child.Parent != n {
				t.Fatalf("a %s has the wrong parent", child.Tag)
			}
		}
		inOrder("children", n.Span, children)
	}
	var sentences, links []Span
	for s := range d.Sentences() {
		sentences = append(sentences, s.Span)
	}
	for _, l := range d.Links {
		links = append(links, l.Span)
	}
	var declared, sighted []Span
	for _, declaration := range d.Declarations {
		declared = append(declared, declaration.Span)
	}
	for _, s := range d.sightings {
		sighted = append(sighted, s.Span)
	}
	inOrder("declarations", d.Root.Span, declared)
	inOrder("sightings", d.Root.Span, sighted)
	inOrder("sentences", d.Root.Span, sentences)
	inOrder("links", d.Root.Span, links)
	inOrder("pages", d.Root.Span, d.Pages)
}

// wantTree compares the tree, without its body element and its indentation.
func wantTree(t *testing.T, d *Document, want string) {
	t.Helper()
	var got strings.Builder
	for line := range strings.Lines(d.HTML()) {
		got.WriteString(strings.TrimSpace(line))
	}
	if got := strings.TrimSuffix(strings.TrimPrefix(got.String(), "<body>"), "</body>"); got != strings.ReplaceAll(want, "\n", "") {
		t.Errorf("got\n%s\nwant\n%s", d.HTML(), want)
	}
}

// pdfOf numbers objects from 1 and writes them as a file whose catalog is the first.
func pdfOf(objects ...string) []byte {
	data, xref := []byte("%PDF-1.7\n"), ""
	for i, object := range objects {
		xref += fmt.Sprintf("%010d 00000 n \n", len(data))
		data = fmt.Appendf(data, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(data, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, xref, len(data))
}

func stream(dict, data string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", dict, len(data), data)
}

// pagesOf returns a PDF with the given content streams. Its fonts are /R, /B
// (bold), /M (typewriter) and /X, which is object 3, the first of extra; its
// form /Form is object 3 too.
func pagesOf(extra []string, contents ...string) []byte {
	objects, kids := append([]string{"<</Type/Catalog/Pages 2 0 R>>", ""}, extra...), ""
	for _, content := range contents {
		if !strings.HasPrefix(content, "<<") {
			content = stream("", content)
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2), content)
	}
	objects[1] = fmt.Sprintf(`<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 600 800]/Resources<</XObject<</Form 3 0 R>>/Font<</X 3 0 R
		/R<</Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>/B<</Subtype/Type1/BaseFont/Helvetica-Bold>>/M<</Subtype/Type1/BaseFont/Courier>>>>>>>>`, kids, len(contents))
	return pdfOf(objects...)
}

// at shows lines in 10 points of the font R, from x and y (downwards) on.
func at(x, y int, lines ...string) string { return set("R", 10, x, y, lines...) }

func set(font string, size, x, y int, lines ...string) string {
	content := fmt.Sprintf("BT /%s %d Tf %d TL %d %d Td\n", font, size, size+2, x, 800-y)
	for _, line := range lines {
		content += "(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(line) + ") Tj T*\n"
	}
	return content + "ET\n"
}

// zipOf writes names and contents, given in turn, as an archive.
func zipOf(t testing.TB, parts ...string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(parts); i += 2 {
		w, err := archive.Create(parts[i])
		if err == nil {
			_, err = io.WriteString(w, parts[i+1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func wordBody(content string) string {
	return `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>` + content + `</w:body></w:document>`
}
