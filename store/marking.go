package store

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ctimill/ctimill/document"
)

// markingsUpTo returns, as an argument for [amongMarkings], the markings that
// a limit lets through.
func markingsUpTo(limit document.TLP) asJSON {
	return asJSON{slices.DeleteFunc(append(document.TLPLevels(), ""), func(t document.TLP) bool { return limit != "" && t.Compare(limit) > 0 })}
}

// amongMarkings is the condition on a row's marking.
const amongMarkings = "tlp IN (SELECT value FROM json_each(?))"

// checkMarking refuses what is none of document's constants, nor empty.
func checkMarking(t document.TLP) error {
	if t != "" && !slices.Contains(document.TLPLevels(), t) {
		return fmt.Errorf("%w marking %q: use one of %v", ErrInvalid, t, document.TLPLevels())
	}
	return nil
}

// remark gives the report in row n any restriction that its text, title or file
// name states, which the release that analysed it may have missed.
func (t tx) remark(n int64, review *Review) (*Review, error) {
	d := document.FromText(review.Found.Text)
	d.MarkFrom(review.Found.Title)
	if review.Found.Source != review.Found.URL {
		d.MarkFrom(filepath.Base(review.Found.Source))
	}
	if d.TLP == document.TLPClear {
		return review, nil
	}
	if tightened, err := t.tighten(n, d.TLP); err != nil || !tightened {
		return review, err
	}
	return t.stored(n)
}

// tighten notes that a copy or a version of the report in row n has a marking.
// It reports whether that is stricter than any before.
func (t tx) tighten(n int64, marking document.TLP) (bool, error) {
	var marked document.TLP
	if err := t.row("SELECT marked FROM reports WHERE n = ?", n).Scan(&marked); err != nil || marking.Compare(marked) <= 0 {
		return false, err
	}
	return true, t.exec("UPDATE reports SET marked = ? WHERE n = ?", marking, n)
}
