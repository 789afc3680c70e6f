package bert

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordChars is the length past which BERT takes a word as unknown.
const maxWordChars = 100

// wordPiece is BERT's tokenizer. It cleans the text, parts it at spaces and
// around punctuation, and covers each word from the left with the longest
// pieces that fit.
type wordPiece struct {
	vocabulary
	first, later pieceSet // pieces that begin a word, and that go on with one
	unknown      int32

	lowercase, stripAccents, splitChinese bool
	// plain has the normal form of each ASCII character that is part of a word,
	// and 0 for all other bytes.
	plain [256]byte
}

type pieceSet struct {
	ids     map[string]int32
	longest [256]int // in bytes, by first byte
}

func (s *pieceSet) add(piece string, id int32) {
	if piece != "" {
		s.ids[piece] = id
		s.longest[piece[0]] = max(s.longest[piece[0]], len(piece))
	}
}

// match returns the longest piece that word begins with. Its length is 0 if
// there is none.
func (s *pieceSet) match(word []byte) (id int32, length int) {
	for n := min(len(word), s.longest[word[0]]); n > 0; n-- {
		if n < len(word) && !utf8.RuneStart(word[n]) {
			continue
		}
		if id, ok := s.ids[string(word[:n])]; ok {
			return id, n
		}
	}
	return 0, 0
}

func newWordPiece(spec *tokenizerSpec) (Tokenizer, error) {
	w := &wordPiece{
		lowercase:    *cmp.Or(spec.Lowercase, new(true)),
		splitChinese: *cmp.Or(spec.SplitChinese, new(true)),
	}
	w.stripAccents = *cmp.Or(spec.StripAccents, &w.lowercase)
	w.pieces = spec.pieces
	w.first.ids = make(map[string]int32, len(w.pieces)*7/8)
	w.later.ids = make(map[string]int32, len(w.pieces)/4)
	for id, piece := range w.pieces {
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			w.later.add(rest, int32(id))
		} else {
			w.first.add(piece, int32(id))
		}
	}
	for r := range rune(utf8.RuneSelf) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			w.plain[r] = byte(r)
			if w.lowercase {
				w.plain[r] = byte(unicode.ToLower(r))
			}
		}
	}
	var errs [3]error
	w.start, errs[0] = requirePiece(w.first.ids, string(spec.Start))
	w.end, errs[1] = requirePiece(w.first.ids, string(spec.End))
	w.unknown, errs[2] = requirePiece(w.first.ids, string(spec.Unknown))
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return w, nil
}

// wordScanner gathers normalised words and turns each into tokens.
type wordScanner struct {
	*wordPiece
	tokens []Token
	// The word so far. Past maxWordChars only chars and the last origin grow.
	word    [maxWordChars * utf8.UTFMax]byte
	origins [maxWordChars]struct{ start, end int } // of each character, in the text
	bytes   int
	chars   int
}

func (w *wordPiece) Tokenize(text string) []Token {
	s := wordScanner{wordPiece: w, tokens: make([]Token, 0, len(text)/4+1)}
	for i := 0; i < len(text); {
		c := text[i]
		switch {
		case w.plain[c] != 0 && s.chars < maxWordChars:
			s.word[s.bytes] = w.plain[c]
			s.origins[s.chars].start, s.origins[s.chars].end = i, i+1
			s.bytes++
			s.chars++
			i++
		case c == ' ':
			s.endWord()
			i++
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			s.normalize(r, text[i:i+size], i)
			i += size
		}
	}
	s.endWord()
	return s.tokens
}

// normalize takes the character r, spelled char, at that offset of the text.
func (s *wordScanner) normalize(r rune, char string, offset int) {
	start, end := offset, offset+len(char)
	switch {
	case isDropped(r):
		return
	case unicode.IsSpace(r):
		s.endWord()
		return
	case s.splitChinese && isChinese(r):
		s.endWord()
		defer s.endWord()
	}
	if s.stripAccents && r >= utf8.RuneSelf {
		char = norm.NFD.String(char)
	}
	for _, r := range char {
		switch {
		case s.stripAccents && isAccent(r):
		case isPunctuation(r):
			s.endWord()
			s.add(r, start, end)
			s.endWord()
		case !s.lowercase:
			s.add(r, start, end)
		case r == 'İ': // the one letter whose lower case is two characters
			s.add('i', start, end)
			s.add('\u0307', start, end)
		default:
			s.add(unicode.ToLower(r), start, end)
		}
	}
}

func (s *wordScanner) add(r rune, start, end int) {
	if s.chars < maxWordChars {
		s.bytes += utf8.EncodeRune(s.word[s.bytes:], r)
	}
	origin := &s.origins[min(s.chars, maxWordChars-1)]
	origin.start, origin.end = start, end
	s.chars++
}

func (s *wordScanner) endWord() {
	if s.chars == 0 {
		return
	}
	if before := len(s.tokens); s.chars > maxWordChars || !s.cover() {
		s.tokens = append(s.tokens[:before], Token{s.unknown, s.origins[0].start, s.origins[min(s.chars, maxWordChars)-1].end})
	}
	s.bytes, s.chars = 0, 0
}

// cover appends the word's pieces, and reports whether they reach its end.
func (s *wordScanner) cover() bool {
	set, char := &s.first, 0
	for rest := s.word[:s.bytes]; len(rest) > 0; set = &s.later {
		id, n := set.match(rest)
		if n == 0 {
			return false
		}
		chars := n
		if s.bytes != s.chars {
			chars = utf8.RuneCount(rest[:n])
		}
		s.tokens = append(s.tokens, Token{id, s.origins[char].start, s.origins[char+chars-1].end})
		rest, char = rest[n:], char+chars
	}
	return true
}

// isDropped reports whether BERT's cleaning deletes r, without ending a word.
// A byte that is not UTF-8 decodes as U+FFFD, and goes too.
func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func isAccent(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) }

// isPunctuation counts ASCII's symbols, such as $ and ^, as BERT does.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isChinese reports whether r is in the blocks of CJK ideographs whose every
// character is a word.
func isChinese(r rune) bool {
	return 0x3400 <= r && r <= 0x4dbf || 0x4e00 <= r && r <= 0x9fff || 0xf900 <= r && r <= 0xfaff ||
		0x20000 <= r && r <= 0x2a6df || 0x2a700 <= r && r <= 0x2b81f || 0x2b920 <= r && r <= 0x2ceaf ||
		0x2f800 <= r && r <= 0x2fa1f
}
