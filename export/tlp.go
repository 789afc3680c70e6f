package export

import (
	"github.com/ctimill/ctimill/document"
)

// Allows reports whether a report with a marking may go to readers who are
// cleared up to limit. An empty limit allows all, and an unmarked report passes
// every limit.
func Allows(limit, marking document.TLP) bool {
	return limit == "" || limit.Stricter(marking) == limit
}

// combine returns the marking of an output that holds text under two. TLP:CLEAR
// is a permission, which an unmarked report has not given.
func combine(a, b document.TLP) document.TLP {
	if both := a.Stricter(b); both != document.TLPClear || a == b {
		return both
	}
	return ""
}
