package general

import "strings"

// An ID is an ATT&CK technique id in a sentence.
type ID struct {
	Value      string // as in "T1059.001"
	Start, End int
}

// TechniqueIDs finds what has the form of a technique id, also as in ATT&CK's
// addresses ("T1059/001") and where it touches the word of a neighbouring cell.
func TechniqueIDs(s string) []ID {
	digits := func(from int) int {
		n := 0
		for from+n < len(s) && isDigit(s[from+n]) {
			n++
		}
		return n
	}
	var ids []ID
	for i := 0; i+5 <= len(s); i++ {
		if s[i] != 'T' || s[i+1] > '1' || digits(i+1) != 4 {
			continue
		}
		// Not the hour of "2020-01-02T1105", nor the end of "CERT1105".
		afterID := len(ids) > 0 && ids[len(ids)-1].End == i
		if i > 0 && !afterID && (isDigit(s[i-1]) || 'A' <= s[i-1] && s[i-1] <= 'Z') {
			continue
		}
		end := i + 5
		if end < len(s) && (s[end] == '.' || s[end] == '/') && digits(end+1) == 3 {
			end += 4
		}
		ids = append(ids, ID{strings.Replace(s[i:end], "/", ".", 1), i, end})
	}
	return ids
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
