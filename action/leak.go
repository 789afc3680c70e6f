package action

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tfidf"
)

// heldOut holds the words of the titles of reports that training must not see.
// ATT&CK's procedure examples retell sentences of the reports that they cite.
type heldOut [][]string

func newHeldOut(titles []string) heldOut {
	var h heldOut
	for _, title := range slices.Compact(slices.Sorted(slices.Values(titles))) {
		var words []string
		for word := range tfidf.Words(title) {
			if len(word) > 2 && !tfidf.IsStopWord(word) && strings.ContainsFunc(word, unicode.IsLetter) {
				words = append(words, word)
			}
		}
		// One word, such as "report", would match citations without number.
		if len(words) > 1 {
			h = append(h, words)
		}
	}
	return h
}

// matches reports whether a citation seems to be of one of the reports: whether
// it has three quarters of the letters of a title's words. Data sets shorten
// titles, add the site's name and drop punctuation, so this errs towards yes.
func (h heldOut) matches(c kg.Citation) bool {
	text := segment.Fold(c.Reference + c.URL)
	return slices.ContainsFunc(h, func(words []string) bool {
		found, all := 0, 0
		for _, word := range words {
			if all += len(word); strings.Contains(text, word) {
				found += len(word)
			}
		}
		return 4*found >= 3*all
	})
}
