package wrap

import (
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/internal/ascii"
)

const maxHash = 128

// isHashLength reports whether n digits are an MD5, SHA-1, SHA-256 or SHA-512.
func isHashLength(n int) bool { return n == 32 || n == 40 || n == 64 || n == maxHash }

func isLetterOrDigit(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }

// hexTail returns the hexadecimal word that ends s, or "".
func hexTail(s string) string {
	i := len(s)
	for i > 0 && ascii.IsHex(s[i-1]) {
		i--
	}
	if i > 0 && isLetterOrDigit(s[i-1]) {
		return ""
	}
	return s[i:]
}

// hexHead returns the hexadecimal word that starts s, or "". The start of a
// date, a number or a name is none.
func hexHead(s string) string {
	i := 0
	for i < len(s) && ascii.IsHex(s[i]) {
		i++
	}
	if i < len(s) && isLetterOrDigit(s[i]) || i < 8 && i+1 < len(s) && s[i] > ' ' && isLetterOrDigit(s[i+1]) {
		return ""
	}
	return s[:i]
}

// namedLength returns the length of the one kind of hash that the end of text
// names, or 0. A name that has its hash after it is used up.
func namedLength(text string) (length int) {
	if !strings.ContainsAny(text[max(0, len(text)-60):], "125") || len(hexTail(strings.TrimRight(text, " ,;.)"))) >= 32 {
		return 0
	}
	text = strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, text[max(0, len(text)-60):])
	for i, name := range [...]string{"md5", "sha1", "sha2", "sha512"} {
		if n := [...]int{32, 40, 64, maxHash}[i]; strings.Contains(text, name) {
			if length != 0 {
				return 0
			}
			length = n
		}
	}
	return length
}

// hashSeams reports for each line whether a hash goes on in the next.
//
// Pieces are joined when together they have a hash's length. A piece that has
// such a length by itself is a hash of its own, unless the label names the
// longer kind, or the rest cannot be anything but a remainder.
func hashSeams(lines []Line, label string) []bool {
	seams := make([]bool, len(lines))
	for i := 0; i+1 < len(lines); i++ {
		text := strings.TrimSuffix(lines[i].Text, "-")
		tail := hexTail(text)
		if len(tail) < 8 && (len(text) > 20 || NamesHash(text)) {
			label = text // a line such as "SHA256:" speaks of the values after it
		}
		if tail == "" || hexHead(strings.TrimSuffix(lines[i+1].Text, "-")) == "" {
			continue
		}
		named := namedLength(text[:len(text)-len(tail)])
		if named == 0 {
			named = namedLength(label)
		}
		pieces, total, best := []string{tail}, len(tail), 0
		for j := i + 1; j < len(lines) && total < maxHash && len(pieces) < 12; j++ {
			next := strings.TrimSuffix(lines[j].Text, "-")
			head := hexHead(next)
			if head == "" {
				break
			}
			pieces, total = append(pieces, head), total+len(head)
			more := len(head) == len(next) && j+1 < len(lines) && hexHead(lines[j+1].Text) != ""
			if isHashLength(total) && makeHash(pieces, named, more) {
				best = j
			}
			// Only the last piece of a hash is much shorter than the one before.
			if len(head) < len(next) || total == named || 4*len(head) < 3*len(pieces[len(pieces)-2]) {
				break
			}
		}
		for ; i < best; i++ {
			seams[i] = true
		}
		if best > 0 && strings.Contains(lines[best].Text, " ") {
			i-- // the last line may start another hash
		}
	}
	return seams
}

// makeHash reports whether pieces, which together have a hash's length, are
// one, where the text names that of named digits or none. More says that further digits follow on the next line.
func makeHash(pieces []string, named int, more bool) bool {
	whole, first, last := strings.Join(pieces, ""), pieces[0], pieces[len(pieces)-1]
	if whole != strings.ToLower(whole) && whole != strings.ToUpper(whole) || strings.Trim(whole, "0123456789") == "" {
		return false
	}
	if named != 0 {
		return len(whole) == named
	}
	for _, piece := range pieces[1:] {
		if isHashLength(len(piece)) {
			return false
		}
	}
	if isHashLength(len(first)) {
		return strings.Trim(last, "0123456789") != "" && len(last) > 8
	}
	return !more || len(last) < len(pieces[len(pieces)-2]) // else the rows of a dump
}

// NamesHash reports whether text ends by naming one kind of hash.
func NamesHash(text string) bool { return namedLength(text) != 0 }
