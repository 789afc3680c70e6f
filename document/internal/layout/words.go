package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/ctimill/ctimill/document/internal/pdf"
	"github.com/ctimill/ctimill/document/internal/wrap"
)

// Distances along a line, in ems.
const (
	wordGap     = 0.13 // a wider gap is a space
	fragmentGap = 0.8  // a wider gap may be a gutter
)

// A word is glyphs that were drawn one after another without a gap.
type word struct {
	glyphs []pdf.Glyph
	interval
	y      float32 // the baseline of its line; a raised word has that of the word before
	size   float32
	reach  float32 // where the spaces drawn after it end, or 0 without any
	order  int32
	raised bool
}

func isBlank(text string) bool {
	return text == " " || (len(text) != 1 || text[0] < ' ') && strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r < ' ' }) == ""
}

// appendWords appends the words that the glyphs of one angle make.
func appendWords(words []word, glyphs []pdf.Glyph, angle int16) []word {
	var w *word
	for i := range glyphs {
		g := &glyphs[i]
		if g.Angle != angle {
			w = nil
			continue
		}
		near, gap := false, float32(0)
		if w != nil {
			em := max(g.Size, w.size)
			gap = g.X - max(w.x1, w.reach)
			near = abs(g.Y-w.y) < 0.5*em && gap < fragmentGap*em && g.X > w.glyphs[len(w.glyphs)-1].X-0.3*em
		}
		switch {
		case isBlank(g.Text):
			if near {
				w.reach = g.X + min(g.Width, 0.65*g.Size)
			} else if w != nil && w.reach == 0 {
				w = nil
			}
		case near && w.reach == 0 && gap <= 0.08*g.Size && abs(g.Y-w.glyphs[0].Y) < 0.2*g.Size || near && w.reach == 0 && isAccent(g.Text):
			w.glyphs, w.x1, w.size = w.glyphs[:len(w.glyphs)+1], max(w.x1, g.X+g.Width), max(w.size, g.Size)
		default:
			next := word{glyphs: glyphs[i : i+1], interval: interval{g.X, g.X + g.Width}, y: g.Y, size: g.Size, order: int32(len(words))}
			if near && w.reach != 0 && abs(g.X-w.x1) < 0.04*g.Size {
				w.reach = 0 // the pen went back over the space
			}
			if near && g.Size < 0.9*w.size || near && w.raised && g.Size == w.size {
				next.y, next.raised = w.y, g.Y < w.y-0.2*g.Size
			} else if near && w.size < 0.9*g.Size {
				w.y, w.raised = g.Y, w.glyphs[0].Y < g.Y-0.2*g.Size
			}
			words = append(words, next)
			w = &words[len(words)-1]
		}
	}
	return words
}

// setRows groups words by baseline, and each baseline's words into fragments.
func (s *sheet) setRows(words []word, page *pdf.Page) {
	slices.SortFunc(words, func(a, b word) int { return cmp.Or(cmp.Compare(a.y, b.y), int(a.order-b.order)) })
	for len(words) > 0 {
		n := 1
		for n < len(words) && words[n].y-words[0].y < 0.3*min(words[0].size, words[n].size) {
			n++
		}
		line := words[:n]
		words = words[n:]
		slices.SortFunc(line, func(a, b word) int { return cmp.Or(cmp.Compare(a.x0, b.x0), int(a.order-b.order)) })
		line = slices.CompactFunc(line, overprints)
		var r row
		for start, i := 0, 1; i <= len(line); i++ {
			if i == len(line) || s.apart(line[i-1], line[i], i-1 == start) {
				if f := s.fragment(line[start:i], page.Links); f.Text != "" {
					r = append(r, f)
				}
				start = i
			}
		}
		if len(r) > 0 {
			s.rows = append(s.rows, r)
		}
	}
}

// overprints reports whether a word repeats another in its place, as a shadow
// or to look bold.
func overprints(a, b word) bool {
	return abs(a.x0-b.x0) < min(0.2*a.size, 0.4*a.width()) && slices.EqualFunc(a.glyphs, b.glyphs, func(g, h pdf.Glyph) bool { return g.Text == h.Text })
}

// apart reports whether two neighbouring words belong to different fragments.
func (s *sheet) apart(a, b word, first bool) bool {
	em := max(a.size, b.size)
	switch gap := b.x0 - max(a.x1, a.reach); {
	case b.x0-a.x1 > 0.25*em && s.rules.wall(interval{a.x1, b.x0}, a.y, em):
		return true
	case gap < fragmentGap*em && (a.reach == 0 || b.order == a.order+1 || b.x0-a.x1 < fragmentGap*em):
		return false
	default:
		return !first || gap > 3*em || len(a.glyphs) > 5 || wrap.Marker(string(appendText(nil, a.glyphs))+" x") == ""
	}
}

func (s *sheet) fragment(words []word, links []pdf.Link) Line {
	first, last := words[0], words[len(words)-1]
	l := Line{Page: s.page, interval: first.interval, from: first.order, to: first.order, bold: true, mono: true}
	tracking := letterSpacing(words)
	var text []byte
	longest := 0
	for i, w := range words {
		if i > 0 {
			before := words[i-1]
			gap, em := w.x0-before.x1, max(w.size, before.size)
			if before.reach != 0 && w.x0 > before.x1-0.1*em || gap > (wordGap+tracking)*em || gap < -em ||
				before.raised && !w.raised || w.raised && !before.raised && !isOrdinalEnding(w) {
				text = append(text, ' ')
				l.firstWord = cmp.Or(l.firstWord, before.x1-l.x0)
			}
		}
		text = appendText(text, w.glyphs)
		l.x1, l.from, l.to = max(l.x1, w.x1), min(l.from, w.order), max(l.to, w.order)
		if len(w.glyphs) > 1 || len(words) == 1 || tracking > 0 {
			l.bold, l.mono = l.bold && w.glyphs[0].Bold, l.mono && w.glyphs[0].Mono
		}
		if len(w.glyphs) >= longest {
			longest, l.Size, l.y = len(w.glyphs), w.size, w.y
		}
	}
	if longest == 1 {
		l.bold, l.mono = last.glyphs[0].Bold, last.glyphs[0].Mono
	}
	l.Text, l.firstWord = logicalOrder(string(text)), cmp.Or(l.firstWord, l.width())
	for _, link := range links {
		x, y := last.x1-0.3*last.size, last.y-0.3*last.size
		if last.glyphs[0].Angle == 0 && x >= link.X0 && x <= link.X1 && y >= link.Y0 && y <= link.Y1 {
			l.Link = link.Target
		}
	}
	return l
}

// isOrdinalEnding tells the raised letters of "4th" from the mark of a footnote.
func isOrdinalEnding(w word) bool {
	return len(w.glyphs[0].Text) == 1 && strings.Contains("snrt", w.glyphs[0].Text)
}

// letterSpacing returns the gap in ems between the letters of spaced-out text, else 0.
func letterSpacing(words []word) float32 {
	var gaps []float32
	glyphs := 0
	for i, w := range words {
		if glyphs += len(w.glyphs); glyphs > 2*len(words) {
			return 0
		}
		if i > 0 && words[i-1].reach == 0 && len(w.glyphs) == 1 {
			gaps = append(gaps, (w.x0-words[i-1].x1)/w.size)
		}
	}
	if slices.Sort(gaps); len(gaps) < 3 || 2*len(gaps) < glyphs-2 || gaps[len(gaps)/2] > 0.4 {
		return 0
	}
	return max(0, gaps[len(gaps)/2])
}

// accents are the spacing forms of the combining marks, in the same order.
const (
	accents        = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛"
	combiningMarks = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
)

func isAccent(text string) bool { return len(text) == 2 && strings.Contains(accents, text) }

// appendText appends what glyphs spell. An accent that is drawn over a letter
// becomes part of it, and a glyph drawn twice in one place counts once.
func appendText(text []byte, glyphs []pdf.Glyph) []byte {
	for i := 0; i < len(glyphs); i++ {
		g := &glyphs[i]
		if i+1 < len(glyphs) && glyphs[i+1].X < g.X+0.4*g.Width {
			letter, accent := g.Text, glyphs[i+1].Text
			if isAccent(letter) {
				letter, accent = accent, letter
			}
			if letter == accent && glyphs[i+1].X < g.X+0.2*g.Width {
				continue
			}
			if isAccent(accent) {
				mark := []rune(combiningMarks)[utf8.RuneCountInString(accents[:strings.Index(accents, accent)])]
				text = norm.NFC.AppendString(text, strings.ReplaceAll(letter, "ı", "i")+string(mark))
				i++
				continue
			}
		}
		switch r, _ := utf8.DecodeRuneInString(g.Text); {
		case len(g.Text) == 1:
			text = append(text, g.Text[0])
		case r == 0xf0b7 || r == 0xf0a7: // Word's bullets
			text = append(text, "•"...)
		case r == 0xad || r == '‐' || r == '‑' || strings.HasPrefix(g.Text, "-\u00ad"): // a hyphen that is drawn is seen
			text = append(text, '-')
		case r >= 'ﬀ' && r <= 'ﬆ':
			text = norm.NFKC.AppendString(text, g.Text)
		case r == 0x200b || r == 0xfeff:
		case !unicode.Is(unicode.Co, r): // private characters are icons
			text = append(text, g.Text...)
		}
	}
	return text
}

// logicalOrder reverses each run of Arabic or Hebrew, which a page shows from
// right to left.
func logicalOrder(text string) string {
	backwards := func(r rune) bool {
		return r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew) && !unicode.IsDigit(r)
	}
	if !strings.ContainsFunc(text, backwards) {
		return strings.TrimSpace(text)
	}
	runes := []rune(text)
	for start := 0; start < len(runes); start++ {
		end := start
		for i := start; backwards(runes[start]) && i < len(runes) && (backwards(runes[i]) || runes[i] == ' '); i++ {
			if runes[i] != ' ' {
				end = i
			}
		}
		slices.Reverse(runes[start : end+1])
		start = end
	}
	return strings.TrimSpace(string(runes))
}
