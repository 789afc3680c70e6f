package document

import (
	"fmt"
	"slices"
	"strings"
)

// markings holds the markings, loosest first.
var markings = []TLP{TLPClear, TLPGreen, TLPAmber, TLPAmberStrict, TLPRed}

// ParseTLP reads a marking as people write it, such as "green" or "TLP:WHITE".
// The empty string stays empty.
func ParseTLP(s string) (TLP, error) {
	colour := strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(s, " ", "")), "tlp:")
	if t := parseTLP(colour); s == "" || slices.Contains(markings, t) {
		return t, nil
	}
	return "", fmt.Errorf("unknown TLP marking %q: use clear, green, amber, amber+strict or red", s)
}

// Stricter returns the stricter of two markings. Any marking is stricter than none.
func (t TLP) Stricter(other TLP) TLP {
	if slices.Index(markings, other) > slices.Index(markings, t) {
		return other
	}
	return t
}
