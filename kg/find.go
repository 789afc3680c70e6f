package kg

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/segment"
)

// A Mention is a place where a text names an entity.
type Mention struct {
	Start, End int // byte offsets
	Entity     *Entity
}

// Find returns the mentions of entities in text, in order and without overlap;
// the longest name wins. Names match in any letter case and with any spacing
// ("APT 28", "CobaltStrike"), but not inside a host name or a URL. Ids do not
// match.
//
// A name that is an ordinary word ("at", "Net", "Play") needs its context: a
// word beside it that says what it is ("the Play ransomware"), or a sure mention
// of the same entity elsewhere in text. So give Find a whole report if you can.
// Time is linear in the length of text.
func (g *Graph) Find(text string) []Mention {
	f := finder{Graph: g, text: text, words: splitWords(text)}
	var matches []match
	sure := make(map[*node]bool)
	meaning := make(map[string]*node) // of each name, where it was last sure
	for i := 0; i < len(f.words); i++ {
		if m, ok := f.longest(i); ok {
			matches = append(matches, m)
			if m.verdict == accepted {
				sure[m.node], meaning[m.key] = true, m.node
			}
			i = m.last
		}
	}
	var mentions []Mention
	for _, m := range matches {
		if !sure[m.node] {
			m.node = meaning[m.key]
		}
		if m.node != nil {
			mentions = append(mentions, Mention{f.words[m.first].Start, f.words[m.last].End + len(signsOf(m.key)), &m.node.Entity})
		}
	}
	return mentions
}

type finder struct {
	*Graph
	text  string
	words []segment.Span
	key   []byte
}

// A match is a run of words that spells a name.
type match struct {
	nameEntry
	first, last int
	verdict     verdict
}

// splitWords takes each Chinese letter for a word, since nothing parts a name
// in them from its neighbours.
func splitWords(text string) []segment.Span {
	var words []segment.Span
	for w := range segment.Words(text) {
		first, size := utf8.DecodeRuneInString(text[w.Start:])
		for isUnspaced(first) && w.Start+size < w.End {
			words, w.Start = append(words, segment.Span{Start: w.Start, End: w.Start + size}), w.Start+size
			first, size = utf8.DecodeRuneInString(text[w.Start:])
		}
		words = append(words, w)
	}
	return words
}

func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// signs returns the "#" or "++" that ends the i-th word, as in "C#".
func (f *finder) signs(i int) string {
	gap := f.gap(i + 1)
	rest := strings.TrimLeft(gap, nameSigns)
	if rest == "" && i+1 < len(f.words) {
		return "" // "a+b"
	}
	return gap[:len(gap)-len(rest)]
}

// word returns the i-th word, or "" outside the text.
func (f *finder) word(i int) string {
	if i < 0 || i >= len(f.words) {
		return ""
	}
	return f.text[f.words[i].Start:f.words[i].End]
}

// gap returns what stands before the i-th word and after the one before it.
func (f *finder) gap(i int) string {
	start, end := 0, len(f.text)
	if i > len(f.words) || i < 0 {
		return ""
	}
	if i > 0 {
		start = f.words[i-1].End
	}
	if i < len(f.words) {
		end = f.words[i].Start
	}
	return f.text[start:end]
}

// maxNameWords is more than the longest name in any catalogue has.
const maxNameWords = 24

// longest returns the longest name that begins at a word and is not rejected.
func (f *finder) longest(first int) (best match, ok bool) {
	index := f.names()
	f.key = f.key[:0]
	for last := first; last < min(len(f.words), first+maxNameWords); last++ {
		if last > first && !joins(f.gap(last)) {
			break
		}
		f.key = segment.AppendFold(f.key, f.word(last))
		key := string(f.key)
		entries, longer := index.lookup(key)
		if general := singulars(index, key); len(entries) > 0 && len(general) > 0 && general[0].node.Type == Artifact {
			entries = slices.Concat(general, entries) // "IP addresses" are seldom the technique of that name
		} else if len(general) > 0 {
			entries = slices.Concat(entries, general)
		}
		if m, found := f.choose(entries, first, last); found {
			best, ok = m, true
		}
		if signs := f.signs(last); signs != "" {
			if entries, _ := index.lookup(key + signs); len(entries) > 0 {
				best, ok = match{entries[0], first, last, accepted}, true
			}
		}
		if !longer {
			break
		}
	}
	return best, ok
}

// joins reports whether a gap can stand inside a name.
func joins(gap string) bool {
	return utf8.RuneCountInString(gap) <= 3 && !strings.ContainsAny(gap, "\n\t\f,;!?|\"“”") && gap != ". "
}

// punctuated reports whether each mark between the words is the name's own.
// Spaces, hyphens and underscores may stand anywhere.
func (f *finder) punctuated(m match) bool {
	foreign := func(r rune) bool {
		return !unicode.IsSpace(r) && !unicode.Is(unicode.Pd, r) && r != '_' && r != '’' && !strings.ContainsRune(m.name, r)
	}
	for i := m.first + 1; i <= m.last; i++ {
		if strings.ContainsFunc(f.gap(i), foreign) {
			return false
		}
	}
	return true
}

// singulars returns the common nouns of which key is the plural.
func singulars(index *nameIndex, key string) []nameEntry {
	if !strings.HasSuffix(key, "s") {
		return nil
	}
	for _, ending := range [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}} {
		if stem, ok := strings.CutSuffix(key, ending[0]); ok && len(stem) > 2 {
			entries, _ := index.lookup(stem + ending[1])
			entries = slices.DeleteFunc(slices.Clone(entries), func(e nameEntry) bool { return e.node.Type.IsNamed() })
			if len(entries) > 0 {
				return entries
			}
		}
	}
	return nil
}

// choose picks among the entities of one name: one that the words around it
// describe ("the Winnti group", "the Winnti malware"), else the surest, else
// the likeliest.
func (f *finder) choose(entries []nameEntry, first, last int) (best match, ok bool) {
	if len(entries) == 0 || f.inAddress(first, last) {
		return best, false
	}
	for _, entry := range entries {
		m := match{nameEntry: entry, first: first, last: last}
		if !f.punctuated(m) {
			continue
		}
		m.verdict = f.judge(m)
		if m.verdict == accepted && f.described(m) {
			return m, true
		}
		if m.verdict > best.verdict {
			best = m
		}
	}
	return best, best.verdict != rejected
}
