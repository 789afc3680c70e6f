package document

import (
	"encoding/xml"
	"strconv"
	"strings"
	"time"

	"github.com/ctimill/ctimill/internal/ascii"
	"github.com/ctimill/ctimill/internal/plaintext"
)

// A workbook is an XLSX file that is being read (ECMA-376, part 1, section 18).
type workbook struct {
	*officeFile
	strings []string  // that cells share
	isDate  []bool    // for each cell format
	epoch   time.Time // day 0 of its dates
	text    int       // bytes in all cells so far
}

// readWorkbook adds each sheet, hidden or not, as a table under its name.
func (f *officeFile) readWorkbook(main string, related []relationship, meta *Document) (*builder, error) {
	w := workbook{officeFile: f, epoch: spreadsheetEpoch}
	targets := map[string]string{}
	for _, r := range related {
		var err error
		switch targets[r.id] = r.target; r.kind {
		case "sharedStrings":
			err = w.readStrings(r.target)
		case "styles":
			err = w.readFormats(r.target)
		}
		if err != nil {
			return nil, err
		}
	}
	var sheets []struct{ name, part string }
	err := f.tokens(main, func(token xml.Token) {
		switch e, _ := token.(xml.StartElement); e.Name.Local {
		case "sheet":
			sheets, f.nodes = append(sheets, struct{ name, part string }{xmlAttr(e, "name"), targets[xmlAttr(e, "id")]}), f.nodes+1
		case "workbookPr":
			if on, _ := strconv.ParseBool(xmlAttr(e, "date1904")); on {
				w.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	b := newBuilder()
	for _, sheet := range sheets {
		rows, err := w.readSheet(sheet.part, meta)
		if err != nil {
			return nil, err
		}
		if meta.MarkFrom(sheet.name); len(rows) > 0 {
			b.leaf(Heading, sheet.name).Level = 2
			b.sheet(rows)
		}
		if err := f.markFromRelated(sheet.part, meta); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (w *workbook) readStrings(part string) error {
	var text []byte
	inText, phonetic := false, false
	return w.tokens(part, func(token xml.Token) {
		switch e := token.(type) {
		case xml.StartElement:
			inText, phonetic = e.Name.Local == "t", phonetic || e.Name.Local == "rPh"
		case xml.CharData:
			if inText && !phonetic {
				text = append(text, e...)
			}
		case xml.EndElement:
			if inText = false; e.Name.Local == "si" {
				if len(w.strings) == MaxNodes {
					w.nodes += MaxNodes
				}
				w.strings, text, phonetic = append(w.strings, string(text)), text[:0], false
			}
		}
	})
}

// readFormats finds the cell formats that show a number as a date.
func (w *workbook) readFormats(part string) error {
	custom, inCellFormats := map[string]bool{}, false
	return w.tokens(part, func(token xml.Token) {
		switch e, _ := token.(xml.StartElement); e.Name.Local {
		case "numFmt":
			code := strings.ToLower(xmlAttr(e, "formatCode"))
			custom[xmlAttr(e, "numFmtId")], w.nodes = strings.Contains(code, "yy") || strings.Contains(code, "mmm"), w.nodes+1
		case "cellXfs", "cellStyleXfs":
			inCellFormats = e.Name.Local == "cellXfs"
		case "xf":
			if id, _ := strconv.Atoi(xmlAttr(e, "numFmtId")); inCellFormats {
				builtIn := id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id == 36
				w.isDate = append(w.isDate, builtIn || custom[strconv.Itoa(id)])
			}
		}
	})
}

// headerCode matches the codes for place and font in a printed header or footer.
var headerCode = pattern(`&(K\w{6}|"[^"]*"|[A-Z])`)

// readSheet returns the rows that are not empty. A cell that is merged down over several rows stands in each.
func (w *workbook) readSheet(part string, meta *Document) (rows [][]string, err error) {
	var (
		row         []string
		cell        xml.StartElement
		text        []byte
		open        string // the innermost element
		number      int    // of the row
		indexOfRows = map[int]int{}
	)
	put := func(row *[]string, column int, value string) {
		if value == "" || column < len(*row) && (*row)[column] != "" {
			return
		}
		added := max(0, column+1-len(*row))
		*row, w.nodes, w.text = append(*row, make([]string, added)...), w.nodes+added, w.text+len(value)
		if (*row)[column] = value; w.text > MaxTextSize {
			w.err = checkSize(w.text, 0)
		}
	}
	column := -1
	err = w.tokens(part, func(token xml.Token) {
		switch e := token.(type) {
		case xml.StartElement:
			switch open = e.Name.Local; open {
			case "row":
				stated, _ := strconv.Atoi(xmlAttr(e, "r"))
				row, column, number = nil, -1, max(number+1, stated)
			case "c":
				stated, _ := cellPlace(xmlAttr(e, "r"))
				cell, text, column = e, text[:0], max(column+1, stated)
			case "mergeCell":
				from, to, _ := strings.Cut(xmlAttr(e, "ref"), ":")
				column, top := cellPlace(from)
				_, bottom := cellPlace(to)
				i, ok := indexOfRows[top]
				for n := top + 1; ok && column >= 0 && column < len(rows[i]) && n <= min(bottom, top+maxSpan); n++ {
					if j, ok := indexOfRows[n]; ok {
						put(&rows[j], column, rows[i][column])
					}
				}
			}
		case xml.CharData:
			if open == "v" || open == "t" {
				text = append(text, e...)
			} else if strings.HasSuffix(open, "Header") || strings.HasSuffix(open, "Footer") {
				meta.MarkFrom(headerCode().ReplaceAllString(string(e), " "))
			}
		case xml.EndElement:
			switch open = ""; {
			case e.Name.Local == "c":
				put(&row, max(column, 0), w.value(cell, string(text)))
			case e.Name.Local == "row" && plaintext.Filled(row) > 0:
				indexOfRows[number], rows = len(rows), append(rows, row)
			}
		}
	})
	return rows, err
}

// cellPlace returns the column, from 0, and the row of a reference such as "B7".
func cellPlace(reference string) (column, row int) {
	i := 0
	for ; i < min(len(reference), 3) && ascii.IsUpper(reference[i]); i++ {
		column = 26*column + int(reference[i]-'A') + 1
	}
	row, _ = strconv.Atoi(reference[i:])
	return column - 1, row
}

// value returns what a cell shows, given its raw text.
func (w *workbook) value(cell xml.StartElement, raw string) string {
	switch xmlAttr(cell, "t") {
	case "s":
		if i, err := strconv.Atoi(raw); err == nil && i >= 0 && i < len(w.strings) {
			raw = w.strings[i]
		}
	case "b":
		return strings.NewReplacer("0", "false", "1", "true").Replace(raw)
	case "", "n":
		format, _ := strconv.Atoi(xmlAttr(cell, "s"))
		if days, err := strconv.ParseFloat(raw, 64); err == nil && days >= 1 && days < 100_000 && format >= 0 && format < len(w.isDate) && w.isDate[format] {
			at := w.epoch.Add(time.Duration(days * 24 * float64(time.Hour))).Round(time.Second)
			return strings.TrimSuffix(at.Format(time.DateTime), " 00:00:00")
		}
	}
	return strings.ReplaceAll(raw, "_x000D_", "") // an escaped carriage return
}
