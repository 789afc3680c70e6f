package ioc

import (
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
)

// Defang makes every address in text harmless to click or paste:
// "https://evil.example/a" becomes "hxxps://evil[.]example/a". The text may be
// a lone value or prose; all else in it is unchanged, as is what its author
// already defanged in full.
func Defang(text string) string {
	if _, ok := ParseDomain(text); ok {
		return defangHost(text)
	}
	var b strings.Builder
	done := 0
	for _, c := range Scan(text) {
		if !c.Type.Network() {
			continue
		}
		b.WriteString(text[done:c.Start])
		b.WriteString(defangValue(c.Type, text[c.Start:c.End]))
		done = c.End
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

func defangValue(t Type, written string) string {
	if t != URL {
		return strings.Replace(defangHost(Refang(written)), "@", "[@]", 1)
	}
	// A redirector's URL holds another.
	var b strings.Builder
	for i, part := range strings.SplitAfter(Refang(written), "://") {
		if i > 0 || !isScheme(strings.TrimSuffix(part, "://")) {
			end := strings.IndexAny(part+"/", "/?#")
			b.WriteString(defangHost(part[:end]))
			part = part[end:]
		}
		if head, ok := strings.CutSuffix(part, "://"); ok {
			part = head + "[://]"
			for _, m := range [...][2]string{{"http", "hxxp"}, {"https", "hxxps"}, {"ftp", "fxp"}} {
				if n := len(head) - len(m[0]); n >= 0 && strings.EqualFold(head[n:], m[0]) && (n == 0 || !ascii.IsLetter(head[n-1])) {
					part = head[:n] + m[1] + "://"
				}
			}
		}
		b.WriteString(part)
	}
	return b.String()
}

func defangHost(host string) string {
	if !strings.Contains(host, ".") {
		return strings.Replace(host, ":", "[:]", 1)
	}
	return strings.ReplaceAll(host, ".", "[.]")
}
