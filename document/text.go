package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// readText reads plain text, in which an empty line ends a block.
func readText(text string, meta Document) *Document {
	lines := strings.Split(strings.ToValidUTF8(text, "\ufffd"), "\n")
	r := textReader{builder: newBuilder(), width: wrapWidth(lines)}
	for start, i := 0, 0; i <= len(lines); i++ {
		if n := r.ruleLines(lines, i); n > 0 {
			r.block(lines[start:i])
			r.endList()
			r.leaf(Pre, strings.Join(lines[i:i+n], "\n"))
			start, i = i+n, i+n-1
		} else if i == len(lines) || strings.TrimSpace(lines[i]) == "" {
			r.block(lines[start:i])
			start = i + 1
		}
	}
	r.endList()
	meta.Format = Text
	return r.document(meta)
}

// ruleLines returns how many lines from i on are a Sigma rule, whose indentation carries meaning.
func (r *textReader) ruleLines(lines []string, i int) (n int) {
	if i < r.searched || i == len(lines) || !strings.HasPrefix(strings.TrimLeft(lines[i], " \t"), "title:") {
		return 0
	}
	indent, detects := lines[i][:strings.Index(lines[i], "title:")], false
	for j, line := range lines[i:] {
		if r.searched = i + j; strings.TrimSpace(line) == "" {
			continue
		}
		line, indented := strings.CutPrefix(line, indent)
		key, _, isField := strings.Cut(line, ":")
		isField = isField && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_") == "" && (key != "title" || j == 0)
		if !indented || !isField && !strings.ContainsRune(" \t-#", firstRune(line)) {
			break
		}
		n, detects = j+1, detects || key == "detection"
	}
	if !detects {
		return 0
	}
	return n
}

// wrapWidth returns the usual length of the lines that end inside a sentence,
// or 0 if the text is not hard-wrapped.
func wrapWidth(lines []string) int {
	var widths []int
	long := 0
	for i := 1; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i-1])
		if len(line) > 250 {
			long++
		} else if len(line) > 25 && wrap.Continues(line, strings.TrimSpace(lines[i])) {
			widths = append(widths, utf8.RuneCountInString(line))
		}
	}
	if len(widths) <= long {
		return 0
	}
	slices.Sort(widths)
	return widths[len(widths)*2/3]
}

type textReader struct {
	*builder
	width    int
	label    string // the last line before the block
	searched int    // the line up to which no rule starts
}

// block adds lines that no empty line parts: paragraphs, items and tables.
func (r *textReader) block(lines []string) {
	for len(lines) > 0 {
		n, tag := 1, Paragraph
		marker := wrap.Marker(strings.TrimSpace(lines[0]))
		switch rows := tabbedRows(lines); {
		case len(rows) > 1:
			r.endList()
			r.table(rows)
			lines = lines[len(rows):]
			continue
		case len(lines) > 1 && isUnderline(lines[1]) && len(lines[0]) < 100 && !isUnderline(lines[0]):
			r.endList()
			r.leaf(Heading, lines[0]).Level = 1 + strings.Count(strings.TrimSpace(lines[1])[:1], "-")
			r.label, lines = lines[0], lines[2:]
			continue
		case marker == "":
			r.endList()
		case r.node.Tag != List:
			r.open(List)
			fallthrough
		default:
			tag, lines[0] = Item, withoutBullet(strings.TrimSpace(lines[0]))
		}
		for n < len(lines) && !r.startsBlock(lines, n, tag) {
			n++
		}
		r.joined(tag, lines[:n])
		r.label, lines = lines[n-1], lines[n:]
	}
}

func (r *textReader) endList() {
	if r.node.Tag == List {
		r.close()
	}
}

// startsBlock reports whether line i ends the paragraph or item before it.
func (r *textReader) startsBlock(lines []string, i int, tag Tag) bool {
	above, line := r.line(lines, i-1), strings.TrimSpace(lines[i])
	if marker := wrap.Marker(line); marker != "" {
		return tag == Item || !above.Full || wrap.EndsSentence(above.Text) || marker[0] >= utf8.RuneSelf && marker != "– "
	}
	if i+1 < len(lines) && (isUnderline(lines[i+1]) && !above.Full || len(tabbedRows(lines[i:i+2])) == 2) {
		return true
	}
	indented := lines[i][0] == ' ' || lines[i][0] == '\t'
	return tag == Item && !indented && !above.Full && !wrap.Continues(above.Text, line) && !wrap.Splits(above.Text, line)
}

// line returns line i with a guess at whether it was wrapped. The guess is
// loose, as letters differ in width in the PDF that the text may come from.
func (r *textReader) line(lines []string, i int) wrap.Line {
	l := wrap.Line{Text: strings.TrimSpace(lines[i])}
	if i+1 == len(lines) || len(l.Text) > 1000 {
		return l
	}
	length, next := utf8.RuneCountInString(l.Text), strings.TrimSpace(lines[i+1])
	word, _, _ := strings.Cut(next, " ")
	if initial, _ := utf8.DecodeRuneInString(next); r.width > 0 && 10*length < 14*r.width {
		l.Full = 10*(length+1+len(word)) > 9*r.width && (10*length > 7*r.width || !unicode.IsUpper(initial) && wrap.IsProse(l.Text))
		l.Brim = l.Full && 10*length > 8*r.width
	}
	if wrap.EndsSentence(l.Text) && isHeadingLike(next, r.width) {
		l.Full = false
	}
	if last := l.Text[strings.LastIndexByte(l.Text, ' ')+1:]; length >= 50 && strings.Contains(last, "//") && wrap.Splits(l.Text, next) {
		l.Full = true
	}
	return l
}

func (r *textReader) joined(tag Tag, lines []string) {
	wrapped := make([]wrap.Line, len(lines))
	for i := range lines {
		wrapped[i] = r.line(lines, i)
	}
	r.open(tag)
	for _, text := range wrap.Join(wrapped, r.label, false) {
		r.piece(text)
	}
	r.close()
}

// isHeadingLike reports whether line is too short to have been wrapped, and ends no sentence.
func isHeadingLike(line string, width int) bool {
	return 2*len(line) < width && !strings.HasSuffix(line, ".")
}

// tabbedRows returns the cells of the first lines, as long as each has the
// same number of tabs between its words.
func tabbedRows(lines []string) (rows [][]string) {
	for _, line := range lines {
		if !strings.Contains(strings.TrimSpace(line), "\t") {
			break
		}
		cells := strings.Split(strings.TrimRight(line, " \t"), "\t")
		if len(cells) > 64 || wrap.Marker(strings.TrimSpace(line)) != "" || len(rows) > 0 && len(cells) != len(rows[0]) {
			break
		}
		rows = append(rows, cells)
	}
	return rows
}

func isUnderline(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "")
}
