package turtle

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A scanner reads tokens. After an error it is at the end of its text, so that
// callers need not check each step.
type scanner struct {
	text string
	pos  int
	err  error
}

const eof = -1

// peek skips white space and comments, and returns the next byte.
func (s *scanner) peek() int {
	for comment := false; s.err == nil && s.pos < len(s.text); s.pos++ {
		switch c := s.text[s.pos]; {
		case c == '\n' || c == '\r':
			comment = false
		case c == '#':
			comment = true
		case !comment && c != ' ' && c != '\t':
			return int(c)
		}
	}
	return eof
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != int(c) {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.accept(c) {
		s.fail("want %q", c)
	}
}

// name reads a keyword or a prefixed name, which may hold dots but not end in one.
func (s *scanner) name() string {
	if s.peek() == eof {
		return ""
	}
	start, end := s.pos, s.pos
	for i := start; i < len(s.text); i++ {
		c := s.text[i]
		if c == '\\' && i+1 < len(s.text) {
			i++
		} else if c == '.' && i > start {
			continue
		} else if !inName(c) {
			break
		}
		end = i + 1
	}
	s.pos = end
	return s.text[start:end]
}

func inName(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= ':' || c == '_' || c == '-' || c == '%' || c >= utf8.RuneSelf
}

var numeric = regexp.MustCompile(`^[+-]?(?:(?:\d+\.?\d*|\.\d+)[eE][+-]?\d+|\d*\.\d+|\d+)`)

func (s *scanner) number() string {
	if c := s.peek(); c == eof || !strings.ContainsRune("+-.0123456789", rune(c)) {
		return ""
	}
	number := numeric.FindString(s.text[s.pos:])
	s.pos += len(number)
	return number
}

// quoted reads up to and including the closing mark, and undoes escapes.
func (s *scanner) quoted(closing string) string {
	var b strings.Builder
	for start := s.pos; s.err == nil; {
		rest := s.text[s.pos:]
		switch {
		case strings.HasPrefix(rest, closing):
			s.pos += len(closing)
			return b.String()
		case rest == "" || len(closing) == 1 && (rest[0] == '\n' || rest[0] == '\r'):
			s.pos = start
			s.fail("no closing %s", closing)
		case rest[0] == '\\':
			b.WriteRune(s.escape())
		default:
			b.WriteByte(rest[0])
			s.pos++
		}
	}
	return ""
}

func (s *scanner) escape() rune {
	rest := s.text[s.pos:]
	if len(rest) > 1 && strings.IndexByte(`tbnrf"'\uU`, rest[1]) >= 0 {
		if r, _, tail, err := strconv.UnquoteChar(rest, rest[1]); err == nil {
			s.pos += len(rest) - len(tail)
			return r
		}
	}
	s.fail("bad escape")
	return utf8.RuneError
}
