package document

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/document/internal/layout"
	"github.com/ctimill/ctimill/document/internal/pdf"
	"github.com/ctimill/ctimill/document/internal/wrap"
	"github.com/ctimill/ctimill/ioc"
)

// describePDF ends the work on a PDF. What its pages show counts for more than
// its properties, which often come from a template or from printing.
func describePDF(b *builder, meta Document, file pdf.Properties, blocks []layout.Block) *Document {
	title, site := pdfTitle(oneLine(shorten(file.Title, 1000)), blocks)
	address, host := printedAddress(blocks)
	meta.Title, meta.URL = title, cmp.Or(meta.URL, address)
	if hasWord(file.Author, "inc", "incorporated", "ltd", "gmbh", "corporation", "labs", "lab", "cert", "center", "centre", "agency") {
		meta.Publisher = file.Author
	}
	meta.MarkFrom(string(file.Remarks))
	meta.MarkFrom(string(file.XMP))
	b.made = file.Created.UTC()
	d := b.document(meta)
	d.Publisher = cmp.Or(d.Publisher, site, host)
	return d
}

// A coverText is a block of the first pages that could be a title.
type coverText struct {
	text    string
	size    float32
	page    int
	heading bool
}

func coverTexts(blocks []layout.Block) (texts []coverText) {
	for _, block := range blocks {
		if len(block.Lines) == 0 || block.Kind == layout.Margin {
			continue
		}
		first := block.Lines[0]
		if len(texts) > 0 && first.Page > texts[0].page+1 || len(texts) == 200 {
			break
		}
		var lines []wrap.Line
		for _, line := range block.Lines[:min(len(block.Lines), 6)] {
			lines = append(lines, wrap.Line{Text: shorten(line.Text, 300), Full: true})
		}
		if text := oneLine(strings.Join(wrap.Join(lines, "", false), "")); len(text) > 3 && canBeTitle(text) {
			texts = append(texts, coverText{text, first.Size, first.Page, block.Kind == layout.Heading})
		}
	}
	return texts
}

// pdfTitle returns the stated title if the first pages show it, with the name
// of the site that a browser added to it. Else it returns the largest text on
// the first page.
func pdfTitle(stated string, blocks []layout.Block) (title, site string) {
	texts := coverTexts(blocks)
	if len(texts) == 0 {
		return "", ""
	}
	largest, shown, all := 0, "", make([]string, len(texts))
	for i, t := range texts {
		// A title page may spell out what a logo stands for on the cover.
		again := len(t.text) < 2*len(texts[largest].text) && strings.HasPrefix(t.text, texts[largest].text)
		if t.size > 1.05*texts[largest].size && (t.page == texts[0].page || again) {
			largest = i
		}
		shown, all[i] = shown+letters(t.text), t.text
	}
	title = texts[largest].text
	short, _ := splitTitle(stated, "", all)
	if key := letters(short); strings.Contains(short, " ") && strings.Contains(shown, key) && (len(key) >= len(letters(title)) || len(key) > 25) {
		if _, site, _ = strings.Cut(stated[strings.Index(stated, short)+len(short):], "| "); strings.Contains(site, "|") {
			site = ""
		}
		return short, site
	}
	if largest+1 < len(texts) && (strings.HasSuffix(title, ":") || isSubtitle(texts[largest+1], texts[largest])) {
		title = strings.TrimSuffix(title, ":") + ": " + texts[largest+1].text
	}
	return shorten(title, 200), ""
}

// isSubtitle reports whether t completes a title of a few words, and is no byline.
func isSubtitle(t, title coverText) bool {
	return t.heading && t.page == title.page && strings.Count(title.text, " ") < 5 && strings.Count(t.text, " ") > 2 && !strings.Contains(t.text, ",") &&
		hasWord(t.text, "part", "of", "the", "a", "an", "with", "to", "in") && !hasWord(t.text, "by", "contents", "university")
}

// letters returns the letters and digits of s in lower case.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// printedAddress returns the address that a browser printed in a margin, and
// the host of any address that stands in a margin or right below the title.
func printedAddress(blocks []layout.Block) (address, host string) {
	for i, block := range blocks[:min(len(blocks), 200)] {
		byline := i == 1 && len(blocks) > 10 && blocks[0].Level == 1 && block.Kind == layout.Paragraph && len(block.Lines) == 1 && !strings.Contains(block.Lines[0].Text, " ")
		if block.Kind != layout.Margin && !byline {
			continue
		}
		text := block.Lines[0].Text
		for _, found := range ioc.Scan(text) {
			if found.Host == "" || found.Defanged || found.Type == ioc.IPv4 {
				continue
			}
			if host = cmp.Or(host, strings.TrimPrefix(found.Host, "www.")); strings.HasPrefix(text, "http") && strings.Trim(text[found.End:], " 0123456789") == "/" {
				return found.Value, host
			}
		}
	}
	return "", host
}
