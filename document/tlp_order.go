package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// TLP is a Traffic Light Protocol marking. The empty string means unmarked.
type TLP string

// The markings of TLP 2.0, loosest first. TLP 1.0's WHITE is read as TLPClear.
const (
	TLPClear       TLP = "clear"
	TLPGreen       TLP = "green"
	TLPAmber       TLP = "amber"
	TLPAmberStrict TLP = "amber+strict"
	TLPRed         TLP = "red"
)

// tlpOrder is the one order of the markings.
var tlpOrder = [...]TLP{"", TLPClear, TLPGreen, TLPAmber, TLPAmberStrict, TLPRed}

// TLPLevels returns the five markings, loosest first.
func TLPLevels() []TLP { return slices.Clone(tlpOrder[1:]) }

// ParseTLP reads a marking as people write it, such as "green" or "TLP:WHITE".
// The empty string stays empty.
func ParseTLP(s string) (TLP, error) {
	rest, _ := cutProtocol(strings.TrimLeftFunc(s, isNoLetter), 0)
	if t, after := cutColour(strings.TrimLeftFunc(rest, isNoLetter)); s == "" || t != "" && letters(after) == "" {
		return t, nil
	}
	return "", fmt.Errorf("unknown TLP marking %q: use clear, green, amber, amber+strict or red", s)
}

// Compare returns -1 if t is looser than other, 0 if it is as strict, and 1 if
// it is stricter. Any marking is stricter than none, and a value that is none of
// the constants is the strictest of all, so that a mistake lets nothing out.
func (t TLP) Compare(other TLP) int {
	rank := func(t TLP) uint { return uint(slices.Index(tlpOrder[:], t)) } // -1 becomes the largest
	return cmp.Compare(rank(t), rank(other))
}

// Stricter returns the stricter of two markings that one document bears.
func (t TLP) Stricter(other TLP) TLP {
	if other.Compare(t) > 0 {
		return other
	}
	return t
}

// Combine returns the marking of an output that holds text of two documents.
// It is the stricter, except that TLP:CLEAR is a permission, which an unmarked
// document has not given: the two together are unmarked.
func (t TLP) Combine(other TLP) TLP {
	if both := t.Stricter(other); both != TLPClear || t == other {
		return both
	}
	return ""
}
