package store

import (
	"hash/maphash"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// A place is where a document was read from.
type place struct {
	name string // an absolute path or a URL
	// own says that the place holds one document, as a file or a page does. A
	// line of a file or standard input holds another one every time.
	own bool
}

func placeOf(source string) place {
	if u, err := url.Parse(source); err == nil && u.Host != "" {
		return place{source, true}
	}
	path, err := filepath.Abs(source)
	if err != nil {
		return place{name: source}
	}
	info, err := os.Stat(path)
	return place{path, err == nil && info.Mode().IsRegular()}
}

// standing returns the id under which the store keeps a draft's article. It is
// the draft's own, unless that was read from this very place before and has
// been superseded since: a folder with both versions must not flip the store
// back and forth.
func (t tx) standing(d *Draft) (id string, err error) {
	err = t.row(`SELECT coalesce((SELECT successor FROM removed JOIN places USING (id) WHERE id = ?1 AND place = ?2), ?1)`,
		d.id, d.place.name).Scan(&id)
	return id, err
}

// predecessor looks among the reports from a new draft's place or URL. It returns
// the row of the one that the draft is a later version of, or 0. If the draft has
// no marking, it also returns the strictest of those that have most of its words.
func (t tx) predecessor(d *Draft) (n int64, inherited document.TLP, err error) {
	type candidate struct {
		n         int64
		tlp       document.TLP
		samePlace bool
	}
	candidates, err := collect(t, func(c *candidate) []any { return []any{&c.n, &c.tlp, &c.samePlace} }, `
		SELECT n, tlp, max(here) FROM (
			SELECT n, tlp, 1 AS here FROM places JOIN reports USING (id) WHERE place = ?1
			UNION ALL SELECT * FROM (SELECT n, tlp, 0 FROM reports WHERE url = ?2 AND url != '' ORDER BY n DESC LIMIT 8)
			UNION ALL SELECT * FROM (SELECT n, tlp, 0 FROM reports WHERE source = ?3 AND tlp != '' ORDER BY n DESC LIMIT 8)
		) GROUP BY n ORDER BY 3 DESC, n DESC`, d.place.name, d.report.URL, d.report.Source)
	if err != nil || len(candidates) == 0 {
		return 0, "", err
	}
	pairs := wordPairs(d.report.Text)
	for _, c := range candidates {
		old, err := t.found(c.n)
		if err != nil {
			return 0, "", err
		}
		ofOld, ofNew := overlap(wordPairs(old.Text), pairs)
		if d.tlp == "" && !d.corrected && c.tlp != document.TLPClear && ofNew >= 0.5 {
			inherited = inherited.Stricter(c.tlp)
		}
		sameURL := old.URL != "" && old.URL == d.report.URL
		// Verdicts on a stricter report must not pass to one that the user has cleared.
		cleared := d.corrected && c.tlp.Compare(d.tlp) > 0
		if n == 0 && (c.samePlace || sameURL) && !cleared && supersedes(d.report, old, ofOld, c.samePlace && d.place.own) {
			n = c.n
		}
	}
	return n, inherited, nil
}

// supersedes reports whether next is beyond doubt a later version of old, which
// has its place or URL, and whose wording it has a share of. Downloads that share
// a name, and bulletins on one template, are not: they lack the old one's words
// or its indicators.
func supersedes(next, old *ctimill.Report, wording float64, sameFile bool) bool {
	if old.URL != "" && next.URL != "" && old.URL != next.URL {
		return false
	}
	dated := !old.Date.IsZero() && !next.Date.IsZero()
	sameTitle, redated := strings.EqualFold(old.Title, next.Title), dated && !old.Date.Equal(next.Date)
	lost := lostIndicators(old, next)
	switch {
	case redated && (!sameTitle || next.Date.Before(old.Date)):
		return false
	case redated || !sameTitle:
		return lost == 0 && wording >= 0.9
	case !sameFile: // any page can claim a URL, and some sites give all theirs the same
		return lost == 0 && wording >= 0.8
	}
	corrections := min(2, len(old.Indicators)/4)
	return lost <= corrections && wording >= 0.7
}

// lostIndicators counts those of old that next does not have even as rejected values.
func lostIndicators(old, next *ctimill.Report) int {
	lost := map[string]bool{}
	for _, in := range old.Indicators {
		lost[in.Value] = true
	}
	for in := range values(next) {
		delete(lost, in.Value)
	}
	return len(lost)
}

var pairSeed = maphash.MakeSeed()

// wordPairs returns the hashes of a text's runs of two words.
func wordPairs(text string) map[uint64]struct{} {
	set, last := map[uint64]struct{}{}, ""
	for word := range strings.FieldsSeq(text) {
		set[maphash.Comparable(pairSeed, [2]string{last, word})], last = struct{}{}, word
	}
	return set
}

// overlap returns what two sets share, as a share of each.
func overlap(a, b map[uint64]struct{}) (ofA, ofB float64) {
	shared := 0.0
	for pair := range a {
		if _, ok := b[pair]; ok {
			shared++
		}
	}
	return shared / float64(max(1, len(a))), shared / float64(max(1, len(b)))
}
