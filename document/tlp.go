package document

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var tlpPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bTLP\)?[ \t]*[-:_–=/]?[ \t]*(white|clear|green|amber(?: ?[+-] ?strict| strict)?|red)\b`)
})

// statementPattern matches the words with which a document marks itself, up to the marking.
var statementPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:this|the following|the present) (?:\w+ ){0,2}(?:document|report|advisory|alert|bulletin|product|information|paper|note|brief|briefing|post|message|analysis|publication|flash)\b` +
		`[^.?!]{0,40}\b(?:is|are|been|carries|remains)\b(?: (?:being|marked|classified|labell?ed|designated|released|shared|distributed|published|provided|issued|as|under|at|with|the|a|to|subject))*:? ["“(]?$`)
})

func parseTLP(colour string) TLP {
	switch colour = strings.ToLower(colour); {
	case colour == "white":
		return TLPClear
	case strings.HasSuffix(colour, "strict"):
		return TLPAmberStrict
	}
	return TLP(colour)
}

// A tlpMention is a place where the text names a marking.
type tlpMention struct {
	Span
	tlp     TLP
	certain bool // it is in a running header or footer, or the document says it of itself
	label   bool // it stands by itself, not in a sentence
}

// marking returns the strictest marking that the document bears. A legend,
// which names three or more markings close together, bears none.
func (d *Document) marking() (tlp TLP) {
	mentions := d.tlpMentions()
	for i, m := range mentions {
		if m.certain || m.label && (d.isBanner(mentions, i) || !inLegend(mentions, i)) {
			tlp = tlp.Stricter(m.tlp)
		}
	}
	return tlp
}

// isBanner reports whether mention i opens the document and is no part of a
// legend that follows, which then names the same marking again.
func (d *Document) isBanner(mentions []tlpMention, i int) bool {
	m := mentions[i]
	return i == 0 && m.Start < 200 && strings.Count(d.Text[:m.Start], "\n") < 2 && len(d.lineAround(m.Span)) < 60 &&
		slices.ContainsFunc(mentions[1:], func(other tlpMention) bool { return other.tlp == m.tlp && other.label })
}

func inLegend(mentions []tlpMention, i int) bool {
	const reach = 1500 // bytes from one entry to the next
	seen := map[TLP]bool{mentions[i].tlp: true}
	for _, step := range []int{-1, 1} {
		for j := i + step; j >= 0 && j < len(mentions) && (j-i)*step < 20 && (mentions[j].Start-mentions[j-step].Start)*step < reach; j += step {
			seen[mentions[j].tlp] = true
		}
	}
	return len(seen) >= 3
}

// lineAround returns the line that holds s, as far as it lies near s.
func (d *Document) lineAround(s Span) string {
	before, after := d.around(s)
	return before + d.Text[s.Start:s.End] + after
}

func (d *Document) around(s Span) (before, after string) {
	before = d.Text[max(0, s.Start-150):s.Start]
	after, _, _ = strings.Cut(d.Text[s.End:min(len(d.Text), s.End+150)], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}

func (d *Document) tlpMentions() (mentions []tlpMention) {
	for n := range d.Root.All() {
		own := n.Own()
		for i := own.Start; i+3 <= own.End && len(mentions) < 100_000; i++ {
			if d.Text[i]|0x20 != 't' || d.Text[i+1]|0x20 != 'l' || d.Text[i+2]|0x20 != 'p' {
				continue
			}
			from := max(own.Start, i-1)
			m := tlpPattern().FindStringSubmatchIndex(d.Text[from:min(len(d.Text), i+24)])
			if m == nil || from+m[0] != i || n.Tag == Pre && d.Text[i] == 't' { // or the field of a rule
				continue
			}
			at := Span{Start: i, End: from + m[1]}
			before, after := d.around(at)
			stated := statementPattern().MatchString(before) && !hasWord(before, "if", "when", "whether", "example")
			mentions = append(mentions, tlpMention{at, parseTLP(d.Text[from+m[2] : at.End]), n.Tag == Margin || stated, standsAlone(before, after)})
		}
	}
	return mentions
}

// standsAlone reports whether a marking between before and after is a label
// and not a word of a sentence.
func standsAlone(before, after string) bool {
	before, after = strings.TrimSpace(strings.TrimSuffix(before, "Traffic Light Protocol (")), strings.TrimSpace(after)
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	explains := func(text string) bool {
		return hasWord(text, "what", "how", "when", "why", "understanding", "using", "about", "explained", "means", "guide", "vs", "versus")
	}
	switch {
	case unicode.IsLower(next) || next == ',' || next == '?' || explains(before) || len(after) < 30 && explains(after):
		return false
	case strings.Trim(before, `[(*#=-/ `) == "":
		return true
	case unicode.IsLetter(last) && unicode.IsLower([]rune(before[strings.LastIndexByte(before, ' ')+1:])[0]):
		return false
	}
	return len(before) < 100 && (len(after) < 40 && !strings.HasSuffix(after, ".") || last == ':' && len(before) < 30)
}
