package document

import (
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/ctimill/ctimill/internal/ascii"
	"github.com/ctimill/ctimill/internal/clock"
)

func (d *Document) setDate(date time.Time, kind DateKind) {
	if !date.IsZero() {
		d.Date, d.DateKind = date, kind
	}
}

// findDate gives the document the surest date that it has, unless its metadata
// gave one. Made is when its file was made, if that is known.
func (d *Document) findDate(made time.Time) {
	now := clock.Now().Add(24 * time.Hour) // it is tomorrow somewhere
	lastSeen := d.findSightings(now)
	if !d.Date.IsZero() {
		d.DateKind = DatePublished
		return
	}
	published, updated := d.bylineDates()
	switch address := dateInAddress(d.URL); {
	case !published.IsZero():
		d.setDate(published, DatePublished)
	case !address.IsZero():
		d.setDate(address, DateAddress)
	case !lastSeen.IsZero() && d.isList():
		d.setDate(lastSeen, DateLastSeen)
	case !updated.IsZero():
		d.setDate(updated, DateUpdated)
	case made.Year() > 1990:
		d.setDate(made, DateFile)
	case !d.isList(): // in which other dates are those of registration, compilation and the like
		d.setDate(d.latestMentioned(now), DateMentioned)
	}
}

// The words that label a date, in the languages of [monthNames] and those of East Asia.
var (
	publishedLabel = pattern(`(?i)(publi[scéekq]|posted|released?\b|issued|veröffentlich|erschienen|pubblic|gepubliceerd|geplaatst|opublikow|yayın|diterbitkan|опублик|опублік|公開|発行|掲載|发布|發布|發佈|게시|발행|등록일|작성일)[^.|\d]{0,25}$`)
	updatedLabel   = pattern(`(?i)(updat|revis|modifi|edited|aktualis|aktualiz|geändert|\bstand\b|à jour|actualiz|atualiz|aggiorn|bijgewerkt|güncel|обновл|оновл|更新|수정)[^.|\d]{0,25}$`)
	plainLabel     = pattern(`(?i)\b(dated?|datum|fecha|data|version|sent|written)\b[^|]{0,12}$|(дата|日付|日期|时间|날짜)[^|]{0,12}$`)
	otherLabel     = pattern(`(?i)\b(compil|seen|since|from|in\b|until|between|regist|creation|expir|accessed|retrieved)[^|]{0,12}$`)
)

// bylineReach is how far into a text without pages a byline is looked for: a
// page that was saved as text starts with its menus.
const bylineReach = 12_000

// bylineDates returns the date of publication in a byline or on a cover, and that of an update.
func (d *Document) bylineDates() (published, updated time.Time) {
	opening, before, prose := d.openingEnd(), "", 0
	var unlabelled writtenDate
	var node *Node
	at, unlabelledAt := 0, 0 // where their lines start
	for line, n := range d.linesUpTo(max(opening, bylineReach)) {
		if at += len(before) + 1; n != node {
			node, at = n, n.Start
		}
		label, from, inOpening := before, 0, at < opening && (prose <= 1 || n.Tag == Margin)
		if before = line; len(line) > 200 {
			prose++
		}
		if prose > 3 && n.Tag != Margin {
			continue
		}
		for w := range datesIn(line[:min(len(line), 400)]) {
			if w.Start > 0 || len(label) > 25 {
				label = norm.NFC.String(strings.TrimSpace(line[from:w.Start]))
			}
			from = w.End
			printed := n.Tag == Margin && !strings.ContainsFunc(line[w.Start:w.End], unicode.IsLetter) // a browser prints the day's date
			if w.precision == toYear || w.ambiguous() || printed || n.Header != "" && !plainLabel().MatchString(n.Header) && !publishedLabel().MatchString(n.Header) {
				continue
			}
			// A label is a few words, or has a colon, and is no part of a sentence.
			isLabel := len(label) < 40 && (len(line) <= 200 || w.Start < 40) && !isSentence(label) || strings.HasSuffix(label, ":") && prose <= 1
			standsAlone := len(line) <= 200 && !isSentence(withoutDates(line)) && !strings.HasPrefix(line, "On ") && !holdsEvidence(line) &&
				(at < 300 || !strings.Contains(label, "://"))
			signed := w.precision == toDay && hasWord(line, "by", "von", "par", "por") && prose == 0
			listed := n.Tag == Item && (w.Start > 0 || len(n.Parent.Children) > 1) // "18. März 2024" looks like an item
			endsPeriod := unlabelledAt == at && (label == "-" || label == "–" || label == "to")
			inData := n.Tag == Pre || n.Tag == Cell || w.Start > 0 && strings.HasSuffix(label, ":")
			switch {
			case otherLabel().MatchString(label), n.Header != "" && (d.isList() || len(n.Parent.Parent.Children) > 2):
			case isLabel && updatedLabel().MatchString(label):
				if inOpening {
					updated = later(updated, w.date)
				}
			case isLabel && publishedLabel().MatchString(label) && (unlabelled.date.IsZero() || inOpening):
				return w.date, updated
			case !standsAlone || !signed && (listed || !inOpening):
			case inData && n.Header == "" && !plainLabel().MatchString(label):
			case unlabelled.date.IsZero(), endsPeriod, w.precision > unlabelled.precision && w.date.AddDate(0, 0, 1-w.date.Day()).Equal(unlabelled.date):
				unlabelled, unlabelledAt = w, at
			}
		}
	}
	return unlabelled.date, updated
}

// isSentence reports whether the words around a date are running text.
func isSentence(words string) bool {
	small := 0
	for word := range strings.FieldsSeq(words) {
		if unicode.IsLower(firstRune(word)) && !hasWord(word, "by", "on", "at", "and", "am", "pm", "min", "mins", "minute", "minutes", "read", "words",
			"updated", "published", "posted", "le", "par", "el", "por", "von", "um", "à") {
			small++
		}
	}
	return small > 2 || strings.Contains(words, "。") || strings.Contains(words, "，")
}

// addressDate matches a year and a month, or a date without separators, as a part of a path.
var addressDate = pattern(`/(20\d\d)/(\d\d)/|(?:^|[/_ -])(20\d\d)(\d\d)(\d\d)(?:$|[/_. -])`)

// dateInAddress returns the date in a URL or a file's name, unless it is yet to come.
func dateInAddress(address string) (date time.Time) {
	address, _, _ = strings.Cut(address, "?")
	if _, archived, ok := strings.Cut(address, "/http"); ok { // the date before it is that of the copy
		address = archived
	}
	if m := addressDate().FindStringSubmatch(address); m != nil {
		date, _ = time.Parse("20060102", (m[1] + m[2] + m[3] + m[4] + m[5] + "01")[:8])
	}
	for w := range datesIn(address) {
		if w.precision == toDay && !w.ambiguous() && (date.IsZero() || date.Month() == w.date.Month()) {
			date = w.date
			break
		}
	}
	if date.After(clock.Now().Add(24 * time.Hour)) {
		return time.Time{}
	}
	return date
}

// The words before a date that is no event of the report, and before a year that is one.
var (
	plannedLabel = pattern(`(?i)(expir|valid|not ?after|until|\bwill\b|\bby *$|end of (life|support)|deadline|renew|windows|server|office)[^.\n]{0,30}$`)
	yearLabel    = pattern(`(?i)(\b(in|during|early|late|mid|of|throughout|summer|autumn|fall|winter|spring|q[1-4]|copyright|\d{4} (and|to))[ -]|© ?([A-Z][\w.]* )?)$`)
)

// latestMentioned returns the latest date, up to limit, that the text tells of.
// A bare year stands for its last day, so that no report of this year looks old.
func (d *Document) latestMentioned(limit time.Time) (latest time.Time) {
	year, cveYear := 0, 0
	for w := range datesIn(d.Text) {
		if w.ambiguous() && w.swapped.Before(w.date) {
			w.date = w.swapped
		}
		if !w.date.After(latest) || w.date.After(limit) || w.precision == toYear && w.date.Year() <= year {
			continue
		}
		before, after := around(d.Text, w.Span, 50)
		inValue := before != "" && strings.ContainsRune(`\/_=.-`, rune(before[len(before)-1])) && !strings.HasSuffix(before, "mid-") ||
			len(after) > 1 && strings.ContainsRune(`\/_.`, rune(after[0])) && ascii.IsAlnum(after[1])
		switch {
		case strings.HasSuffix(before, "CVE-"):
			cveYear = max(cveYear, w.date.Year())
		case inValue || plannedLabel().MatchString(before):
		case w.precision > toYear:
			latest = w.date
		case yearLabel().MatchString(before) || strings.HasPrefix(after, "年"):
			year = w.date.Year()
		}
	}
	if year > 0 || !latest.IsZero() { // alone it dates nothing, as old flaws are exploited for years
		year = max(year, cveYear)
	}
	if end := dayOf(year, 12, 31); year > latest.Year() && end.After(limit) {
		return time.Time{} // it tells of this very year, and so is new
	} else if year > latest.Year() {
		return end
	}
	return latest
}
