package document

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// A sighting says when the values in a piece of the text were last seen.
type sighting struct {
	Span
	date time.Time
}

// LastSeen returns when the value at offset was last seen, if the document says
// so apart from its own date: in a column of the value's row, or by the date of
// the attachment that holds it. Otherwise it returns the zero time.
func (d *Document) LastSeen(offset int) time.Time {
	all := d.sightings
	i := sort.Search(len(all), func(i int) bool { return all[i].End > offset })
	if i == len(all) || all[i].Start > offset {
		return time.Time{}
	}
	return all[i].date
}

// isList reports whether the document is data, and no report that holds some.
func (d *Document) isList() bool {
	return slices.Contains([]Format{CSV, XLSX, JSON, STIX, MISP, OpenIOC}, d.Format)
}

// datesSighting reports whether a column's header says when its rows were last
// seen. In a list, when they were first seen or added is the next best; in a
// report it is not, as the report's own date is later.
func (d *Document) datesSighting(header string) bool {
	switch name := letters(header); {
	case len(name) > 40:
		return false
	case strings.Contains(name, "last") || strings.Contains(name, "recent"):
		return containsAny(name, "seen", "observ", "online", "activ", "sight", "report", "detect") || d.isList() && containsAny(name, "updat")
	default:
		return d.isList() && (containsAny(name, "seen", "observed", "added", "reported", "detected", "validfrom") ||
			slices.Contains([]string{"date", "datum", "fecha", "timestamp", "datetime", "dateutc", "updated"}, name))
	}
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// findSightings dates the rows of each table that has columns for it, and returns the latest date.
func (d *Document) findSightings(now time.Time) (latest time.Time) {
	for table := range d.Root.All() {
		if table.Tag != Table {
			continue
		}
		dating := map[string]bool{}
		eachDate := func(row *Node, visit func(writtenDate)) {
			for _, cell := range row.Children {
				dates, known := dating[cell.Header]
				if !known {
					dates = d.datesSighting(cell.Header)
					dating[cell.Header] = dates
				}
				if dates {
					datesInCell(d.Text[cell.Start:cell.End], visit)
				}
			}
		}
		// One date such as 25/03/2024 shows how all in the table are written.
		dayFirst, monthFirst, open := false, false, ""
		for _, row := range table.Children {
			eachDate(row, func(w writtenDate) {
				dayFirst = dayFirst || w.date.Equal(w.swapped) && w.date.Day() > 12
				monthFirst = monthFirst || w.inDigits && w.swapped.IsZero()
			})
		}
		for _, row := range table.Children {
			var seen time.Time
			eachDate(row, func(w writtenDate) {
				if w.ambiguous() && dayFirst == monthFirst {
					open = w.date.Format("01/02/2006")
				}
				if w.ambiguous() && (dayFirst && !monthFirst || dayFirst == monthFirst && w.swapped.After(w.date) && !w.swapped.After(now) || w.date.After(now)) {
					w.date = w.swapped
				}
				seen = later(seen, w.date)
			})
			if latest = later(latest, seen); !seen.IsZero() && d.Format != Mail { // whose parts have been dated
				d.sightings = append(d.sightings, sighting{row.Span, seen})
			}
		}
		if open != "" && d.Format != Mail && len(d.Notes) < 20 {
			d.Notes = append(d.Notes, fmt.Sprintf("the day and month of dates such as %s could be swapped, so the later reading is taken: write them as YYYY-MM-DD", open))
		}
	}
	return latest
}

// datesInCell calls visit on the dates in a cell, which may also be a number or have a short year.
func datesInCell(text string, visit func(writtenDate)) {
	if serial := dayNumber().FindString(text); serial != "" {
		days, _ := strconv.Atoi(serial[:5])
		visit(writtenDate{date: spreadsheetEpoch.AddDate(0, 0, days)})
		return
	}
	if len(text) < 6 || len(text) > 100 {
		return
	}
	if m := shortYear().FindStringSubmatch(text); m != nil {
		text = m[1] + "20" + m[2]
	}
	found := false
	for w := range datesIn(text) {
		if w.precision >= toMonth {
			visit(w)
			found = true
		}
	}
	if found {
		return
	}
	if date, err := ParseDate(text); err == nil && date.Year() >= 1990 && date.Year() < 2100 {
		visit(writtenDate{date: date})
	}
}

// dayNumber matches a date as a spreadsheet keeps it: the days since its epoch.
var dayNumber = pattern(`^[3-6]\d{4}([.,]\d+)?$`)

var spreadsheetEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

// shortYear matches a date whose year has two digits, as a spreadsheet shows it.
var shortYear = pattern(`^(\d\d?[/.]\d\d?[/.]|\d\d?[- ][A-Za-z]{3}[- ])(\d\d)(?: |$)`)

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
