package store

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// within reports whether a span is one of a report's text.
func within(r *ctimill.Report, s document.Span) bool {
	return 0 <= s.Start && s.Start <= s.End && s.End <= len(r.Text)
}

// quotes reports whether a passage is where it says.
func quotes(r *ctimill.Report, p document.Passage) bool {
	return within(r, p.Span) && r.Text[p.Start:p.End] == p.Text
}

func passage(r *ctimill.Report, start, end int) document.Passage {
	d := document.Document{Text: r.Text, Pages: r.Pages}
	return d.Passage(document.Span{Start: start, End: end})
}

// relocate finds a passage in a report whose text may have changed since it was
// quoted, as near as can be to where it was. It returns the zero Passage if the
// words are gone.
func relocate(r *ctimill.Report, p document.Passage) document.Passage {
	if quotes(r, p) {
		return p
	}
	was := min(max(p.Start, 0), len(r.Text))
	start := strings.LastIndex(r.Text[:min(was+len(p.Text), len(r.Text))], p.Text)
	if ahead := strings.Index(r.Text[was:], p.Text); ahead >= 0 && (start < 0 || ahead < was-start) {
		start = was + ahead
	}
	if start < 0 || p.Text == "" {
		return document.Passage{}
	}
	return passage(r, start, start+len(p.Text))
}

// relocateAll returns the passages that the text still has, each once.
func relocateAll(r *ctimill.Report, passages []document.Passage) []document.Passage {
	found := []document.Passage{}
	for _, p := range passages {
		if p = relocate(r, p); p.Text != "" && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	return found
}

// sentencesOf returns the sentences that a selection touches. A selection is a
// span or, without one, the first place that has its words.
func sentencesOf(r *ctimill.Report, selected document.Passage) (touched []document.Passage) {
	sentences := document.SplitSentences(r.Text)
	if selected.End > 0 {
		for _, s := range sentences {
			if within(r, selected.Span) && s.Overlaps(selected.Span) {
				touched = append(touched, passage(r, s.Start, s.End))
			}
		}
		return touched
	}
	// The words may be copied from a page, which defangs them and breaks lines anew.
	squeeze := func(text string) string { return strings.Join(strings.Fields(strings.ToLower(ioc.Refang(text))), "") }
	var text strings.Builder
	ends := make([]int, len(sentences))
	for i, s := range sentences {
		text.WriteString(squeeze(r.Text[s.Start:s.End]))
		ends[i] = text.Len()
	}
	words := squeeze(selected.Text)
	start := strings.Index(text.String(), words)
	if start < 0 || words == "" {
		return nil
	}
	first, _ := slices.BinarySearch(ends, start+1)
	last, _ := slices.BinarySearch(ends, start+len(words))
	for _, s := range sentences[first : last+1] {
		touched = append(touched, passage(r, s.Start, s.End))
	}
	return touched
}

func around(r *ctimill.Report, at document.Span) document.Passage {
	d := document.Document{Text: r.Text, Pages: r.Pages}
	return d.Around(at)
}

// occurrences returns the places where a text has a name as a whole word.
func occurrences(text, name string) []document.Span {
	inWord := func(r rune, _ int) bool { return r < firstUnspaced && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	spans := []document.Span{}
	for start := 0; name != "" && start+len(name) <= len(text); start++ {
		end := start + len(name)
		if strings.EqualFold(text[start:end], name) && !inWord(utf8.DecodeLastRuneInString(text[:start])) && !inWord(utf8.DecodeRuneInString(text[end:])) {
			spans = append(spans, document.Span{Start: start, End: end})
		}
	}
	return spans
}

// first returns the first of a list, or the zero T.
func first[T any](list []T) (t T) {
	if len(list) > 0 {
		t = list[0]
	}
	return t
}
