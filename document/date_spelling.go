package document

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/itlightning/dateparse"
	"golang.org/x/text/unicode/norm"

	"github.com/ctimill/ctimill/internal/ascii"
)

// ParseDate reads a date or a time in any usual spelling, and returns it in
// UTC. It refuses one such as 01/02/2024, whose day and month could be swapped.
func ParseDate(s string) (time.Time, error) {
	if s = strings.TrimSpace(s); len(s) > 100 {
		return time.Time{}, errors.New("the date is too long to be one")
	}
	monthFirst, err := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(true), dateparse.RetryAmbiguousDateWithSwap(true))
	dayFirst, swapErr := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(false), dateparse.RetryAmbiguousDateWithSwap(true))
	ambiguous := swapErr == nil && !dayFirst.Equal(monthFirst)
	if err == nil && !ambiguous {
		return monthFirst.UTC(), nil
	}
	for w := range datesIn(s) {
		if ambiguous = ambiguous || w.ambiguous(); w.precision >= toMonth && !w.ambiguous() {
			return w.date, nil
		}
	}
	if ambiguous {
		return time.Time{}, fmt.Errorf("the day and month of %q could be swapped: write it as YYYY-MM-DD", s)
	}
	return time.Time{}, fmt.Errorf("%q is no date: write it as YYYY-MM-DD", s)
}

// monthNames holds the names of each month in English, German, French, Spanish,
// Portuguese, Italian, Dutch, the Nordic languages, Polish, Czech, Turkish,
// Indonesian, Russian and Ukrainian.
var monthNames = [12]string{
	"january jan januar jänner janvier janv enero ene janeiro gennaio januari stycznia styczeń ledna leden ocak января январь січня січень",
	"february feb februar février fevrier févr fév febrero fevereiro fev febbraio februari lutego luty února únor şubat февраля февраль лютого лютий",
	"march mar märz maerz mär mrz mars marzo março maart marts marca marzec března březen mart maret марта март березня березень",
	"april apr avril avr abril abr aprile kwietnia kwiecień dubna duben nisan апреля апрель квітня квітень",
	"may mai mayo maio maggio mei maj maja května květen mayıs мая май травня травень",
	"june jun juni juin junio junho giugno czerwca czerwiec června červen haziran июня июнь червня червень",
	"july jul juli juillet juil julio julho luglio lipca lipiec července červenec temmuz июля июль липня липень",
	"august aug août aout agosto augustus augusti sierpnia sierpień srpna srpen ağustos agustus августа август серпня серпень",
	"september sep sept septembre septiembre setiembre setembro settembre września wrzesień září eylül сентября сентябрь вересня вересень",
	"october oct oktober okt octobre octubre outubro ottobre października październik října říjen ekim октября октябрь жовтня жовтень",
	"november nov novembre noviembre novembro listopada listopadu listopad kasım ноября ноябрь листопада листопад",
	"december dec dezember dez décembre déc diciembre dic dezembro dicembre desember grudnia grudzień prosince prosinec aralık декабря декабрь грудня грудень",
}

var months = sync.OnceValue(func() map[string]int {
	numbers := map[string]int{}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			numbers[name] = i + 1
		}
	}
	return numbers
})

// precision is how much of a date is written.
type precision int

const (
	toYear precision = iota
	toMonth
	toDay
)

// A writtenDate is a date in a text. One without a day or a month stands for the first.
type writtenDate struct {
	Span
	date      time.Time // with the month first, if that is open
	swapped   time.Time // with the day first, if it is in digits and there is such a day
	precision precision
	inDigits  bool // with the year last
}

func (w writtenDate) ambiguous() bool { return !w.swapped.IsZero() && !w.swapped.Equal(w.date) }

// datesIn yields the dates in text that have a year of four digits, from 1990 on.
func datesIn(text string) iter.Seq[writtenDate] {
	return func(yield func(writtenDate) bool) {
		for i, floor := 0, 0; i < len(text); i++ {
			start := i
			for i < len(text) && ascii.IsDigit(text[i]) {
				i++
			}
			if i-start != 4 || text[start:i] < "1990" || text[start:i] > "2099" || start > 0 && ascii.IsLetter(text[start-1]) {
				continue
			}
			year, _ := strconv.Atoi(text[start:i])
			w, ok := yearFirst(year, text[i:])
			if ok {
				w.Span = Span{Start: start, End: i + w.End}
			} else if i < len(text) && ascii.IsLetter(text[i]) {
				continue
			} else {
				w = yearLast(year, text[max(floor, start-40):start])
				w.Span = Span{Start: start - w.Start, End: i}
			}
			if floor, i = w.End, w.End; !yield(w) {
				return
			}
		}
	}
}

// dayOf returns a date, or the zero time if there is no such day.
func dayOf(year, month, day int) time.Time {
	if date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC); int(date.Month()) == month && date.Day() == day {
		return date
	}
	return time.Time{}
}

// cutNumber reads one or two digits at the start of s.
func cutNumber(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if len(s)-len(rest) <= 2 {
		n, _ = strconv.Atoi(s[:len(s)-len(rest)])
	}
	return n, rest
}

// yearFirst reads the rest of a date such as 2024-06-21, 2024-Jun-21 or 2024年6月21日.
// The result's End is its length.
func yearFirst(year int, after string) (w writtenDate, ok bool) {
	cutMark := func(s string, marks ...string) (rest, found string) {
		for _, mark := range marks {
			if rest, ok := strings.CutPrefix(strings.TrimPrefix(s, " "), mark); ok && (mark[0] >= utf8.RuneSelf || s[0] != ' ') {
				if mark == "." || mark[0] >= utf8.RuneSelf {
					rest = strings.TrimPrefix(rest, " ")
				}
				return rest, mark
			}
		}
		return s, ""
	}
	rest, first := cutMark(after, "-", "/", ".", "_", "年", "년")
	month, rest := cutNumber(rest)
	if month == 0 && len(rest) > 4 && (first != "" && first != "." || rest[0] == ' ') {
		name := strings.TrimPrefix(rest, " ")
		if rest = strings.TrimLeftFunc(name, unicode.IsLetter); len(name)-len(rest) < 20 {
			month = months()[strings.ToLower(name[:len(name)-len(rest)])]
		}
		if first == "" && len(rest) > 1 && rest[0] == ' ' {
			first = " "
		}
	}
	if first == "" || month == 0 || month > 12 {
		return w, false
	}
	var second string
	if first == " " {
		rest, second = rest[1:], first
	} else {
		rest, second = cutMark(rest, first, "月", "월")
	}
	day, afterDay := cutNumber(rest)
	if date := dayOf(year, month, day); second != "" && !date.IsZero() && (first != " " || !strings.HasPrefix(afterDay, ",")) {
		afterDay, _ = cutMark(afterDay, "日", "일")
		return writtenDate{Span: Span{End: len(after) - len(afterDay)}, date: date, precision: toDay}, true
	}
	return writtenDate{Span: Span{End: len(after) - len(rest)}, date: dayOf(year, month, 1), precision: toMonth}, second == "月" || second == "월"
}

// yearLast reads what stands before a year, as in "3rd of March", "March 3," or
// "18.03.". The result's Start is its length.
func yearLast(year int, before string) writtenDate {
	type word struct {
		start, number, month int
		gap                  string // after it
	}
	var words [3]word // from the year backwards
	for n, rest := 0, before; n < len(words); {
		trimmed := strings.TrimRight(rest, " ,./-_")
		start := len(strings.TrimRightFunc(trimmed, func(r rune) bool {
			return r < utf8.RuneSelf && ascii.IsAlnum(byte(r)) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Mn)
		}))
		text, gap := norm.NFC.String(strings.ToLower(trimmed[start:])), rest[len(trimmed):]
		if rest = trimmed[:start]; text == "" || len(gap) > 3 {
			break
		} else if text == "of" || text == "de" || text == "del" {
			continue
		}
		words[n] = word{start: len(before) - start, month: months()[text], gap: gap}
		if number, ending := cutNumber(text); !strings.HasSuffix(rest, ":") || n == 2 {
			switch ending {
			case "", "st", "nd", "rd", "th", "er", "º":
				words[n].number = number
			}
		}
		n++
	}
	at := func(first word, date time.Time, p precision) writtenDate {
		return writtenDate{Span: Span{Start: first.start}, date: date, precision: p}
	}
	last, prior := words[0], words[1]
	switch inDigits := last.gap == prior.gap && strings.Contains("/-. ", last.gap) && last.gap != " "; {
	case last.month > 0 && !strings.Contains(prior.gap, ",") && !dayOf(year, last.month, prior.number).IsZero():
		return at(prior, dayOf(year, last.month, prior.number), toDay)
	case last.month > 0:
		return at(last, dayOf(year, last.month, 1), toMonth)
	case !dayOf(year, prior.month, last.number).IsZero():
		return at(prior, dayOf(year, prior.month, last.number), toDay)
	case inDigits:
		w := at(prior, dayOf(year, prior.number, last.number), toDay)
		dayFirst := dayOf(year, last.number, prior.number)
		if !dayFirst.IsZero() && (w.date.IsZero() || strings.HasPrefix(last.gap, ".")) { // dots put the day first
			w.date = dayFirst
		}
		if w.swapped, w.inDigits = dayFirst, true; !w.date.IsZero() {
			return w
		}
	}
	return writtenDate{date: dayOf(year, 1, 1)}
}

// withoutDates returns a short text without the dates in it that name a month.
func withoutDates(text string) string {
	for w := range datesIn(text) {
		if w.precision >= toMonth {
			return text[:w.Start] + withoutDates(text[w.End:])
		}
	}
	return text
}
