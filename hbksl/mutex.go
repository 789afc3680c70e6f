package hbksl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// candidates returns the values that the scanner finds and, in place of those
// that they overlap, the names that the document labels as mutexes.
func candidates(d *document.Document) []ioc.Candidate {
	found, names := ioc.Scan(d.Text), mutexes(d)
	if len(names) == 0 {
		return found
	}
	all := append(names, found...)
	slices.SortStableFunc(all, func(a, b ioc.Candidate) int { return cmp.Compare(a.Start, b.Start) })
	apart := all[:0]
	for _, c := range all {
		if len(apart) == 0 || apart[len(apart)-1].End <= c.Start {
			apart = append(apart, c)
		}
	}
	return apart
}

const maxMutex = 100

var (
	// mutexLabel matches the word and what may part it from the name.
	mutexLabel = regexp.MustCompile(`^(?i)mutex(?:es|s|\(es\))?\b(?: (?:objects?|names?|named|called|values?|strings?|created|used|with|using|the|a|of|is|following)\b)*[ \t]*[:=,(–-]?\s*`)
	// quotedMutex matches a name in quotation marks.
	quotedMutex = regexp.MustCompile("^[\"“‘'`]([^\"”’'`\n\t]{3,100}?)[.,]?[\"”’'`]")
)

// mutexes returns the names that follow the word "mutex", on its line or one
// each on the lines below, and those in a column that it heads.
func mutexes(d *document.Document) []ioc.Candidate {
	var names []ioc.Candidate
	text, labelled := d.Text, false
	add := func(at int) (next int) {
		name, start, end := mutexAt(text, at)
		if name == "" {
			return 0
		}
		names = append(names, ioc.Candidate{Type: ioc.Mutex, Value: name, Start: start, End: start + len(name)})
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
			if label == "" || start > 0 && !strings.Contains(" \t\n(", text[start-1:start]) {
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
	if labelled {
		for n := range d.Root.All() {
			if n.Tag == document.Cell && n.Header != "" && mutexLabel.FindString(n.Header) == n.Header {
				add(n.Start)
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
	other := ioc.Scan(name)
	if !coined || strings.ContainsAny(name, `[<%(“”"`) || strings.HasPrefix(strings.ToLower(name), "sha") && len(name) < 8 ||
		len(other) > 0 && (other[0].Type != ioc.MD5 || opensLine) && other[0].End-other[0].Start == len(name) {
		return "", 0, 0
	}
	return name, at, at + n
}
