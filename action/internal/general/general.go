// Package general rewrites a sentence for the models: addresses, hashes, paths
// and the like become their general names (section 3.1 of the K-CTIAA paper),
// and what only costs tokens goes. Places in the result map back to the bytes
// of the sentence.
package general

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
)

// Text is a rewritten sentence.
type Text struct {
	String string
	edits  []edit
}

// An edit puts with, which starts at byte at of the result, in the place of
// bytes start to end of the sentence.
type edit struct {
	start, end int
	with       string
	at         int
	cve        bool
}

// Rewrite generalises a sentence. Technique ids are left out, so that no model
// learns to lean on them.
func Rewrite(sentence string) Text {
	sentence = BlankIDs(sentence)
	edits := clutter(sentence)
	for _, c := range ioc.Scan(sentence) {
		if name := generalName(c); name != "" {
			edits = append(edits, edit{start: c.Start, end: c.End, with: name, cve: c.Type == ioc.CVE})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var b strings.Builder
	kept, done := edits[:0], 0
	for _, e := range edits {
		if e.start < done {
			continue
		}
		b.WriteString(sentence[done:e.start])
		e.at, done = b.Len(), e.end
		b.WriteString(e.with)
		kept = append(kept, e)
	}
	b.WriteString(sentence[done:])
	return Text{b.String(), kept}
}

// Original returns the bytes of the sentence that bytes start to end of
// t.String stand for. Any part of a general name stands for the whole value.
func (t Text) Original(start, end int) (int, int) {
	from, _ := t.source(start)
	_, to := t.source(max(start, end-1))
	return from, to
}

// Rewritten is the inverse of [Text.Original].
func (t Text) Rewritten(start, end int) (int, int) {
	place := func(at int, isEnd bool) int {
		i := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].start >= at })
		if i == 0 {
			return at
		}
		e := t.edits[i-1]
		if at < e.end && !isEnd {
			return e.at
		}
		return e.at + len(e.with) + max(0, at-e.end)
	}
	return place(start, false), place(end, true)
}

// Names returns where the general names stand in t.String, and which of them
// stand for a CVE.
func (t Text) Names() (all, cves []segment.Span) {
	for _, e := range t.edits {
		name := segment.Span{Start: e.at, End: e.at + len(e.with)}
		if e.with != "" {
			all = append(all, name)
		}
		if e.cve {
			cves = append(cves, name)
		}
	}
	return all, cves
}

// source returns the bytes of the sentence behind one byte of t.String.
func (t Text) source(at int) (start, end int) {
	i := sort.Search(len(t.edits), func(i int) bool { return t.edits[i].at > at })
	if i == 0 {
		return at, at + 1
	}
	e := t.edits[i-1]
	if past := at - e.at - len(e.with); past >= 0 {
		return e.end + past, e.end + past + 1
	}
	return e.start, e.end
}

func generalName(c ioc.Candidate) string {
	switch {
	case c.Type.Hash():
		return "hash"
	case c.Type == ioc.IPv4, c.Type == ioc.IPv6, c.Type == ioc.CIDR:
		return "IP address"
	case c.Type == ioc.Domain:
		return "domain name"
	case c.Type == ioc.URL:
		return "URL"
	case c.Type == ioc.Email:
		return "email address"
	case c.Type == ioc.CVE:
		return "CVE vulnerability"
	case c.Type == ioc.FilePath:
		// The end of a path tells techniques apart: Startup\a.lnk, etc/shadow.
		parts := strings.FieldsFunc(c.Value, func(r rune) bool { return r == '\\' || r == '/' })
		return "file path " + strings.Join(parts[max(0, len(parts)-2):], " ")
	}
	return ""
}

// clutter finds the targets of Markdown links, rules such as "-----", and
// blobs of encoded data.
func clutter(s string) []edit {
	const longestWord = 56
	var edits []edit
	for i := 0; i < len(s); {
		end := i + 1
		switch c := s[i]; {
		case strings.HasPrefix(s[i:], "](http"), strings.HasPrefix(s[i:], "](/"), strings.HasPrefix(s[i:], "](data:"):
			for end < len(s) && s[end] != ')' && s[end] != ' ' {
				end++
			}
			if end < len(s) && s[end] == ')' {
				end++
			}
			edits = append(edits, edit{start: i + 1, end: end})
		case ascii.IsAlnum(c):
			for end < len(s) && (ascii.IsAlnum(s[end]) || s[end] == '+') {
				end++
			}
			if end-i > longestWord && strings.ContainsAny(s[i:end], "0123456789") {
				edits = append(edits, edit{start: i, end: end, with: "data"})
			}
		case c < 0x80:
			for end < len(s) && s[end] == c {
				end++
			}
			if end-i > 2 {
				edits = append(edits, edit{start: i + 1, end: end})
			}
		}
		i = end
	}
	return edits
}
