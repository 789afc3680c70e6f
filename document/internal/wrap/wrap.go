// Package wrap undoes the wrapping of lines, in a PDF or in text copied from one.
package wrap

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/english"
)

// A Line is a line of a paragraph or a cell, without white space at its ends.
type Line struct {
	Text string
	Link string // the target of a hyperlink that covers its end
	Full bool   // the next line's first word would not have fitted on it
	Brim bool   // nor would one more letter
}

// Join returns each line's text with what joins it to the next: a space where
// it was wrapped, nothing inside a word, hash or address, and a line feed where
// the author broke it. The label, such as a column's header, may name the kind
// of hash that the lines hold. In code, only values are joined.
func Join(lines []Line, label string, code bool) []string {
	texts := make([]string, len(lines))
	inHash := hashSeams(lines, label)
	token := "" // the last word so far, which may have begun lines ago
	for i, l := range lines {
		if last := lastWord(l.Text); len(last) < len(l.Text) || len(token)+len(last) > maxAddress {
			token = last
		} else {
			token += last
		}
		if texts[i] = l.Text; i+1 == len(lines) {
			break
		}
		next := lines[i+1].Text
		head := firstWord(next)
		switch {
		case inHash[i]:
			texts[i], token = strings.TrimSuffix(l.Text, "-"), strings.TrimSuffix(token, "-")
			continue
		case continuesAddress(token, head, l):
			continue
		case code:
			texts[i] += "\n"
		case (l.Full || Continues(l.Text, next)) && endsInHyphen(token) && startsWith(head, isAlphanumeric) && head != "and" && head != "or":
			if breaksWord(token[:len(token)-1], head) {
				texts[i] = l.Text[:len(l.Text)-1]
			}
		case l.Full && isIdeographic(l.Text, next):
		case Continues(l.Text, next) || l.Full && !areEntries(strings.TrimSuffix(l.Text, lastWord(l.Text))+token, next):
			texts[i] += " "
		default:
			texts[i] += "\n"
		}
		token = ""
	}
	return texts
}

// Splits reports whether the end of a line and the start of the next are the
// two parts of one hash or address, on their own evidence.
func Splits(line, next string) bool {
	return hashSeams([]Line{{Text: line}, {Text: next}}, "")[0] || continuesAddress(lastWord(line), firstWord(next), Line{Full: true})
}

// Continues reports whether next carries on a sentence that line leaves open.
func Continues(line, next string) bool {
	if !startsWith(next, unicode.IsLower) || strings.Count(line, " ") < 2 || EndsSentence(line) || strings.ContainsAny(line[len(line)-1:], ":;{}>") {
		return false
	}
	return isWord(strings.TrimRight(firstWord(next), ",.;)”")) && Marker(next) == "" && (!isValue(lastWord(line)) || strings.Count(line, " ") > 4)
}

// IsProse reports whether line is mostly words, and several.
func IsProse(line string) bool {
	words, all := 0, 0
	for word := range strings.FieldsSeq(line) {
		if all++; isWord(strings.Trim(word, ",.;:()“”\"")) {
			words++
		}
	}
	return words >= 4 && 3*words >= 2*all
}

// EndsSentence reports whether line ends with a full stop or the like.
func EndsSentence(line string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(line, `"')”’`))
	return strings.ContainsRune(".!?:。", last)
}

// Marker returns the bullet or the number that opens line as an item of a
// list, with the space after it, or "".
func Marker(line string) string {
	if first, size := utf8.DecodeRuneInString(line); strings.ContainsRune("•◦▪▫■□●○‣⁃∙·➢➤►▶✓✔❖◆", first) && len(line) > size {
		return line[:len(line)-len(strings.TrimLeft(line[size:], " \t"))]
	}
	end := strings.IndexAny(line[:min(len(line), 7)], " \t")
	if end <= 0 {
		return ""
	}
	word := line[:end]
	label := strings.TrimPrefix(word[:end-1], "(")
	numbered := (word[end-1] == '.' || word[end-1] == ')') && label != "" &&
		(len(label) <= 3 && strings.Trim(label, "0123456789") == "" || len(label) == 1 && startsWith(label, unicode.IsLower) || strings.Trim(label, "ivx") == "")
	if numbered || word == "-" || word == "–" || word == "*" || word == "o" {
		return line[:end+1]
	}
	return ""
}

// areEntries reports whether two lines are entries of a list, which only
// happen to be long: each holds values or a field, and no running text.
func areEntries(line, next string) bool {
	if name, _, ok := strings.Cut(next[:min(len(next), 30)], ": "); ok && strings.Count(name, " ") < 2 && strings.Contains(line, ": ") && !isWord(lastWord(line)) {
		return true
	}
	if !strings.Contains(line, " ") && !isWord(line) && len(hexHead(next)) >= 32 || len(line) >= 32 && hexTail(line) == line && len(hexHead(next)) >= 8 {
		return true
	}
	few := func(s string) bool { return strings.Count(s, " ") < 3 }
	return few(line) && (isValue(lastWord(line)) || isValue(firstWord(line))) && (few(next) || isValue(firstWord(next))) ||
		isValue(firstWord(line)) && isValue(firstWord(next)) && abs(len(firstWord(line))-len(firstWord(next))) < 3 && !strings.HasSuffix(line, ",")
}

func abs(n int) int { return max(n, -n) }

// breaksWord reports whether the hyphen between two parts was put there only
// to wrap the line.
func breaksWord(before, after string) bool {
	before = before[strings.LastIndexFunc(before, func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) })+1:]
	if end := strings.IndexFunc(after, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		after = after[:end]
	}
	known := func(word string) bool { return english.Has(word) || english.Has(strings.ToLower(word)) }
	switch {
	case before == "" || after == "":
		return false
	case known(before + after):
		return true
	}
	return startsWith(after, unicode.IsLower) && before[1:] == strings.ToLower(before[1:]) && (!known(after) || len(after) < 4 && !known(before))
}

func endsInHyphen(word string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(word, "-"))
	return strings.HasSuffix(word, "-") && isAlphanumeric(last)
}

// isIdeographic reports whether two lines meet in a script without spaces.
func isIdeographic(line, next string) bool {
	wide := func(r rune) bool { return r >= 0x3000 && r <= 0x9fff || r >= 0xff00 && r <= 0xff60 }
	last, _ := utf8.DecodeLastRuneInString(line)
	return wide(last) && startsWith(next, wide)
}

// isWord reports whether s is made of letters, as a word of a sentence is.
func isWord(s string) bool {
	return s != "" && len(s) < 25 && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '’' && r != '\'' })
}

// isValue reports whether word is an address, a file name, a hash or the like.
func isValue(word string) bool {
	word = strings.TrimRight(word, ".,;:)")
	return len(word) > 5 && strings.ContainsAny(word, `.\/_@`) || len(word) >= 25 && word[0] < utf8.RuneSelf
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWith(s string, is func(rune) bool) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return is(r)
}

func firstWord(s string) string {
	if i := strings.IndexAny(s, " \t"); i >= 0 {
		return s[:i]
	}
	return s
}

func lastWord(s string) string { return s[strings.LastIndexAny(s, " \t")+1:] }
