package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRefusals(t *testing.T) {
	const catalog = "<</Type/Catalog/Pages 2 0 R>>"
	text := at(50, 200, "Some text.")
	whole := pagesOf(nil, text)
	blank := func(size int) string { return stream("/Filter/FlateDecode", deflated(strings.Repeat(" ", size))) }
	// forms returns a chain of forms, each of which runs the next so many times.
	forms := func(depth, times int) (objects []string) {
		for i := range depth {
			objects = append(objects, stream(fmt.Sprintf("/Subtype/Form/Resources<</XObject<</Form %d 0 R>>>>", i+4), strings.Repeat("/Form Do ", times)))
		}
		return append(objects, stream("/Subtype/Form", "BT ()Tj ET"))
	}
	for _, c := range []struct {
		name string
		data func() []byte
		want error
		says string
	}{
		{"empty", func() []byte { return []byte(" \n") }, ErrNoText, "empty"},
		{"image", func() []byte { return []byte("\x89PNG\r\n\x1a\n\x00\x00") }, ErrUnsupported, "image/png"},
		{"archive", func() []byte { return zipOf(t, "a.txt", "a") }, ErrUnsupported, "no Office document"},
		{"OpenDocument", func() []byte { return zipOf(t, "mimetype", "", "content.xml", "") }, ErrUnsupported, "OpenDocument"},
		{"XML cut short", func() []byte { return []byte(`<?xml version="1.0"?><a>b`) }, ErrDamaged, "XML"},
		{"mail cut short", func() []byte { return []byte(mailOf("multipart/mixed; boundary=b", "--b\n\nSome text")) }, ErrDamaged, "mail"},
		{"encrypted mail", func() []byte { return []byte(mailOf("multipart/encrypted; boundary=b", "--b--")) }, ErrUnsupported, "PGP"},
		{"nested mail", func() []byte { return []byte(strings.Repeat(mailOf("message/rfc822", ""), 20) + "a") }, ErrLimit, "nesting"},
		{"nested JSON", func() []byte { return []byte(strings.Repeat(`{"a":`, 600) + "1" + strings.Repeat("}", 600)) }, ErrLimit, "nesting"},
		{"gzip cut short", func() []byte { return []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00\x4b") }, ErrDamaged, "gzip"},
		{"large text", func() []byte { return bytes.Repeat([]byte("a"), MaxTextSize+1) }, ErrLimit, "64 MiB"},
		{"many lines", func() []byte { return bytes.Repeat([]byte("a\n"), MaxNodes+1) }, ErrLimit, "lines"},
		{"nested tags", func() []byte { return bytes.Repeat([]byte("<div>"), 100_000) }, ErrLimit, "nesting"},
		{"nested quotes", func() []byte { return []byte("```\n```\n" + strings.Repeat("> ", 100_000) + "a") }, ErrLimit, "nesting"},
		{"many tags", func() []byte { return bytes.Repeat([]byte("</p>"), MaxElements+1) }, ErrLimit, "elements"},
		{"open links", func() []byte { return []byte("```\n```\n" + strings.Repeat("[a](", 100_000)) }, ErrLimit, "nesting"},
		{"padded table", func() []byte {
			return []byte(strings.Repeat("|a", 3000) + "|\n" + strings.Repeat("|--", 3000) + strings.Repeat("\na", 3000))
		}, ErrLimit, "elements"},

		{"DOCX cut short", func() []byte { return zipOf(t, "word/document.xml", wordSample)[:200] }, ErrDamaged, "DOCX"},
		{"DOCX with broken XML", func() []byte { return zipOf(t, "word/document.xml", wordSample[:400]) }, ErrDamaged, "XML"},
		{"DOCX bomb", func() []byte { return zipOf(t, "word/document.xml", strings.Repeat(" ", MaxTextSize+1)) }, ErrLimit, "expands"},
		{"nested DOCX", func() []byte { return zipOf(t, "word/document.xml", strings.Repeat("<p>", 100_000)) }, ErrLimit, "nesting"},

		{"PDF without text", func() []byte { return pagesOf(nil, "0 0 9 9 re f") }, ErrNoText, "no text layer"},
		{"PDF cut short", func() []byte { return whole[:len(whole)-30] }, ErrDamaged, "cut short"},
		{"PDF bomb", func() []byte { return pagesOf(nil, blank(MaxTextSize+1)) }, ErrLimit, "one stream"},
		{"PDF of many forms", func() []byte { return pagesOf(forms(12, 10), text+"/Form Do") }, ErrLimit, "a file expands"},
		{"PDF of nested forms", func() []byte { return pagesOf(forms(MaxNesting+1, 1), "/Form Do") }, ErrLimit, "nesting"},
		{"PDF of nested arrays", func() []byte { return pdfOf(catalog, strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)) }, ErrLimit, "nesting"},
		{"page of nested arrays", func() []byte { return pagesOf(nil, text+strings.Repeat("[", MaxNesting+1)) }, ErrLimit, "nesting"},
		{"PDF of many pages", func() []byte { return pagesOf(nil, make([]string, MaxPages+1)...) }, ErrLimit, "10000 pages"},
		{"crowded page", func() []byte {
			return pagesOf(nil, "BT /M 10 Tf -6 Tc 9 9 Td("+strings.Repeat("a", MaxPageText+1)+")Tj")
		}, ErrLimit, "on a page"},
		{"form that runs itself", func() []byte { return pagesOf([]string{stream("/Subtype/Form", "/Form Do")}, "/Form Do") }, ErrDamaged, "cycle"},
		{"cyclic page tree", func() []byte { return pdfOf(catalog, "<</Type/Pages/Kids[3 0 R]>>", "<</Type/Pages/Kids[2 0 R]>>") }, ErrDamaged, "cycle"},
		{"cyclic references", func() []byte { return pdfOf(catalog, "3 0 R", "2 0 R") }, ErrDamaged, "cycle"},
		{"missing page", func() []byte { return pdfOf(catalog, "<</Type/Pages/Kids[9 0 R]/Count 1>>") }, ErrDamaged, "page 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Read(t.Context(), bytes.NewReader(c.data()), Options{}); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want %v with %q", err, c.want, c.says)
			}
		})
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large.pdf"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte("%PDF-1.7"), 0); errors.Join(err, file.Truncate(MaxFileSize+1)) != nil {
		t.Fatal("cannot make a sparse file")
	}
	_, err = Read(t.Context(), file, Options{})
	if read, _ := file.Seek(0, io.SeekCurrent); !errors.Is(err, ErrLimit) || read > 1<<16 {
		t.Errorf("got %v after %d bytes", err, read)
	}
}

func TestOpenStylesAreNotCopied(t *testing.T) {
	page := "<html><p>"
	for i := range 400 {
		page += fmt.Sprintf("<b id=%d><<i>i id=%[1]d><code class=c%[1]d></code>", i)
	}
	root, err := parseHTML(page + strings.Repeat("<p>a", 100))
	if err != nil {
		t.Fatal(err)
	}
	if nodes := len(slices.Collect(root.LastChild.LastChild.LastChild.Descendants())); nodes != 1 {
		t.Errorf("the last paragraph holds %d nodes", nodes)
	}
}

func TestReadEndsWithItsContext(t *testing.T) {
	cause := errors.New("out of time")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Nanosecond, cause)
	defer cancel()
	<-ctx.Done()
	if _, err := Read(ctx, bytes.NewReader(pagesOf(nil, at(50, 200, "Text."))), Options{}); !errors.Is(err, cause) {
		t.Error(err)
	}
}
