package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
)

// levels holds the markings, loosest first.
var levels = []document.TLP{document.TLPClear, document.TLPGreen, document.TLPAmber, document.TLPAmberStrict, document.TLPRed}

// ParseTLP reads a marking as people write it, such as "green" or "TLP:WHITE".
// The empty string stays empty.
func ParseTLP(s string) (document.TLP, error) {
	level := document.TLP(strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(s, " ", "")), "tlp:"))
	if level == "white" {
		level = document.TLPClear
	}
	if s != "" && !slices.Contains(levels, level) {
		return "", fmt.Errorf("unknown TLP marking %q: use clear, green, amber, amber+strict or red", s)
	}
	return level, nil
}

// Allows reports whether a report with a marking may go to readers who are
// cleared up to limit. An empty limit allows all, and an unmarked report passes
// every limit.
func Allows(limit, marking document.TLP) bool {
	return limit == "" || stricter(limit, marking) == limit
}

func stricter(a, b document.TLP) document.TLP {
	if slices.Index(levels, b) > slices.Index(levels, a) {
		return b
	}
	return a
}

// combine returns the marking of an output that holds text under two. TLP:CLEAR
// is a permission, which an unmarked report has not given.
func combine(a, b document.TLP) document.TLP {
	if both := stricter(a, b); both != document.TLPClear || a == b {
		return both
	}
	return ""
}
