package document

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// extensions are those of the files that hold a format which [Read] takes.
var extensions = strings.Fields(".pdf .html .htm .xhtml .mht .mhtml .md .markdown .docx .docm .xlsx .xlsm .pptx .eml .mbox .csv .tsv .txt .json .jsonl .ndjson .xml .ioc")

// Extension returns the extension of a file's name in lower case, not counting
// ".gz", and whether it is that of a format which [Read] takes.
func Extension(name string) (extension string, readable bool) {
	extension = filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return extension, slices.Contains(extensions, extension)
}

// parse reads data in the format that it has.
func parse(ctx context.Context, data []byte, opts Options) (*Document, error) {
	meta := Document{URL: opts.URL}
	extension, _ := Extension(opts.Name)
	switch {
	case isMail(data, extension):
		return readMail(ctx, data, opts)
	case isPDF(data):
		return readPDF(ctx, data, opts.Password, meta)
	case isZip(data):
		return readOffice(ctx, data, opts.Name, meta)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) && extension == ".msg":
		return nil, fmt.Errorf("%w (an Outlook message): save it as EML or PDF", ErrUnsupported)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, fmt.Errorf("%w (an old or encrypted Office file): save it as DOCX, XLSX, PPTX or PDF", ErrUnsupported)
	case bytes.HasPrefix(data, []byte(`{\rtf`)):
		return nil, fmt.Errorf("%w (RTF): save it as DOCX or PDF", ErrUnsupported)
	}
	text, err := decode(data, opts.ContentType)
	if err != nil {
		return nil, err
	}
	if isBinary(text, utf8.Valid(data)) {
		return nil, fmt.Errorf("%w (%s): it is not text, or is UTF-16 without a byte-order mark", ErrUnsupported, http.DetectContentType(data))
	}
	if head := []byte(text[:min(len(text), maxMailHeader)]); isMail(head, extension) { // once it is UTF-8 with line feeds
		return readMail(ctx, []byte(text), opts)
	}
	switch comments, body := unwrapJSON(text); {
	case isJSON(body, extension):
		return readJSON(comments, body, opts.Name, meta)
	case isHTML(text, extension):
		return readHTML(text, opts.URL, time.Time{})
	case isXML(text, extension):
		return readXML(ctx, text, opts.Name, meta)
	}
	if err := checkLines(text); err != nil {
		return nil, err
	}
	switch separator, sure := csvSeparator(text); {
	case extension == ".md" || extension == ".markdown" || extension != ".csv" && isMarkdown(text):
		return readMarkdown(text, meta)
	case extension == ".csv" || extension == ".tsv" || sure:
		return readCSV(text, separator, opts.Name, meta)
	}
	return readText(text, meta), nil
}

// decode returns data as [plainText] does, from the charset that it has.
func decode(data []byte, contentType string) (string, error) {
	decoded, err := plaintext.Decode(data, contentType)
	return plainText(string(decoded)), err
}

// checkLines refuses a plain text that is past a limit.
func checkLines(text string) error {
	return checkSize(len(text), strings.Count(text, "\n")+strings.Count(text, "\t"))
}

// isPDF allows for the few stray bytes that some servers put before the header.
func isPDF(data []byte) bool {
	i := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-"))
	return i >= 0 && len(bytes.Trim(data[:i], "\ufeff \t\r\n\x00")) == 0 || i > 0 && !isZip(data) && bytes.HasSuffix(bytes.TrimSpace(data), []byte("%%EOF"))
}

func isZip(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// isBinary reports whether text opens with more control characters than stray ones.
// In UTF-8 only NULs count: text copied from a PDF may be full of the others.
func isBinary(text string, wasUTF8 bool) bool {
	head, controls := text[:min(len(text), 1024)], 0
	for _, c := range []byte(head) {
		if c == 0 || !wasUTF8 && c < ' ' && strings.IndexByte("\t\n\v\f\r\x1b", c) < 0 {
			controls++
		}
	}
	return controls > 1+len(head)/50
}

var colourCode = pattern(`\x1b\[[0-9;]*[mK]`)

// plainText gives text one kind of line end and of space, and takes out a terminal's colours.
func plainText(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode().ReplaceAllString(text, "")
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	text = strings.ReplaceAll(text, "\t\n \u00a0", " ") // how the fonts of PDFs made on a Mac spell a space
	return strings.ReplaceAll(text, "\u00a0", " ")
}

// isHTML reports whether text is a page, or a part of one.
func isHTML(text, extension string) bool {
	head := strings.ToLower(strings.TrimSpace(text[:min(len(text), 8192)]))
	switch {
	case extension == ".html" || extension == ".htm" || extension == ".xhtml":
		return strings.Contains(head, "<") || head == ""
	case !strings.HasPrefix(head, "<"):
		return false
	case strings.Contains(head, "<html") || strings.HasPrefix(head, "<!doctype html"):
		return true
	case extension == ".md" || extension == ".markdown" || isMarkdown(text):
		return false
	}
	for _, tag := range []string{"</p>", "<p>", "<div", "</title>", "<body", "<br", "<table", "</li>", "</h1>", "</h2>", "<pre", "<article"} {
		if strings.Contains(head, tag) {
			return true
		}
	}
	return false
}

var boldPattern = pattern(`\s\*\*\w[^*\n]*\*\*[^*]`)

// isMarkdown reports whether text has marks that plain text hardly has. A line
// that starts with "# " is not enough: lists of indicators have such comments.
func isMarkdown(text string) bool {
	text = "\n" + text[:min(len(text), 64<<10)]
	has := func(marks ...string) (n int) {
		for _, mark := range marks {
			n += min(1, strings.Count(text, mark))
		}
		return n
	}
	return strings.HasPrefix(text, "\n---\n") && has("\ntitle:") > 0 || has("\n```", "|\n|--", "|\n| --", "|\n|:-", "|\n| :-", "--- | ---") > 0 ||
		min(1, has("\n# ", "\n### "))+has("\n\n## ", "](http") >= 2 || has("\n# ", "\n## ", "](http") > 0 && strings.Contains(text, "**") && boldPattern().MatchString(text)
}
