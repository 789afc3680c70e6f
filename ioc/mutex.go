package ioc

import (
	"iter"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/internal/english"
)

const maxMutex = 100

var (
	// mutexLabel matches the word and what may part it from the name.
	mutexLabel = regexp.MustCompile(`^(?i)mutex(?:es|s|\(es\))?\b(?: (?:objects?|names?|named|called|values?|strings?|created|used|with|using|the|a|of|is|following)\b)*[ \t]*[:=,(–-]?\s*`)
	// quotedMutex matches a name in quotation marks.
	quotedMutex = regexp.MustCompile("^[\"“‘'`]([^\"”’'`\n\t]{3,100}?)[.,]?[\"”’'`]")
)

// A Cell is the start of a table's cell in a text, with its column's header.
type Cell struct {
	Start  int
	Header string
}

// Mutexes returns the names that follow the word "mutex" in text, on its line or
// one each on the lines below, and those in the cells that it heads. They are in
// no order, and may overlap each other and what [Scan] finds.
func Mutexes(text string, cells iter.Seq[Cell]) []Candidate {
	var names []Candidate
	labelled := false
	add := func(at int) (next int) {
		name, start, end := mutexAt(text, at)
		if name == "" {
			return 0
		}
		names = append(names, Candidate{Type: Mutex, Value: name, Start: start, End: start + len(name)})
		return end
	}
	for _, word := range [...]string{"utex", "UTEX"} {
		for at := 1; at < len(text); {
			n := strings.Index(text[at:], word)
			if n < 0 {
				break
			}
			start := at + n - 1
			at += n + len(word)
			label := mutexLabel.FindString(text[start:min(start+maxMutex, len(text))])
			if label == "" || start > 0 && !oneOf(text[start-1], " \t\n(") {
				continue
			}
			labelled = true
			for end := add(start + len(label)); end > 0; end = add(end + 1) {
				if at = end; !strings.HasSuffix(label, "\n") || !strings.HasPrefix(text[end:], "\n") {
					break
				}
			}
		}
	}
	if labelled && cells != nil {
		for cell := range cells {
			if cell.Header != "" && mutexLabel.FindString(cell.Header) == cell.Header {
				add(cell.Start)
			}
		}
	}
	return names
}

// mutexAt reads a name in quotation marks, or a bare one that is neither a word
// nor the start of a sentence. It returns the name, its start, and the end of what it read.
func mutexAt(text string, at int) (name string, start, end int) {
	s := text[at:min(at+maxMutex+8, len(text))]
	if m := quotedMutex.FindStringSubmatchIndex(s); m != nil {
		return s[m[2]:m[3]], at + m[2], at + m[1]
	}
	n := strings.IndexAny(s+" ", " \t\n")
	name = strings.TrimRight(s[:n], ".,;:)")
	opensLine := at > 0 && text[at-1] == '\n'
	if len(name) < 5 || n > maxMutex || opensLine && n < len(s) && s[n] == ' ' || english.Has(strings.ToLower(name)) || strings.HasSuffix(s[:n], ":") {
		return "", 0, 0
	}
	coined := strings.ContainsAny(name, `\_{0123456789`) || strings.ToLower(name[1:]) != name[1:]
	other := Scan(name)
	if !coined || strings.ContainsAny(name, `[<%(“”"`) || strings.HasPrefix(strings.ToLower(name), "sha") && len(name) < 8 ||
		len(other) > 0 && (other[0].Type != MD5 || opensLine) && other[0].End-other[0].Start == len(name) {
		return "", 0, 0
	}
	return name, at, at + n
}
