package document

import (
	"iter"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// describe takes from the text what the file's metadata did not give. Made is
// when the file was made, if that is known.
func (d *Document) describe(made time.Time) {
	if d.Title == "" {
		d.Title = d.titleInText()
	}
	d.Title = shorten(oneLine(d.Title), 300)
	d.findDate(made)
	if d.Publisher == "" {
		d.Publisher = d.publisherInText()
	}
	d.Publisher = shorten(oneLine(d.Publisher), 100)
	d.markFrom(d.Text, d.Root)
}

// describeFromName takes what the name of the document's file says.
func (d *Document) describeFromName(name string) {
	d.MarkFrom(name)
	if guessed := d.DateKind == "" || d.DateKind == DateFile || d.DateKind == DateMentioned; guessed {
		d.setDate(dateInAddress(name), DateAddress)
	}
}

// openingEnd returns the end of the part in which a document says what it is:
// its first two pages with text, or its first 1,500 bytes.
func (d *Document) openingEnd() int {
	if first := d.Page(0); first > 0 {
		return min(d.Pages[min(first, len(d.Pages)-1)].End, 6000)
	}
	return 1500
}

// linesUpTo yields the lines of the nodes that start before end, with their nodes.
func (d *Document) linesUpTo(end int) iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		for n := range d.Root.All() {
			own := n.Own()
			if own.Start >= end {
				return
			}
			for line := range strings.Lines(d.Text[own.Start:min(own.End, end+300)]) {
				if !yield(strings.TrimSpace(line), n) {
					return
				}
			}
		}
	}
}

// titleInText returns the highest heading among the first lines, else the first line.
func (d *Document) titleInText() (title string) {
	level, count := 7, 0
	for line, n := range d.linesUpTo(d.openingEnd()) {
		if n.Tag == Margin || !canBeTitle(line) {
			continue
		}
		if n.Tag == Heading && n.Level < level && (count == 0 || n.Level == 1) {
			title, level = line, n.Level
		} else if count == 0 {
			title = line
			if spans := SplitSentences(line); len(line) > 150 {
				title = shorten(line[spans[0].Start:spans[0].End], 150)
			}
		}
		if count++; count == 4 {
			break
		}
	}
	return strings.TrimPrefix(title, "Title: ")
}

// canBeTitle reports whether line is words, and not only a marking, a date or an address.
func canBeTitle(line string) bool {
	rest := line
	if len(line) < 50 { // a longer one holds more
		rest = withoutDates(withoutMarkings(line))
	}
	return strings.ContainsFunc(rest, unicode.IsLetter) && (strings.Contains(line, " ") || !strings.ContainsAny(line, "./") && len(line) < 30 || line[0] >= 0x80)
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	s = strings.ToValidUTF8(s[:limit], "")
	if i := strings.LastIndexByte(s, ' '); i > limit/2 {
		s = s[:i]
	}
	return s + "…"
}

var copyrightPattern = pattern(`^(?:(?i:©|copyright|\(c\)|by|[12]\d\d\d)[-–, ]*){2,}((?:\p{Lu}[\pL\d&'’-]*(?: |$|\b))+)`)

// publisherInText returns the name in a "Publisher:" line or in the copyright
// notice at a document's edges, else the host of its address.
func (d *Document) publisherInText() string {
	for line := range d.linesUpTo(d.openingEnd()) {
		for _, label := range []string{"Publisher: ", "Published by: ", "Issued by: "} {
			if name, ok := strings.CutPrefix(line, label); ok {
				return name
			}
		}
	}
	const edge = 4000
	for _, text := range []string{d.Text[:min(len(d.Text), edge)], d.Text[max(0, len(d.Text)-edge):]} {
		for _, sign := range []string{"©", "Copyright"} {
			if i := strings.Index(text, sign); i >= 0 && (d.Format == PDF || d.Format == DOCX || sign == "©") {
				if m := copyrightPattern().FindStringSubmatch(text[i:min(len(text), i+120)]); m != nil {
					name := " " + m[1] + " "
					for _, next := range []string{" All ", " Page ", " Rev ", " TLP "} {
						name, _, _ = strings.Cut(name, next)
					}
					return strings.TrimSpace(name)
				}
			}
		}
	}
	return hostOf(d.URL)
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(u.Hostname(), "www.")
}
