package workbench

import (
	"html/template"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A page shows a long text in parts of at most so many bytes and lines.
const (
	partBytes = 128 << 10
	partLines = 1500
)

// partsOf cuts a text after a line or, within a very long one, after a word.
func partsOf(text string) (parts []document.Span) {
	for start := 0; start < len(text) || parts == nil; {
		end := min(len(text), start+partBytes)
		if i := lastBreak(text[start:end], end == len(text)); i > 0 {
			end = start + i
		}
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		parts, start = append(parts, document.Span{Start: start, End: end}), end
	}
	return parts
}

// lastBreak returns the length of the part that starts a piece of text, or 0 for all of it.
func lastBreak(piece string, isLast bool) int {
	length, lines := 0, 0
	for line := range strings.Lines(piece) {
		if lines++; lines > partLines {
			return length
		} else if strings.HasSuffix(line, "\n") {
			length += len(line)
		}
	}
	switch {
	case isLast:
		return 0
	case length > 0:
		return length
	}
	return strings.LastIndexAny(piece, " \t,;") + 1
}

// An excerpt is the part of a report's text that its page shows.
type excerpt struct {
	document.Span
	HTML           template.HTML
	Number, Parts  int
	Previous, Next int // where those parts start

	Found          document.Span // the words sought
	Match, Matches int
}

// Text returns the part that holds the byte in the parameter text or, if the
// parameter words is given, the next place from there that has them.
func (v *review) Text() (e excerpt) {
	query, text := v.request.URL.Query(), v.Report.Text
	at, _ := strconv.Atoi(query.Get("text"))
	if places := placesOf(v.Report, query.Get("words")); len(places) > 0 {
		i := max(0, slices.IndexFunc(places, func(s document.Span) bool { return s.Start >= at }))
		e.Found, e.Match, e.Matches, at = places[i], i+1, len(places), places[i].Start
	}
	parts := partsOf(text)
	i := max(0, slices.IndexFunc(parts, func(s document.Span) bool { return at < s.End }))
	e.Span, e.Number, e.Parts = parts[i], i+1, len(parts)
	e.Previous, e.Next = parts[max(0, i-1)].Start, e.End
	e.HTML = v.View().Excerpt(e.Span, func(n ctimill.Entity) string { return linkTo(string(n.Type), n.ID) })
	return e
}

// placesOf returns where a report's text has some words, in any letter case. An
// indicator is found however the text has defanged it.
func placesOf(r *ctimill.Report, words string) (places []document.Span) {
	words = strings.TrimSpace(words)
	if words == "" {
		return nil
	}
	plain := ioc.Refang(words)
	for _, in := range slices.Concat(r.Indicators, r.Rejected) {
		if strings.EqualFold(in.Value, plain) && len(in.Places) > 0 {
			return in.Places
		}
	}
	quoted := func(s string) string { return strings.Join(strings.Fields(regexp.QuoteMeta(s)), `\s+`) }
	pattern, err := regexp.Compile("(?i)" + quoted(words) + "|" + quoted(plain))
	if err != nil { // they are not UTF-8, as the text is
		return nil
	}
	for _, at := range pattern.FindAllStringIndex(r.Text, -1) {
		places = append(places, document.Span{Start: at[0], End: at[1]})
	}
	return places
}
