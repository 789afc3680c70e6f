package document

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/document/internal/layout"
)

// pdfTitle returns the title in a PDF's properties if its first pages show it,
// as that is often a file's name or a template's. Else it returns the largest
// text on the first page.
func pdfTitle(stated string, blocks []layout.Block) string {
	var lines []layout.Line
	var shown strings.Builder
	var headings []string
	for _, block := range blocks {
		if len(block.Lines) == 0 {
			continue
		}
		if len(lines) > 0 && block.Lines[0].Page > lines[0].Page+1 || len(lines) > 300 {
			break
		}
		text := ""
		for _, line := range block.Lines[:min(len(block.Lines), 10)] {
			if text += " " + line.Text; block.Kind != layout.Margin && canBeTitle(line.Text) {
				lines = append(lines, line)
			}
		}
		if block.Kind != layout.Margin {
			shown.WriteString(letters(text))
			headings = append(headings, oneLine(text))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	largest := lines[0]
	for _, line := range lines {
		if line.Page == largest.Page && line.Size > 1.05*largest.Size && len(line.Text) > 3 {
			largest = line
		}
	}
	var parts []string
	for _, line := range lines[slices.Index(lines, largest):] {
		if line.Page != largest.Page || len(parts) == 5 || line.Size < 0.95*largest.Size && !(len(parts) > 0 && isUnfinished(parts[len(parts)-1])) {
			break
		}
		parts, largest.Size = append(parts, line.Text), min(largest.Size, line.Size)
	}
	title := strings.Join(parts, " ")
	if len(title) > 200 {
		title = parts[0]
	}
	stated, _ = splitTitle(oneLine(stated), "", headings)
	if key := letters(stated); strings.Contains(stated, " ") && strings.Contains(shown.String(), key) && (len(key) >= len(letters(title)) || len(key) > 25) {
		return stated
	}
	return title
}

// isUnfinished reports whether a line of a title calls for another.
func isUnfinished(line string) bool {
	return strings.HasSuffix(line, ":") || hasWord(line[strings.LastIndexByte(line, ' ')+1:], "of", "the", "with", "and", "to", "in", "for", "a", "by")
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

// printedAddress returns the address that a browser printed in a margin, or "".
func printedAddress(blocks []layout.Block) string {
	for _, block := range blocks {
		if block.Kind != layout.Margin {
			continue
		}
		words := strings.Fields(block.Lines[0].Text)
		if len(words) == 2 && strings.HasPrefix(words[0], "http") && hostOf(words[0]) != "" && strings.Trim(words[1], "0123456789") == "/" {
			return words[0]
		}
	}
	return ""
}
