package ioc

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// Refang undoes the ways in which authors make an address harmless, such as
// "hxxps://evil[.]example" and "user(at)evil(dot)example", and removes
// invisible characters. It leaves letter case alone: [Scan] gives canonical
// values.
func Refang(text string) string { return refang(text).text }

// An edit replaces bytes [from, to) of the original with a plain form, which
// stands at [start, end) of the refanged text.
type edit struct {
	from, to   int
	start, end int
	plain      string
	defanged   bool // the author's doing, not the typesetter's
}

// refanged is a text with its defanging undone, and the way back.
type refanged struct {
	text  string
	edits []edit
}

// source maps a range of the refanged text to the original, and reports
// whether the author defanged any of it.
func (r *refanged) source(start, end int) (from, to int, defanged bool) {
	from, to = start, end
	i := sort.Search(len(r.edits), func(i int) bool { return r.edits[i].end > start })
	if i > 0 {
		shift := r.edits[i-1].to - r.edits[i-1].end
		from, to = start+shift, end+shift
	}
	for ; i < len(r.edits) && r.edits[i].start < end; i++ {
		e := r.edits[i]
		from = min(from, e.from)
		to = e.to + max(end-e.end, 0)
		defanged = defanged || e.defanged
	}
	return from, to, defanged
}

// The bytes that an edit can begin with, and that can follow a space that begins one.
var (
	mayOpenEdit    = [256]bool{' ': true, '[': true, '(': true, '{': true, '<': true, '.': true, ']': true, '\\': true, ':': true, 0xC2: true, 0xE2: true, 0xE3: true, 0xEF: true}
	mayFollowSpace = [256]bool{'.': true, 'd': true, 'D': true}
)

func refang(s string) refanged {
	var edits []edit
	done := 0    // no edit may start before this
	escaped := 0 // the end of a URL whose slashes are escaped, as in JSON
	for i := 0; i < len(s); i++ {
		c := s[i]
		if !mayOpenEdit[c] || c == ' ' && !mayFollowSpace[at(s, i+1)] {
			continue
		}
		var e edit
		switch {
		case c == ' ':
			e = spacedDot(s, i)
		case c == '[' || c == '(' || c == '{' || c == '<':
			e = bracketed(s, i, done)
		case c == '\\' && at(s, i+1) == '/' && i < escaped:
			e = edit{from: i, to: i + 2, plain: "/"}
		case c == '.' || c == ']' || c == '\\':
			e = halfBracketed(s, i)
		case c == ':':
			e = schemeSeparator(s, i, done)
		default:
			e = typographic(s, i)
		}
		if e.to == 0 {
			continue
		}
		if e.plain == "://" {
			if e.to > escaped && strings.HasSuffix(s[:e.to], `\/`) {
				escaped = skip(s, e.to, func(c byte) bool { return c > ' ' && c != '"' })
			}
			if scheme := maskedScheme(s, e.from, done); scheme.to > 0 {
				edits = append(edits, scheme)
			}
		}
		if s[e.from:e.to] != e.plain {
			edits = append(edits, e)
		}
		done, i = e.to, e.to-1
	}
	if edits == nil {
		return refanged{text: s}
	}
	var b strings.Builder
	b.Grow(len(s))
	done = 0
	for i := range edits {
		e := &edits[i]
		b.WriteString(s[done:e.from])
		e.start = b.Len()
		b.WriteString(e.plain)
		e.end, done = b.Len(), e.to
	}
	b.WriteString(s[done:])
	return refanged{b.String(), edits}
}

func defanging(from, to int, plain string) edit {
	return edit{from: from, to: to, plain: plain, defanged: true}
}

// bracketed reads a separator in brackets, such as "[.]", "(dot)" or "[://]".
func bracketed(s string, i, done int) edit {
	j := i + 1
	if at(s, j) == s[i] {
		j++
	}
	n := strings.IndexAny(s[j:min(j+8, len(s))], "])}>")
	if n < 0 {
		return halfBracketed(s, i)
	}
	from, to := i, j+n+1
	if j > i+1 && at(s, to) == s[to-1] {
		to++
	}
	inner := strings.ToLower(strings.Trim(s[j:j+n], " "))
	switch inner {
	case ".", "dot", "punto", "point":
		inner = "."
	case "@", "at":
		inner = "@"
	case ":", ":/":
		if end := slashes(s, to, 3-len(inner)); end > 0 {
			return defanging(from, end, "://")
		}
		return defanging(from, to, inner)
	case "://", "/", "//", "-", "::":
		return defanging(from, to, inner)
	default:
		// The last part in brackets: "evil.[example]", "192.0.2.[7]".
		if s[i] == '[' && at(s, i-1) == '.' && ascii.IsAlnum(at(s, i-2)) && lastPart(s, i-1, inner) {
			return defanging(from, to, inner)
		}
		if s[i] == '[' && ascii.IsAlnum(at(s, i-1)) && at(inner, 0) == '.' && len(inner) > 1 && all(inner[1:], ascii.IsAlnum) {
			return defanging(from, to, inner)
		}
		return halfBracketed(s, i)
	}
	// No name ends or begins with a bracketed dot, so white space beside one
	// is padding or a wrapped line.
	if from > done && oneOf(s[from-1], " \n") && ascii.IsAlnum(at(s, from-2)) && (s[from-1] == ' ' || s[i] == '[') {
		from--
	}
	if oneOf(at(s, to), " \n") && ascii.IsAlnum(at(s, from-1)) && (ascii.IsLower(at(s, to+1)) || ascii.IsDigit(at(s, to+1)) || from < i) {
		to++
	}
	if s[i] != '[' && (!ascii.IsAlnum(at(s, from-1)) || !ascii.IsAlnum(at(s, to))) {
		return edit{}
	}
	return defanging(from, to, inner)
}

// lastPart reports whether part, after the dot at s[dot], ends an address and
// is no footnote mark.
func lastPart(s string, dot int, part string) bool {
	if part == "" || !all(part, ascii.IsDigit) {
		return listed(commonTLDs, part)
	}
	start := dot
	for start > 0 && dot-start < 12 && (ascii.IsDigit(s[start-1]) || s[start-1] == '.') {
		start--
	}
	return strings.Count(s[start:dot], ".") == 2
}

// halfBracketed reads "[.", ".]", "]." or "\." between two labels, and "[://".
func halfBracketed(s string, i int) edit {
	if !ascii.IsAlnum(at(s, i-1)) {
		return edit{}
	}
	if strings.HasPrefix(s[i:], "[://") {
		return defanging(i, i+4, "://")
	}
	if !ascii.IsAlnum(at(s, i+2)) {
		return edit{}
	}
	next := s[i+2 : skip(s[:min(i+12, len(s))], i+2, ascii.IsAlnum)]
	switch s[i : i+2] {
	case "[.":
		return defanging(i, i+2, ".")
	case ".]":
		if listed(commonTLDs, next) || ascii.IsDigit(s[i-1]) && all(next, ascii.IsDigit) {
			return defanging(i, i+2, ".")
		}
	case `\.`:
		if endsAsName(s, i, `\.`) {
			return defanging(i, i+2, ".")
		}
	}
	return edit{}
}

// spacedDot reads " . " or " dot " between two labels.
func spacedDot(s string, i int) edit {
	if !ascii.IsAlnum(at(s, i-1)) {
		return edit{}
	}
	for _, sep := range [...]string{" . ", " DOT ", " dot "} {
		if !strings.HasPrefix(s[i:], sep) || !endsAsName(s, i, sep) {
			continue
		}
		// After a short plain word, "dot com" and "dot net" are English.
		word := s[strings.LastIndexByte(s[max(i-8, 0):i], ' ')+1+max(i-8, 0) : i]
		if sep == " dot " && len(word) < 7 && all(word, ascii.IsLetter) && !strings.HasSuffix(s[:i-len(word)], sep) &&
			!strings.HasPrefix(s[nameEnd(s[:min(i+70, len(s))], i+len(sep)):], sep) {
			continue
		}
		return defanging(i, i+len(sep), ".")
	}
	return edit{}
}

// endsAsName reports whether the labels from i, each after sep, end in a common
// top-level domain or are all octets.
func endsAsName(s string, i int, sep string) bool {
	s = s[:min(i+256, len(s))]
	octets, last := ascii.IsDigit(s[i-1]), ""
	for strings.HasPrefix(s[i:], sep) {
		end := skip(s, i+len(sep), func(c byte) bool { return ascii.IsAlnum(c) || c == '-' })
		if end == i+len(sep) {
			break
		}
		last, i = s[i+len(sep):end], end
		if listed(commonTLDs, last) {
			return true
		}
		octets = octets && len(last) <= 3 && all(last, ascii.IsDigit)
	}
	return octets && last != "" && at(s, i) != '.'
}

// slashes returns the end of n slashes at i, however written, or 0.
func slashes(s string, i, n int) int {
	for range n {
		switch {
		case at(s, i) == '/':
			i++
		case strings.HasPrefix(s[i:], `\/`):
			i += 2
		case strings.HasPrefix(s[i:], "[/]"):
			i += 3
		case n == 2 && strings.HasPrefix(s[i:], "[//]"):
			return i + 4
		default:
			return 0
		}
	}
	return i
}

// schemeSeparator reads "://", also padded or with its slashes masked.
func schemeSeparator(s string, i, done int) edit {
	from, j := i, i+1
	if i > done && s[i-1] == ' ' {
		from--
	}
	if at(s, j) == ' ' {
		j++
	}
	to := slashes(s, j, 2)
	if to == 0 && strings.HasPrefix(s[j:], `\\`) {
		to = j + 2
	}
	if to == 0 || s[from:to] != "://" && maskedScheme(s, from, done).plain == "" {
		return edit{}
	}
	e := defanging(from, to, "://")
	e.defanged = strings.ContainsAny(s[from:to], "[ ")
	return e
}

// maskedScheme reads the web or FTP scheme that ends at end. The edit is empty
// but for its plain form if the scheme is written as it should be.
func maskedScheme(s string, end, done int) edit {
	var letters []byte
	for from := end - 1; from >= max(done, end-10); from-- {
		if oneOf(s[from], "[]()") {
			continue
		}
		letters = append([]byte{s[from]}, letters...)
		word, secure := strings.CutSuffix(strings.ToLower(string(letters)), "s")
		var plain string
		switch {
		case word == "meow", len(word) == 4 && word[0] == 'h' && oneOf(word[3], "px") && !oneOf(word[1], " \n") && !oneOf(word[2], " \n"):
			plain = "http"
		case word == "ftp" && at(s, from-1)|0x20 != 's' && at(s, from-1)|0x20 != 't', word == "fxp":
			plain = "ftp"
		default:
			continue
		}
		if secure {
			plain += "s"
		}
		if strings.EqualFold(s[from:end], plain) {
			return edit{plain: plain}
		}
		if from > done && s[from-1] == '[' && strings.Count(s[from:end], "]") > strings.Count(s[from:end], "[") {
			from--
		}
		return defanging(from, end, plain)
	}
	return edit{}
}

// typographic reads an invisible character, or a hyphen or dot of another shape.
func typographic(s string, i int) edit {
	r, n := utf8.DecodeRuneInString(s[i:])
	switch {
	case r == 0xAD, 0x200B <= r && r <= 0x200F, 0x202A <= r && r <= 0x202E, 0x2060 <= r && r <= 0x2069, r == 0xFEFF:
		return edit{from: i, to: i + n}
	case r == 0x2010, r == 0x2011, (r == 0x2212 || r == 0xFE63 || r == 0xFF0D) && ascii.IsAlnum(at(s, i-1)) && !oneOf(at(s, i+n), " \n"),
		(r == 0x2012 || r == 0x2013) && joinsLabel(s, i, i+n):
		return edit{from: i, to: i + n, plain: "-"}
	case (r == 0xFF0E || r == 0x2024) && ascii.IsAlnum(at(s, i-1)) && ascii.IsAlnum(at(s, i+n)),
		r == 0x3002 && ascii.IsAlnum(at(s, i-1)) && endsAsName(s, i, "。"):
		return defanging(i, i+n, ".")
	}
	return edit{}
}

// joinsLabel reports whether the dash at [i, end) stands where the hyphen of a
// name would: between small letters or digits, with a dot soon after, and not
// after a name that is complete.
func joinsLabel(s string, i, end int) bool {
	small := func(c byte) bool { return ascii.IsLower(c) || ascii.IsDigit(c) }
	if !small(at(s, i-1)) || !small(at(s, end)) {
		return false
	}
	before := s[max(i-8, 0):i]
	if dot := strings.LastIndexAny(before, ".]"); dot >= 0 && listed(commonTLDs, before[dot+1:]) {
		return false
	}
	word, _, _ := strings.Cut(s[end:min(end+64, len(s))], " ")
	return strings.Contains(strings.TrimRight(word, ".\n"), ".")
}
