package document

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document/internal/wrap"
	"github.com/ctimill/ctimill/internal/plaintext"
)

// readCSV reads delimited text as a table. Without a title above it, the file's name is the title.
func readCSV(text string, separator rune, name string, meta Document) (*Document, error) {
	if err := checkSize(len(text), strings.Count(text, string(separator))+strings.Count(text, "\n")); err != nil {
		return nil, err
	}
	b := newBuilder()
	if titled := b.sheet(plaintext.Cells(text, separator)); !titled {
		meta.Title = titleFromName(name)
	}
	meta.Format = CSV
	return b.document(meta), nil
}

func titleFromName(name string) string {
	if name = filepath.Base(name); len(name) > 1 && name[0] != '.' {
		return name
	}
	return ""
}

// sheet adds rows as a table, and reports whether any stand above it as
// paragraphs: a title, or the comments that a feed starts with.
func (b *builder) sheet(rows [][]string) (titled bool) {
	isComment := func(row []string) bool { return len(row[0]) > 1 && row[0][0] == '#' || len(row) == 1 && row[0] == "#" }
	first := slices.IndexFunc(rows, func(row []string) bool { return plaintext.Filled(row) > 1 && !isComment(row) })
	if first > 0 && isComment(rows[first-1]) && len(rows[first-1]) == len(rows[first]) { // the header is the last comment
		first--
		rows[first][0] = strings.Trim(rows[first][0], `# "`)
	}
	if titled = first > 0 && first <= 30; titled {
		for _, row := range rows[:first] {
			b.leaf(Paragraph, strings.Join(row, " "))
		}
		rows = rows[first:]
	}
	b.table(rows)
	return titled
}

// csvSeparator returns the likeliest separator of text, and whether the text is
// surely CSV: nearly all its rows are cut alike, and they are no sentences.
func csvSeparator(text string) (separator rune, sure bool) {
	sample := text[:min(len(text), 4<<10)]
	separator, agreeing := plaintext.Separator(sample, 2)
	if agreeing < 2 {
		return separator, false
	}
	rows := plaintext.Cells(sample, separator)
	alike := 10*agreeing >= 8*(len(rows)-1) && (agreeing > 2 || len(rows) == 2 && isLabel(rows[0][1]))
	rows = slices.DeleteFunc(rows, func(row []string) bool { return plaintext.Filled(row) < 2 })
	spaced := 2*strings.Count(sample, string(separator)+" ") >= strings.Count(sample, string(separator))
	return separator, alike && !spaced && !wrap.IsProse(rows[0][0]) && !wrap.IsProse(rows[len(rows)-1][0])
}
