package hbksl

import (
	"strings"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// textBefore returns up to n bytes of the line before a mention.
func textBefore(text string, m *mention, n int) string {
	before := text[max(m.Start-n, 0):m.Start]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isAlnum(c byte) bool { return isLower(c|0x20) || '0' <= c && c <= '9' }

func endsInAlnum(s string) bool { return s != "" && isAlnum(s[len(s)-1]) }

// readsAsFragment reports whether a name is what is left of a longer one, which
// the author masked or the layout tore. Such a stump is someone else's domain.
func readsAsFragment(text string, m *mention) bool {
	written := text[m.Start:m.End]
	if m.Type == ioc.Email {
		return endsInMask(textBefore(text, m, 40))
	}
	if m.Host == "" || isIP(m.Host) || strings.Contains(written, "//") {
		return false
	}
	before, after := textBefore(text, m, 40), text[m.End:]
	label, rest, _ := strings.Cut(m.Host, ".")
	switch {
	case endsInMask(before):
		return true
	case m.Type == ioc.URL && strings.HasSuffix(before, ".") && standingOf(m.Host) == shared:
		return true
	case len(label) == 1 && among(" com net org ", rest): // nearly all are withheld from registration
		return true
	case len(label) == 1 && len(before) > 2 && before[len(before)-3] == ' ' && isAlnum(before[len(before)-2]) && strings.Contains(written, " "):
		return true // all its letters are set apart
	case strings.HasSuffix(before, "@"):
		return !m.Defanged
	case strings.HasSuffix(m.Value, ".co") && strings.HasPrefix(after, " m"):
		return len(after) == 2 || !isAlnum(after[2])
	case strings.Contains(written, " . "): // its hyphens may be padded too
		word, padded := strings.CutSuffix(before, " - ")
		word = word[strings.LastIndexAny(word, " \t")+1:]
		return padded && word != "" && isLower(word[0]) && !strings.Contains(word, ".") && lookUp(word).sense == 0
	case strings.HasPrefix(written[min(len(label), len(written)):], ".]"): // the last word of a sentence, and a lost name's end
		return !m.alone && !strings.Contains(rest, ".") && (english.Has(label) || strings.Trim(label, "0123456789") == "")
	}
	return false
}

// endsInMask reports whether text ends in what stands for the start of a label,
// as "ab***", "ab[redacted]" and "<name>-" do.
func endsInMask(text string) bool {
	if strings.HasSuffix(text, "***.") && !strings.HasSuffix(text, " ***.") {
		return true // the masked name may be one of many under a provider's domain
	}
	text, hyphen := strings.CutSuffix(text, "-")
	if stem := strings.TrimRight(text, "*"); stem != text {
		// Asterisks that close emphasis have opened it.
		return (hyphen || endsInAlnum(stem) || len(text)-len(stem) > 3) && !strings.HasPrefix(stem[strings.LastIndexByte(stem, ' ')+1:], "*")
	}
	if text == "" {
		return false
	}
	pair := strings.IndexByte(")]}>", text[len(text)-1])
	if pair < 0 {
		return false
	}
	open := strings.LastIndexByte(text, "([{<"[pair])
	if open < 0 {
		return false
	}
	inner := strings.ToLower(text[open+1 : len(text)-1])
	return hyphen && !strings.Contains(inner, ".") || len(inner) > 2 && strings.Trim(inner, "x*") == "" ||
		among(" redacted blocked masked removed censored random ... … ", inner)
}
