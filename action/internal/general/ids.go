package general

import (
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
)

// An ID is an ATT&CK technique id in a sentence.
type ID struct {
	Value      string // as in "T1059.001"
	Start, End int
	// Doubtful says that it stands as a model number does: alone after "a" or
	// after a capitalised word, as in "a Precision T1650".
	Doubtful bool
}

var (
	subTechnique = regexp.MustCompile(`^(?:[./_]|\[\.\]|\(\.\))(\d{3})(?:\D|$)`)
	sibling      = regexp.MustCompile(`^(?:/\.?|(?: ?[/,&] ?|,? and )\.)(0\d\d)(?:\D|$)`)
	modelLead    = regexp.MustCompile(`(?:^|\s)(?:an?|\pL+ \p{Lu}\pL+) $`)
)

// TechniqueIDs finds what has the form of a technique id: also as in ATT&CK's
// addresses ("T1059/001") and in Sigma's tags ("attack.t1059.001"), defanged,
// shortened ("T1021.001/.002"), and where it touches a neighbouring cell's word.
func TechniqueIDs(s string) []ID {
	var ids []ID
	for i := 0; i+5 <= len(s); i++ {
		if s[i]|0x20 != 't' || !isNumber(s[i+1:]) {
			continue
		}
		// Not the hour of "2020-01-02T1105", nor the end of "CERT1105".
		afterID := len(ids) > 0 && ids[len(ids)-1].End == i
		if i > 0 && !afterID && (ascii.IsDigit(s[i-1]) || ascii.IsUpper(s[i-1]) || s[i] == 't' && ascii.IsLower(s[i-1])) {
			continue
		}
		parent, end := "T"+s[i+1:i+5], i+5
		sub := subTechnique.FindStringSubmatchIndex(s[end:])
		switch {
		case sub == nil && s[i] == 'T':
			ids = append(ids, ID{parent, i, end, modelLead.MatchString(s[max(0, i-60):i])})
		case sub == nil && i >= 7 && strings.EqualFold(s[i-7:i-1], "attack"):
			ids = append(ids, ID{Value: parent, Start: i, End: end})
		}
		for start := i; sub != nil; sub = sibling.FindStringSubmatchIndex(s[end:]) {
			ids = append(ids, ID{Value: parent + "." + s[end+sub[2]:end+sub[3]], Start: start, End: end + sub[3]})
			end += sub[3]
			start = end
		}
	}
	return ids
}

// isNumber reports whether s begins with a technique's four digits.
func isNumber(s string) bool {
	n := 0
	for n < min(5, len(s)) && ascii.IsDigit(s[n]) {
		n++
	}
	return n == 4 && s[0] <= '1'
}

// BlankIDs returns s with spaces in the place of its technique ids.
func BlankIDs(s string) string {
	ids := TechniqueIDs(s)
	if len(ids) == 0 {
		return s
	}
	blanked := []byte(s)
	for _, id := range ids {
		copy(blanked[id.Start:id.End], strings.Repeat(" ", id.End-id.Start))
	}
	return string(blanked)
}
