package document

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/itlightning/dateparse"
)

// ParseDate reads a date or a time in any usual spelling, and returns it in
// UTC. It refuses one such as 01/02/2024, whose day and month could be swapped.
func ParseDate(s string) (time.Time, error) {
	if s = strings.TrimSpace(s); len(s) > 100 {
		return time.Time{}, errors.New("the date is ignored: it is too long to be one")
	}
	monthFirst, err := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(true), dateparse.RetryAmbiguousDateWithSwap(true))
	if err != nil {
		return time.Time{}, fmt.Errorf("the date %q is ignored: write it as YYYY-MM-DD", s)
	}
	dayFirst, err := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(false), dateparse.RetryAmbiguousDateWithSwap(true))
	if err == nil && !dayFirst.Equal(monthFirst) {
		return time.Time{}, fmt.Errorf("the date %q is ignored, as its day and month could be swapped: write it as YYYY-MM-DD", s)
	}
	return monthFirst.UTC(), nil
}

const monthPattern = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`

// datePattern matches a date with a year of four digits. Its groups are the
// day before the month, the month's name, the day after it, and the year; they
// are empty for a date in digits.
var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:(?:(\d\d?)(?:st|nd|rd|th)?(?: of |\.? |-))?(` + monthPattern + `)\.?(?: (\d\d?)(?:st|nd|rd|th)?)?,?[ -]((?:19|20)\d\d)\b` +
		`|20\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]20\d\d\b)`)
})

// findDate returns the first date in line, where it stands, and whether it names a day.
func findDate(line string) (date time.Time, at Span, exact bool) {
	m := datePattern().FindStringSubmatchIndex(line)
	if m == nil {
		return date, at, false
	}
	group := func(i int) string { return line[max(0, m[2*i]):max(0, m[2*i+1])] }
	if group(2) != "" {
		day := cmp.Or(group(3), group(1))
		date, _ = time.Parse("2 Jan 2006", cmp.Or(day, "1")+" "+group(2)[:3]+" "+group(4))
		return date, Span{Start: m[0], End: m[1]}, day != ""
	}
	if date, err := time.Parse("2.1.2006", group(0)); err == nil { // dots put the day first
		return date, Span{Start: m[0], End: m[1]}, true
	}
	date, _ = ParseDate(strings.NewReplacer(".", "/", "-", "/").Replace(group(0)))
	return date, Span{Start: m[0], End: m[1]}, true
}

// dateInText returns the date of a byline or a cover: one that is labelled as
// that of publication, else the first in a line that is no sentence. A bare
// month stands for its first day. Failing both, the address may hold a date.
func (d *Document) dateInText() (found time.Time) {
	foundExact, before, body := false, "", 0
	for line, n := range d.opening() {
		label := before
		if before = line; len(line) > 200 {
			body++
			continue
		}
		if !strings.Contains(line, "20") && !strings.Contains(line, "19") {
			continue
		}
		date, at, exact := findDate(line)
		if at.Start > 0 || len(label) > 25 {
			label = strings.TrimSpace(line[:at.Start])
		}
		dated := len(label) < 25 && hasWord(label, "date", "dated", "updated", "revised")
		switch {
		case date.IsZero() || n.Tag == Margin && !strings.ContainsFunc(line[at.Start:at.End], unicode.IsLetter): // a browser prints the day's date
		case hasWord(label, "compile", "compiled", "compilation", "seen", "since", "from", "in", "until", "between", "registered", "creation", "expiry"):
		case len(label) < 40 && hasWord(label, "published", "posted", "released", "release", "issued", "publication"):
			return date
		case n.Tag == Item || n.Header != "" || d.Format == CSV && n.Tag == Cell || body > 1 && n.Tag != Margin || isSentence(line, at):
		case !dated && (n.Tag == Cell || n.Tag == Pre || at.Start > 0 && strings.HasSuffix(label, ":")):
		case found.IsZero() || exact && !foundExact && date.Year() == found.Year() && date.Month() == found.Month():
			found, foundExact = date, exact
		}
	}
	if found.IsZero() {
		found, _, _ = findDate(d.URL)
	}
	return found
}

// isSentence reports whether the date at a place in line is part of running text.
func isSentence(line string, at Span) bool {
	small := 0
	for word := range strings.FieldsSeq(line[:at.Start] + line[at.End:]) {
		if word[0] >= 'a' && word[0] <= 'z' && !hasWord(word, "by", "on", "at", "and", "am", "pm", "min", "mins", "minute", "minutes", "read", "words") {
			small++
		}
	}
	return small > 2 || strings.HasPrefix(line, "On ") || holdsEvidence(line)
}
