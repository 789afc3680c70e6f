package hbksl

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A token is a word or a value of a sentence.
type token struct {
	*term
	document.Span
	value bool
}

// noTerm is the term of a value, and of what is too long to be a word.
var noTerm = new(term)

// A cue is what the keywords of one passage say together.
type cue struct {
	meaning
	document.Span
	// qualifies holds the senses of opposes that the passage gives to the things
	// it names, as in "the legitimate domains", and not to something else.
	qualifies sense
	words     []token
	mixed     bool // it has first-class keywords of several kinds
}

func (c *cue) has(s sense) bool { return c != nil && c.sense&s != 0 }

// A reader cuts passages of one text into tokens.
type reader struct {
	text  string
	terms map[string]*term // by the word as written
}

// spareTerms holds those of readers that are done, since stemming is slow and reports share most words.
var spareTerms = sync.Pool{New: func() any { return make(map[string]*term) }}

const maxSpareTerms = 50_000

func newReader(text string) reader {
	terms, _ := spareTerms.Get().(map[string]*term)
	return reader{text, terms}
}

// release ends the use of the reader.
func (r *reader) release() {
	if len(r.terms) < maxSpareTerms {
		spareTerms.Put(r.terms)
	}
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
				dst = append(dst, token{term: noTerm, Span: spanOf(values[0]), value: true})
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

// plainWords appends to dst the words of text that are no part of a value or of code.
func (r *reader) plainWords(dst []token, text string) []token {
	for word := range strings.FieldsSeq(text) {
		if word = strings.Trim(word, `.,:;!?()"“”`); word != "" {
			if end, letters := wordEnd(word, 0); letters && end == len(word) {
				dst = append(dst, token{term: r.term(word)})
			}
		}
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
	t := r.term(word)
	if n := len(dst); n > 0 {
		last := &dst[n-1]
		if last.sense&opensPhrase != 0 {
			phrase := last.stem + "_" + t.stem
			if pair, ok := lexicon()[phrase]; ok {
				last.term, last.End = &term{pair, phrase}, at.End
				return dst
			}
		}
		if last.sense&negates != 0 && t.sense&(hostile|legitimate) != 0 {
			t = &term{meaning{sense: ^t.sense & (hostile | legitimate)}, "not_" + t.stem}
		}
	}
	return append(dst, token{term: t, Span: at})
}

func (r *reader) term(word string) *term {
	if len(word) >= maxWord {
		return noTerm
	}
	t, ok := r.terms[word]
	if !ok {
		word = strings.Clone(word) // the terms outlast the text
		t = lookUp(strings.ToLower(word))
		if word == "GET" || word == "POST" {
			t.meaning = meaning{sense: contacts}
		}
		r.terms[word] = t
	}
	return t
}

// summarize returns the cue of a passage. What follows a word such as
// "imitates" describes another thing, and does not clear the values.
func summarize(tokens []token, at document.Span) *cue {
	c := &cue{Span: at, words: tokens}
	for i, t := range tokens {
		s := t.sense
		if c.has(imitates) {
			s &^= opposes
		}
		if s&opposes != 0 && (i == 0 && s&legitimate != 0 || namesValues(tokens[i+1:])) {
			c.qualifies |= s & opposes
		}
		c.sense |= s
		c.mixed = c.mixed || t.kind != "" && t.kind != Malware && moreTelling(c.kind, t.kind) != t.kind
		c.kind, c.names = moreTelling(c.kind, t.kind), moreExact(c.names, t.names)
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
	enumerated := start > 0 && tokens[start-1].value && (len(before) == 0 || len(before) == 1 && isConjunction(before[0].stem))
	switch {
	case enumerated && !strings.Contains(r.between(tokens[start-1], tokens[i]), "\t"):
		d = previous
	case len(before) > 0:
		d = leadingWords(before)
	}
	after := r.apposition(tokens, i)
	d.sense |= after.sense
	d.kind, d.names = moreTelling(d.kind, after.kind), moreExact(d.names, after.names)
	return d
}

// between returns the text that parts two tokens.
func (r *reader) between(a, b token) string { return r.text[min(a.End, b.Start):b.Start] }

func isCapitalized(word string) bool { return word != "" && 'A' <= word[0] && word[0] <= 'Z' }

func isConjunction(word string) bool { return word == "and" || word == "or" || word == "&" }

func leadingWords(words []token) description {
	d := description{last: words[len(words)-1].sense}
	open, labels := true, true // the words still qualify the value, and say what it is
	for j := len(words) - 1; j >= 0; j-- {
		s := words[j].sense
		if !open {
			s &= hostile | contacts | installs | cites
		}
		d.sense |= s
		d.kind = moreTelling(d.kind, words[j].kind)
		if labels {
			d.names = moreExact(d.names, words[j].names)
			labels = words[j].names != "" || words[j].sense&(namesHash|filler) != 0 || among(" header pe valu of ", words[j].stem)
		}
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
	for _, next := range [...]int{i + 2, i + 3} {
		if next < len(tokens) && tokens[next].value && strings.ContainsAny(r.between(tokens[next-1], tokens[next]), ":=") {
			return m // the label of the next value
		}
	}
	gap := r.between(tokens[i], tokens[i+1])
	if tokens[i+1].sense&filler == 0 && !strings.ContainsAny(gap, "(\t-–—:#|") {
		m.sense = tokens[i+1].sense & provides
		return m
	}
	m = nounPhrase(tokens[i+1:])
	if i+2 < len(tokens) && strings.ContainsAny(r.between(tokens[i+1], tokens[i+2]), ":=") {
		m.names = "" // as in "(password: infected)"
	}
	return m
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
		s := t.sense
		if words > 2 || m.sense&hostile != 0 {
			s &^= opposes
		}
		if words == 1 || m.names != "" {
			m.names = moreExact(m.names, t.names)
		}
		if words == 2 && t.names == "" && (t.kind != "" || among(" logger dumper grabber ", t.stem)) {
			m.names = "" // as in "password stealer"
		}
		m.sense |= s & (hostile | opposes | namesHash | namesHost | provides)
		m.kind = moreTelling(m.kind, t.kind)
	}
	return m
}

func spanOf(c ioc.Candidate) document.Span { return document.Span{Start: c.Start, End: c.End} }
