package document

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// tlpColours are the names of the levels, with the usual translations.
var tlpColours = []struct {
	tlp   TLP
	names []string
}{
	{TLPRed, strings.Fields("red rouge rot rojo rosso rood vermelho красный червоний レッド 赤 红")},
	{TLPAmber, strings.Fields("amber ambre ámbar ambar âmbar ambra orange yellow gelb jaune amarillo amarelo giallo geel жёлтый желтый жовтий アンバー 黄")},
	{TLPGreen, strings.Fields("green verde vert grün gruen groen зелёный зеленый зелений グリーン 緑 绿")},
	{TLPClear, strings.Fields("clear white blanco blanc weiß weiss bianco branco")},
}

// A tlpMention is a place where a text names the protocol, with a level or without.
type tlpMention struct {
	Span
	tlp TLP
}

// tlpMentions yields the mentions in text, in order.
func tlpMentions(text string) iter.Seq[tlpMention] {
	return func(yield func(tlpMention) bool) {
		for i := 0; i+3 <= len(text); i++ {
			if c := text[i]; c|0x20 != 't' && c != 0xef { // or the first byte of a full-width letter
				continue
			}
			if next := text[i+1] | 0x20; ascii.IsLower(next) && next != 'l' && next != 'r' { // as most are
				continue
			}
			rest, ok := cutProtocol(text, i)
			if !ok {
				continue
			}
			tlp, after := cutLevel(rest)
			m := tlpMention{Span{Start: i, End: len(text) - len(after)}, tlp}
			if tlp == "" {
				if next, _ := utf8.DecodeRuneInString(rest); isLatinLetter(next) {
					continue
				}
				m.tlp = levelBefore(text[max(0, i-40):i], rest)
			}
			if !yield(m) {
				return
			}
			i = m.End - 1
		}
	}
}

// cutProtocol returns the text after the protocol's name, if that starts at i.
func cutProtocol(text string, i int) (rest string, ok bool) {
	if i > 0 && ascii.IsLetter(text[i-1]) { // only as in "reportTLP-RED.pdf"
		return strings.CutPrefix(text[i:], "TLP")
	}
	return cutWord(text[i:], "tlp", "trafficlightprotocol")
}

// cutLevel reads the level that follows the protocol's name: at once, after a
// word such as "level", or after a few other words if it is in capitals or
// follows a colon. Without one, it returns s.
func cutLevel(s string) (tlp TLP, after string) {
	rest, _ := cutWord(s, "%3a") // the colon in the name of a download
	strays := 0
	for range 8 {
		word := strings.TrimLeftFunc(rest, isNoLetter)
		gap := rest[:len(rest)-len(word)]
		if len(gap) > 40 {
			break
		}
		parted := strings.Contains(gap, "\n") || strings.HasSuffix(gap, ". ") || strings.HasSuffix(gap, ", ")
		if tlp, after := cutColour(word); tlp != "" {
			name := word[:len(word)-len(after)]
			capitals, labelled := name == strings.ToUpper(name), strings.ContainsAny(gap, ":：=")
			endsLine := after == "" || after[0] == '\n' || after[0] == '\t'
			asAdjective := tlp == TLPClear && gap == " " && name[0] >= 'a' && !endsLine // "the TLP is clear about it"
			if capitals || !asAdjective && (strays == 0 || labelled) && (!parted || endsLine) {
				return tlp, after
			}
			break
		}
		if _, again := cutProtocol(word, 0); again || parted || strings.Contains(gap, "\t") {
			break
		}
		var filler bool
		rest, filler = cutWord(word, "level", "marking", "classification", "colour", "color", "label", "code", "status", "structure", "type", "is", "set", "to")
		if !filler {
			if rest = strings.TrimLeftFunc(word[:min(len(word), 40)], unicode.IsLetter); gap == "" && isLatinLetter(firstRune(word)) || word == "" {
				break // a longer word that only starts with these letters
			}
			rest, strays = word[min(len(word), 40)-len(rest):], strays+1
		}
	}
	return "", s
}

// levelBefore reads a level that stands before the name, as in "Amber (TLP)" or,
// in capitals, "RED TLP" and "AMBER under the TLP".
func levelBefore(before, after string) TLP {
	before, bracketed := strings.CutSuffix(before, " (")
	if !bracketed {
		before = beforeName().ReplaceAllString(before, "")
	}
	word := before[strings.LastIndexAny(before, " \t\n:")+1:]
	tlp, rest := cutColour(word)
	if bracketed && strings.HasPrefix(after, ")") || !bracketed && rest == "" && word == strings.ToUpper(word) {
		return tlp
	}
	return ""
}

// beforeName matches what joins a level to the protocol's name after it.
var beforeName = pattern(`( (under|per|in|according to)( the)?)? $`)

// cutColour reads the name of a level at the start of s.
func cutColour(s string) (tlp TLP, after string) {
	for _, colour := range tlpColours {
		after, ok := cutWord(s, colour.names...)
		if !ok {
			continue
		}
		if rest := strings.TrimLeftFunc(after, isNoLetter); colour.tlp == TLPAmber && len(after)-len(rest) < 10 {
			if rest, ok := cutWord(rest, "strict", "strikt", "estricto"); ok && !strings.HasPrefix(rest, "ly") {
				return TLPAmberStrict, rest
			}
			if rest, isShortened := strings.CutPrefix(after, "+"); isShortened { // "AMBER+S"
				return TLPAmberStrict, rest
			}
		}
		name, next := s[:len(s)-len(after)], firstRune(after)
		if !isLatinLetter(next) || unicode.IsUpper(next) && !strings.Contains(name, " ") && opensWord(name, after) {
			return colour.tlp, after
		}
	}
	return "", s
}

// opensWord reports whether the capital that after starts with opens a word that
// was run together with name, as in "REDPage 2" and "RedReport", but not "REDACTED".
func opensWord(name, after string) bool {
	return name != strings.ToUpper(name) || len(after) > 1 && after[1] >= 'a' && after[1] <= 'z'
}

// cutWord returns s after the first of words that it starts with, in any case or
// width, also with its letters spaced out. The words are in lower case.
func cutWord(s string, words ...string) (rest string, ok bool) {
next:
	for _, word := range words {
		rest = s
		for i, want := range word {
			r, size := utf8.DecodeRuneInString(rest)
			if i > 0 && (r == ' ' || r == '.' || r == '-' || r == '_' || r > 0x7f && unicode.In(r, unicode.Cf, unicode.Zs)) {
				rest = rest[size:]
				r, size = utf8.DecodeRuneInString(rest)
			}
			if r >= '！' && r <= '～' {
				r -= '！' - '!'
			}
			if unicode.ToLower(r) != want {
				continue next
			}
			rest = rest[size:]
		}
		return rest, true
	}
	return s, false
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

func isLatinLetter(r rune) bool { return unicode.Is(unicode.Latin, r) }

// namesTLP reports whether text names the protocol at all.
func namesTLP(text string) bool {
	for range tlpMentions(text) {
		return true
	}
	return false
}

// withoutMarkings returns a short text without the levels that it names.
func withoutMarkings(text string) string {
	for m := range tlpMentions(text) {
		return text[:m.Start] + withoutMarkings(text[m.End:])
	}
	return text
}
