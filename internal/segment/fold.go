package segment

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns what the spellings of a name have in common: its letters and
// digits, in lower case and without accents. "APT 28" and "apt-28" give "apt28".
func Fold(name string) string { return string(AppendFold(make([]byte, 0, 64), name)) }

// AppendFold appends the [Fold] of name to key.
func AppendFold(key []byte, name string) []byte {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z' || '0' <= c && c <= '9':
			key = append(key, c)
		case 'A' <= c && c <= 'Z':
			key = append(key, c+'a'-'A')
		case c >= utf8.RuneSelf:
			for _, r := range norm.NFKD.String(name[i:]) {
				if unicode.IsLetter(r) || unicode.IsDigit(r) {
					key = utf8.AppendRune(key, unicode.ToLower(r))
				}
			}
			return key
		}
	}
	return key
}
