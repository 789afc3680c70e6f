package hbksl

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// A feature is one thing that holds of a value, such as {"before", "beacon"}.
type feature struct{ family, name string }

// A setting is a circumstance in which a feature has a weight of its own, beside
// its general one: a name's popularity means less once its author has defanged it.
type setting uint8

const (
	always setting = iota
	inNote
	ofHash
	ofPage // a URL with a path
	ofHost // of a URL, and not named by itself
	ofNumber
	whenDefanged
	settings
)

// maxNote is the most bytes in a note. A note says outright what a value is,
// where an article may leave it to the reader.
const maxNote = 1000

// settingsOf returns those that hold of a value.
func (s *survey) settingsOf(e *entry) []setting {
	holding := make([]setting, 0, settings)
	for i, holds := range [settings]bool{
		always: true, inNote: len(s.Text) < maxNote, ofHash: e.typ.Hash(), ofPage: e.typ == ioc.URL && !e.whole(),
		ofHost: len(e.mentions) == 0, ofNumber: isIP(e.host), whenDefanged: e.first().Defanged || e.kin().defanged > 0,
	} {
		if holds {
			holding = append(holding, setting(i))
		}
	}
	return holding
}

// emphasis scales the features of a family, and so how freely they are fitted.
// The default is 1.
var emphasis = map[string]float64{
	"words": 0.5, "before": 0.6, "after": 0.6, "word before": 0.6, "word after": 0.6, "previous": 0.5,
	"follows": 0.6, "sentence": 0.6, "key": 0.6, "key qualifies": 0.6, "announced": 0.6, "near": 0.7, "last": 0.7,
	ownSite: 2, "written": 1.4, "name": 1.4, "suffix": 1.4,
}

// settingEmphasis scales a feature in a setting, but for the words of a note and those about a hash.
const settingEmphasis = 0.5

// A sign is a feature as one value shows it.
type sign struct {
	feature
	ground  ground
	weight  float64
	mention *mention // that shows it, or nil
	word    *token   // that it is, or nil
}

// A describer lists the signs of one value at a time. A feature may be listed
// more than once, and its greatest weight counts.
type describer struct {
	*survey
	signs   []sign
	ground  ground
	mention *mention
	around  *company // whose nearby words are in words
	words   []token
}

// The most mentions of a value, and words of a passage, that are looked at.
const (
	maxMentions = 4
	maxWords    = 40
	longList    = 8 // values, from which a list speaks for itself
	nearWords   = 5 // on each side
)

// describe returns the signs of a value. They last until the next call.
func (d *describer) describe(e *entry) []sign {
	d.signs, d.mention = d.signs[:0], nil
	d.value(e)
	d.document(e)
	mentions := e.mentions
	if len(mentions) == 0 {
		mentions = e.inURLs
	}
	for i, m := range mentions {
		if i < maxMentions/2 || i >= len(mentions)-maxMentions/2 {
			d.mention = m
			d.spelling(e, m)
			d.wording(m)
			d.layout(m)
		}
	}
	d.ground, d.mention = byNearby, nil
	if d.structure && len(d.Text) >= maxNote && mentions[0].company.values < longList {
		d.addWords("nearby", d.nearby(mentions[0].company))
		d.addWords("title", d.title)
	}
	return d.signs
}

func (d *describer) add(family, name string) { d.addWeighted(family, name, 1, nil) }

func (d *describer) addWeighted(family, name string, weight float64, word *token) {
	d.signs = append(d.signs, sign{feature{family, name}, d.ground, weight, d.mention, word})
}

func (d *describer) addIf(holds bool, family, name string) {
	if holds {
		d.add(family, name)
	}
}

// addCount adds a number as the powers of two that it reaches.
func (d *describer) addCount(family string, n int) {
	for power := range min(bits.Len(uint(n)), 6) {
		d.addWeighted(family, strconv.Itoa(1<<power), 0.5, nil)
	}
}

func (d *describer) addShare(family, name string, part, whole int) {
	if part > 0 {
		d.addWeighted(family, name, float64(part)/float64(max(whole, part)), nil)
	}
}

func (d *describer) addMeaning(family string, m meaning) {
	for s := m.sense; s != 0; s &= s - 1 {
		if bit := bits.TrailingZeros32(uint32(s)); bit < len(senseNames) {
			d.add(family, senseNames[bit])
		}
	}
	d.addIf(m.kind != "", family, string(m.kind))
}

// addWords adds a bag of words, whose weight falls as it grows.
func (d *describer) addWords(family string, words []token) {
	weight := min(0.7, 1.5/math.Sqrt(float64(len(words))))
	for i := range words {
		if w := &words[i]; w.stem != "" && w.sense&filler == 0 {
			d.addWeighted(family, w.stem, weight, w)
		}
	}
}

// wording describes the words around a mention.
func (d *describer) wording(m *mention) {
	words := m.sentence.words
	before, after := words[max(m.word-maxWords/2, 0):m.word], words[m.word+1:min(m.word+1+maxWords/2, len(words))]
	// An enumeration has its words before the first value and after the last.
	for len(before) > 0 && (before[len(before)-1].value || isConjunction(before[len(before)-1].stem)) {
		before = before[:len(before)-1]
	}
	for len(after) > 0 && (after[0].value || len(after) > 1 && after[1].value && isConjunction(after[0].stem)) {
		after = after[1:]
	}
	d.ground = byWording
	d.addMeaning("near", m.near.meaning)
	d.addIf(m.cleared(), "cleared", "")
	d.addIf(m.cleared() && (m.Defanged || m.listed()), "cleared", "though marked")
	d.addMeaning("last", meaning{sense: m.near.last})
	if n := len(before); n > 0 {
		d.addWeighted("word before", before[n-1].stem, 1, &before[n-1])
	}
	if len(after) > 0 {
		d.addWeighted("word after", after[0].stem, 1, &after[0])
	}
	d.addWords("before", wordsBefore(before))
	d.addWords("after", wordsAfter(after))
	for _, w := range wordsAfter(after) {
		d.addMeaning("follows", meaning{sense: w.sense})
	}
	d.addMeaning("sentence", m.sentence.meaning)
	d.addWords("words", before)
	d.addWords("words", after)
	if m.previous != nil {
		d.ground = byPrevious
		d.addMeaning("previous", m.previous.meaning)
	}
	if m.column != nil {
		d.ground = byColumn
		d.addMeaning("near", m.column.meaning)
		d.addMeaning("column", m.column.meaning)
		d.addWords("before", wordsAfter(m.column.words))
	}
	if key := m.key(); key != nil {
		d.ground = byKeySentence
		d.addMeaning("key", key.meaning)
		d.addWords("words", key.words[max(len(key.words)-maxWords, 0):])
		d.addMeaning("key qualifies", meaning{sense: key.qualifies})
		if m.alone && key.has(announces) {
			d.addMeaning("announced", key.meaning)
			d.addWords("before", wordsBefore(key.words))
		}
		if label := m.group.label; label != nil {
			d.addWords("label", label.words)
		}
	}
	d.ground = bySection
	d.addIf(m.section.has(indicates), "section", "indicators")
	d.addIf(m.section.has(bibliography) && !m.section.has(indicates), "section", "references")
	d.addIf(m.listed(), "section", "listed")
}

// How many bytes before and after a sentence or list are near it.
const nearBefore, nearAfter = 200, 130

// nearby returns the plain words around a sentence's or a list's values.
func (d *describer) nearby(c *company) []token {
	if c != d.around {
		d.around, d.words = c, d.plainWords(d.words[:0], d.Text[max(c.Start-nearBefore, 0):c.Start])
		d.words = d.plainWords(d.words, d.Text[c.End:min(c.End+nearAfter, len(d.Text))])
	}
	return d.words
}

// wordsBefore returns the last few words, back to any value.
func wordsBefore(words []token) []token {
	start := len(words)
	for start > 0 && len(words)-start < nearWords && !words[start-1].value {
		start--
	}
	return words[start:]
}

// wordsAfter returns the first few words, up to any value.
func wordsAfter(words []token) []token {
	end := 0
	for end < min(len(words), nearWords) && !words[end].value {
		end++
	}
	return words[:end]
}

// cleared reports whether a keyword that opposes is about the mention: beside it,
// in its row or its column's header, or in what announces its list.
func (m *mention) cleared() bool {
	key := m.key()
	if m.group != nil && m.sentence.has(legitimate) && !m.sentence.has(hostile|imitates) {
		return true
	}
	announced := m.alone && (key.has(announces) || key != nil && key == m.group.label) && (key.qualifies != 0 || key.has(opposes) && !key.has(hostile|imitates))
	return m.near.sense&opposes != 0 || m.column.has(opposes|imitates) || announced && !m.sentence.has(hostile)
}

// layout describes where a mention stands, and among what.
func (d *describer) layout(m *mention) {
	d.ground = byLayout
	d.addIf(m.group == nil, "layout", "prose")
	d.addIf(m.alone, "layout", "alone")
	d.addIf(m.alone && len(m.sentence.words) == 1, "layout", "only")
	d.addIf(m.code, "layout", "code")
	d.addIf(m.margin, "layout", "margin")

	d.ground = byCompany
	all, own := m.company, new(company)
	own.count(m, d.index[identity{m.Type, m.Value}])
	values, names, ranked := all.values-1, all.names-own.names, all.ranked-own.ranked // of the others
	d.addCount("company", values)
	d.addShare("company", "defanged", all.defanged-own.defanged, names)
	d.addShare("company", "ranked", ranked, names+1)
	d.addShare("company", "unranked", names-ranked, values+1)
	d.addShare("company", "files", all.files, values+1)
	d.addIf(all.apps > own.apps, "company", "apps")
}

// maxDefanging is the most bytes that defanging adds to a URL.
const maxDefanging = 24

// spelling describes how a mention is written, and what touches it.
func (d *describer) spelling(e *entry, m *mention) {
	written := d.Text[m.Start:m.End]
	d.ground = byDefanging
	d.addIf(m.Defanged, "written", "defanged")
	d.ground = bySpelling
	d.add("touches before", outline(d.Text[max(m.Start-2, 0):m.Start]))
	d.add("touches after", outline(d.Text[m.End:min(m.End+2, len(d.Text))]))
	d.addIf(m.Port != 0, "written", "port")
	d.addIf(e.known.Site != "" && strings.Contains(written, " "), "written", "spaced")
	label, _, halved := strings.Cut(written, ".]")
	d.addIf(halved && english.Has(label), "written", "a word before half a bracket")
	d.addIf(m.Type == ioc.URL && len(written) > len(m.Value)+maxDefanging, "written", "rewritten by a gateway")
	if mark := m.Before(d.Text, 8); len(mark) < 8 && strings.TrimSpace(mark) != "" && strings.Trim(mark, "[]0123456789 ") == "" {
		d.add("written", "footnote")
	}
	if e.known.Site != "" && m.Type != ioc.URL && strings.ToLower(written) != written {
		d.addIf(isCapitalized(written), "written", "capital")
		d.addIf(!ascii.IsLower(written[len(written)-1]), "written", "capital ending")
		d.addIf(isCapitalized(ending(written)), "written", "capital last label")
	}
}

// outline returns s with "a", "A", "0" and "u" for small letters, capitals, digits and bytes past ASCII.
func outline(s string) string {
	var shape [2]byte
	for i := range len(s) {
		switch shape[i] = s[i]; {
		case ascii.IsLower(s[i]):
			shape[i] = 'a'
		case ascii.IsLetter(s[i]):
			shape[i] = 'A'
		case ascii.IsDigit(s[i]):
			shape[i] = '0'
		case s[i] >= 0x7F:
			shape[i] = 'u'
		}
	}
	return string(shape[:len(s)])
}

// document describes the document, and the value's part in it.
func (d *describer) document(e *entry) {
	own := e.kin()
	live := e.typ.Network() && own.defanged == 0 && !e.first().Defanged
	d.ground = byHabit
	if live && !isIP(e.host) {
		d.addShare("habit", "defangs", d.all.defanged, d.all.names-d.all.ranked+1)
	}
	d.ground = byDocument
	d.addIf(len(d.Text) < maxNote, "document", "short")
	d.addIf(d.bare, "document", "bare")
	d.addIf(d.hijacks && e.whole(), "document", "hijacks")
	d.addCount("document hashes", min(d.all.hashes, 8))
	d.addCount("document hosts", d.all.addresses+d.all.names-d.all.ranked)
	if t := d.tone(); t.words > 150 {
		d.addShare("document", "calm", 12-600*t.hostile/t.words, 12)
		d.addIf(25*t.fillers < t.words, "document", "foreign")
	}
	d.ground = byKin
	d.addCount("mentions", len(e.mentions)/2)
	if k := d.sites[e.site()]; e.typ != ioc.Email && e.host != "" {
		d.addCount("kin", int(k.values-own.values))
		if len(e.mentions) > 0 {
			d.addIf(k.defanged > own.defanged, "kin", "defanged")
			d.addIf(k.marked > own.marked, "kin", "marked")
		}
	}
}
