package pdf

import (
	"bytes"
	"strconv"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	stringToken
	nameToken
	wordToken  // an operator or a keyword
	openToken  // [ or <<
	closeToken // ] or >>
)

type token struct {
	kind   tokenKind
	number float64
	text   []byte
}

// nested returns the depth of arrays and dictionaries after t. None stays open
// past an operator or the end of an object.
func (t token) nested(depth int) int {
	switch {
	case t.kind == openToken:
		return depth + 1
	case t.kind == closeToken:
		return max(0, depth-1)
	case t.kind == wordToken && !t.isConstant() && string(t.text) != "R":
		return 0
	}
	return depth
}

func (t token) isConstant() bool {
	return string(t.text) == "true" || string(t.text) == "false" || string(t.text) == "null"
}

// A lexer splits a content stream or a CMap into tokens (7.2).
type lexer struct {
	data    []byte
	pos     int
	scratch []byte // holds the strings that had to be decoded; the caller may empty it
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\f' || c == 0)
}

var delimiters = [256]bool{0: true, '\t': true, '\n': true, '\f': true, '\r': true, ' ': true,
	'(': true, ')': true, '<': true, '>': true, '[': true, ']': true, '{': true, '}': true, '/': true, '%': true}

func (l *lexer) next() token {
	for l.pos < len(l.data) {
		c := l.data[l.pos]
		if c >= '0' && c <= '9' || c == '-' || c == '.' || c == '+' {
			return token{kind: numberToken, number: l.number()}
		}
		if !delimiters[c] {
			return token{kind: wordToken, text: l.word()}
		}
		l.pos++
		switch c {
		case '/':
			return token{kind: nameToken, text: l.name()}
		case '(':
			return token{kind: stringToken, text: l.literal()}
		case '<':
			if !l.skip('<') {
				return token{kind: stringToken, text: l.hex()}
			}
			return token{kind: openToken}
		case '[':
			return token{kind: openToken}
		case '>':
			l.skip('>')
			return token{kind: closeToken}
		case ']':
			return token{kind: closeToken}
		case '%':
			for l.pos < len(l.data) && l.data[l.pos] != '\n' && l.data[l.pos] != '\r' {
				l.pos++
			}
		}
	}
	return token{}
}

func (l *lexer) skip(c byte) bool {
	found := l.pos < len(l.data) && l.data[l.pos] == c
	if found {
		l.pos++
	}
	return found
}

func (l *lexer) word() []byte {
	start := l.pos
	for l.pos < len(l.data) && !delimiters[l.data[l.pos]] {
		l.pos++
	}
	return l.data[start:l.pos]
}

func (l *lexer) name() []byte {
	name := l.word()
	if bytes.IndexByte(name, '#') < 0 {
		return name
	}
	start := len(l.scratch)
	for i := 0; i < len(name); i++ {
		c := name[i]
		if c == '#' && i+2 < len(name) {
			if n, err := strconv.ParseUint(string(name[i+1:i+3]), 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		l.scratch = append(l.scratch, c)
	}
	return l.scratch[start:]
}

func (l *lexer) number() float64 {
	value, divisor, fraction, digits := 0.0, 1.0, false, 0
	if l.data[l.pos] == '-' {
		divisor = -1
	}
	for ; l.pos < len(l.data); l.pos++ {
		switch c := l.data[l.pos]; {
		case c >= '0' && c <= '9':
			if digits++; digits > 30 {
				continue
			}
			if value = 10*value + float64(c-'0'); fraction {
				divisor *= 10
			}
		case c == '.':
			fraction = true
		case c != '-' && c != '+':
			return value / divisor
		}
	}
	return value / divisor
}

func (l *lexer) literal() []byte {
	start := len(l.scratch)
	for depth := 1; l.pos < len(l.data); {
		c := l.data[l.pos]
		l.pos++
		switch {
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return l.scratch[start:]
			}
		case c == '\\' && l.pos < len(l.data):
			var ok bool
			if c, ok = l.escape(); !ok {
				continue
			}
		}
		l.scratch = append(l.scratch, c)
	}
	return l.scratch[start:]
}

// escape reads what follows a backslash. An escaped line end stands for nothing.
func (l *lexer) escape() (c byte, ok bool) {
	c = l.data[l.pos]
	l.pos++
	if i := bytes.IndexByte([]byte("nrtbf"), c); i >= 0 {
		return "\n\r\t\b\f"[i], true
	}
	switch {
	case c == '\r':
		l.skip('\n')
		return 0, false
	case c >= '0' && c <= '7':
		c -= '0'
		for end := min(l.pos+2, len(l.data)); l.pos < end && l.data[l.pos]-'0' < 8; l.pos++ {
			c = c<<3 | (l.data[l.pos] - '0')
		}
		return c, true
	}
	return c, c != '\n'
}

func (l *lexer) hex() []byte {
	start, odd := len(l.scratch), false
	for ; l.pos < len(l.data) && !l.skip('>'); l.pos++ {
		digit := l.data[l.pos] - '0'
		if digit > 9 {
			if digit = l.data[l.pos] | 0x20 - 'a'; digit > 5 {
				continue
			}
			digit += 10
		}
		if odd = !odd; odd {
			l.scratch = append(l.scratch, digit<<4)
		} else {
			l.scratch[len(l.scratch)-1] |= digit
		}
	}
	return l.scratch[start:]
}

// skipImage passes over the data of an inline image (8.9.7). It ends at an EI
// that stands alone and is followed by text.
func (l *lexer) skipImage() {
	for {
		i := bytes.Index(l.data[l.pos:], []byte("EI"))
		if i < 0 {
			l.pos = len(l.data)
			return
		}
		l.pos += i + 2
		after := l.data[l.pos:min(l.pos+10, len(l.data))]
		binary := bytes.ContainsFunc(after, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\r' && r != '\t' })
		if len(after) == 0 || isSpace(after[0]) && !binary {
			return
		}
	}
}
