package hbksl

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A token is a word or a value of a sentence.
type token struct {
	term
	document.Span
	value bool
}

// A cue is what the keywords of one passage say together.
type cue struct {
	meaning
	document.Span
	// qualifies holds the senses of opposes that the passage gives to the things
	// it names, as in "the legitimate domains", and not to something else.
	qualifies sense
}

func (c *cue) has(s sense) bool { return c != nil && c.sense&s != 0 }

// A reader cuts passages of one text into tokens.
type reader struct {
	text  string
	terms map[string]term // by the word as written
}

// maxWord is a length in bytes that no keyword reaches.
const maxWord = 24

// tokens appends to dst the tokens of text, which starts at offset base of the
// document and holds values. Numbers are left out.
func (r *reader) tokens(dst []token, text string, base int, values []ioc.Candidate) []token {
	for i := 0; i < len(text) || len(values) > 0; {
		limit := len(text)
		if len(values) > 0 {
			limit = min(values[0].Start-base, limit)
			if i >= limit {
				dst = append(dst, token{Span: spanOf(values[0]), value: true})
				i, values = values[0].End-base, values[1:]
				continue
			}
		}
		end, letters := wordEnd(text[:limit], i)
		if letters {
			dst = r.appendWord(dst, text[i:end], document.Span{Start: base + i, End: base + end})
		}
		i = end
	}
	return dst
}

// wordEnd returns the end of the word, or else of the character, at i, and
// whether there is more to it than digits and punctuation.
func wordEnd(s string, i int) (end int, letters bool) {
	for end = i; end < len(s); {
		c, size := utf8.DecodeRuneInString(s[end:])
		switch {
		case unicode.IsLetter(c) || c == '&':
			letters = true
		case '0' <= c && c <= '9':
		case end == i:
			return end + size, false
		default:
			return end, letters
		}
		end += size
	}
	return end, letters
}

func (r *reader) appendWord(dst []token, word string, at document.Span) []token {
	t, ok := r.terms[word]
	if !ok && len(word) < maxWord {
		t = lookUp(strings.ToLower(word))
		if word == "GET" || word == "POST" {
			t.meaning = meaning{sense: contacts}
		}
		r.terms[word] = t
	}
	if n := len(dst); n > 0 {
		last := &dst[n-1]
		if last.sense&opensPhrase != 0 {
			if pair, ok := lexicon()[last.stem+"_"+t.stem]; ok {
				last.term, last.End = term{meaning: pair}, at.End
				return dst
			}
		}
		if last.sense&negates != 0 && t.sense&(hostile|legitimate) != 0 {
			// "not malicious", "not legitimate"
			t.meaning = meaning{sense: ^t.sense & (hostile | legitimate)}
		}
	}
	return append(dst, token{term: t, Span: at})
}

// summarize returns the cue of a passage. What follows a word such as
// "imitates" describes another thing, and does not clear the values.
func summarize(tokens []token, at document.Span) *cue {
	c := &cue{Span: at}
	for i, t := range tokens {
		if c.has(imitates) {
			t.sense &^= opposes
		}
		if t.sense&opposes != 0 && (i == 0 && t.sense&legitimate != 0 || namesValues(tokens[i+1:])) {
			c.qualifies |= t.sense & opposes
		}
		c.sense |= t.sense
		c.kind = moreTelling(c.kind, t.kind)
	}
	return c
}

// namesValues reports whether words begin with a name for addresses or files.
func namesValues(words []token) bool {
	for _, t := range words[:min(3, len(words))] {
		if t.sense&(hostile|contacts|breaks) != 0 {
			break
		}
		if t.sense&(enumerates|namesSite|namesFile|provides) != 0 {
			return true
		}
	}
	return false
}

// reach is how many words away from a value its description may begin.
const reach = 7

// A description is what the words next to a value say of it alone.
type description struct {
	meaning
	last sense // of the word right before the value
}

// describe reads the words that lead up to the value tokens[i], as in "the
// legitimate site X", and those in apposition to it, as in "X, a C2 server".
// In an enumeration a value shares the description of the one before.
func (r *reader) describe(tokens []token, i int, previous description) description {
	var d description
	start := i
	for start > 0 && i-start < reach && !tokens[start-1].value {
		start--
	}
	before := tokens[start:i]
	switch {
	case start > 0 && tokens[start-1].value && (len(before) == 0 || len(before) == 1 && isConjunction(before[0].stem)):
		d = previous
	case len(before) > 0:
		d = leadingWords(before)
		if d.last&namesSite != 0 && d.sense&hostile == 0 && r.ownedByName(before) {
			d.sense |= legitimate
		}
	}
	after := r.apposition(tokens, i)
	d.sense |= after.sense
	d.kind = moreTelling(d.kind, after.kind)
	return d
}

// ownedByName reports whether words end as "the Harbor Pilots’ website" does,
// with a name of several words in the possessive and a noun.
func (r *reader) ownedByName(words []token) bool {
	noun := words[len(words)-1]
	owner := strings.TrimSuffix(strings.TrimSuffix(r.text[words[0].Start:noun.Start], " "), "s")
	if !strings.HasSuffix(owner, "’") && !strings.HasSuffix(owner, "'") {
		return false
	}
	names := strings.Fields(owner)
	return len(names) > 1 && isCapitalized(names[len(names)-1]) && isCapitalized(names[len(names)-2])
}

func isCapitalized(word string) bool { return word != "" && 'A' <= word[0] && word[0] <= 'Z' }

func isConjunction(word string) bool { return word == "and" || word == "or" || word == "&" }

func leadingWords(words []token) description {
	d := description{last: words[len(words)-1].sense}
	open := true // the words still qualify the value
	for j := len(words) - 1; j >= 0; j-- {
		s := words[j].sense
		if !open {
			s &= hostile | contacts | installs | cites
		}
		d.sense |= s
		d.kind = moreTelling(d.kind, words[j].kind)
		open = open && s&(breaks|contacts|hostile) == 0
	}
	return d
}

// apposition reads the noun phrase that follows the value tokens[i] and is set
// off from it by punctuation or a form of "to be".
func (r *reader) apposition(tokens []token, i int) meaning {
	var m meaning
	if i+1 == len(tokens) || tokens[i+1].value {
		return m
	}
	gap := r.text[min(tokens[i].End, tokens[i+1].Start):tokens[i+1].Start]
	if tokens[i+1].sense&filler == 0 && !strings.ContainsAny(gap, "(\t-–—:#|") {
		m.sense = tokens[i+1].sense & provides
		return m
	}
	return nounPhrase(tokens[i+1:])
}

// nounPhrase reads the description that tokens begin with.
func nounPhrase(tokens []token) meaning {
	var m meaning
	words := 0
	for _, t := range tokens[:min(reach, len(tokens))] {
		if t.value || t.sense&(breaks|imitates|contacts) != 0 || isConjunction(t.stem) {
			break
		}
		if t.sense&filler == 0 {
			words++
		}
		if words > 2 || m.sense&hostile != 0 {
			t.sense &^= opposes
		}
		m.sense |= t.sense & (hostile | opposes | namesHash | namesHost | provides)
		m.kind = moreTelling(m.kind, t.kind)
	}
	return m
}

func spanOf(c ioc.Candidate) document.Span { return document.Span{Start: c.Start, End: c.End} }
