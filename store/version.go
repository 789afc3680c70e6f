package store

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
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
// been replaced since: a folder with both versions must not flip the store
// back and forth.
func (t tx) standing(d *Draft) (id string, err error) {
	err = t.row(`SELECT coalesce((SELECT successor FROM removed JOIN places USING (id) WHERE id = ?1 AND place = ?2), ?1)`,
		d.id, d.place.name).Scan(&id)
	return id, err
}

// replaceOlder records the place of the report in row n, and removes its older
// versions, whose verdicts it inherits. Those came from the same place or, for
// a report that is new to the store, have the same URL.
func (t tx) replaceOlder(n int64, d *Draft, added bool) (replaced bool, err error) {
	address := ""
	if added {
		address = d.report.URL
	}
	rows, err := column[int64](t, `
		SELECT n FROM places JOIN reports USING (id) WHERE place = ?1 AND n != ?3
		UNION SELECT n FROM reports WHERE url = ?2 AND url != '' AND n != ?3
		ORDER BY 1 DESC LIMIT 8`, d.place.name, address, n)
	if err != nil {
		return false, err
	}
	previous, err := column[string](t, "SELECT id FROM places WHERE place = ?", d.place.name)
	if err != nil {
		return false, err
	}
	for _, row := range rows {
		old, err := t.found(row)
		if err != nil {
			return false, err
		}
		if !sameArticle(old, d.report, slices.Contains(previous, old.SHA256), d.place.own) {
			continue
		}
		if err := t.exec("UPDATE OR IGNORE verdicts SET report = ? WHERE report = ?", n, row); err != nil {
			return false, err
		}
		if err := t.remove(row, old.SHA256, &d.id); err != nil {
			return false, err
		}
		replaced = true
	}
	return replaced, t.exec("INSERT INTO places VALUES (?1, ?2) ON CONFLICT DO UPDATE SET id = ?2 WHERE id != ?2", d.place.name, d.id)
}

// sameArticle reports whether b, with the place or URL of the stored a, is a version
// of that article, and they are not two downloads that were both called report.pdf. The
// title or the wording must be the same, and both where there is doubt.
func sameArticle(a, b *ctimill.Report, samePlace, ownPlace bool) bool {
	if a.URL != "" && b.URL != "" && a.URL != b.URL {
		return false
	}
	// A table without a title gets its file's name, which says nothing more than the place.
	title := a.Title != "" && strings.EqualFold(a.Title, b.Title) && b.Title != filepath.Base(b.Source)
	ofShorter, ofOld := overlap(a.Text, b.Text)
	wording := ofShorter >= 0.5
	otherDay := !a.Date.IsZero() && !b.Date.IsZero() && !a.Date.Equal(b.Date)
	switch {
	case !samePlace && (ofOld < 0.5 || !keepsIndicators(a, b)): // any page can claim a URL, and some sites give all theirs the same
		return false
	case otherDay || !ownPlace && (a.URL == "" || b.URL == ""):
		return title && wording
	}
	return title || wording
}

// keepsIndicators reports whether b has all of a's.
func keepsIndicators(a, b *ctimill.Report) bool {
	lost := map[string]bool{}
	for _, in := range a.Indicators {
		lost[in.Value] = true
	}
	for _, in := range b.Indicators {
		delete(lost, in.Value)
	}
	return len(lost) == 0
}

// overlap returns the pairs of words that two texts share, as a share of the
// shorter one's and of a's.
func overlap(a, b string) (ofShorter, ofA float64) {
	pairs := func(text string) map[[2]string]bool {
		set, last := map[[2]string]bool{}, ""
		for word := range strings.FieldsSeq(text) {
			set[[2]string{last, word}], last = true, word
		}
		return set
	}
	inA, inB, shared := pairs(a), pairs(b), 0
	for pair := range inA {
		if inB[pair] {
			shared++
		}
	}
	return float64(shared) / float64(max(1, min(len(inA), len(inB)))), float64(shared) / float64(max(1, len(inA)))
}
