// Package english tells ordinary English words from other strings.
//
// Its list is SCOWL's, as Debian's wamerican 2020.12.07 ships it, without the
// entries that hold an apostrophe. The notices are in the file COPYRIGHT.
package english

import (
	_ "embed"
	"strings"
)

//go:generate sh -c "grep -v \"'\" /usr/share/dict/american-english | LC_ALL=C sort -u > words.txt"

// words has one word a line, sorted by bytes, so that it is searched in place
// and costs nothing to load.
//
//go:embed words.txt
var words string

// Has reports whether the list holds word in exactly this case. Common words
// are listed in lower case, with their inflections ("run", "running"); proper
// nouns and abbreviations as they are written ("Paris", "NATO").
func Has(word string) bool {
	for rest := words; rest != ""; {
		start := strings.LastIndexByte(rest[:len(rest)/2], '\n') + 1
		end := start + strings.IndexByte(rest[start:], '\n')
		switch strings.Compare(word, rest[start:end]) {
		case 0:
			return true
		case -1:
			rest = rest[:start]
		default:
			rest = rest[end+1:]
		}
	}
	return false
}
