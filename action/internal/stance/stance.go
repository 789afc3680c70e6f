// Package stance is the lexical model of what a sentence does: tell of a deed,
// advise, deny, give background, or be no prose at all. It also says whether a
// sentence is likely to hold anything that the encoder could find.
package stance

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/logistic"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/tfidf"
)

// The stances, as indexes.
const (
	Deed = iota
	Advice
	Denial
	Background
	NotProse
	Count
)

// Margins are the lexical model's scores of the stances, and last of having a
// name, a target, an action or a technique.
type Margins [Count + 1]float32

// Informative returns the last margin.
func (m Margins) Informative() float32 { return m[Count] }

// features returns a text's words and word pairs, function words included, its
// ends, its shape, and the part of the document that it is in.
func features(text, kind string) []uint32 {
	all, previous := []string{"kind " + kind}, "^"
	var words, capitals, letters int
	for w := range segment.Words(text) {
		word := text[w.Start:w.End]
		first, _ := utf8.DecodeRuneInString(word)
		if words++; unicode.IsUpper(first) {
			if capitals++; words > 1 {
				all = append(all, previous+" Xx")
			}
		}
		if word = strings.ToLower(word); strings.ContainsFunc(word, unicode.IsDigit) {
			word = "0"
		} else {
			letters += len(word)
		}
		all, previous = append(all, word, "~"+tfidf.Stem(word), previous+" "+word), word
		if words == 1 {
			all = append(all, "^ -"+word[max(0, len(word)-2):])
		}
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	if unicode.IsLetter(last) || unicode.IsDigit(last) {
		last = 'x'
	}
	end, length := string(last), strconv.Itoa(bits.Len(uint(words)))
	capitalShare, letterShare := strconv.Itoa(4*capitals/max(1, words)), strconv.Itoa(8*letters/max(1, len(text)))
	return lexical.Hashes(append(all, "end "+end, "words "+length, "capitals "+capitalShare, "letters "+letterShare,
		"end and words "+end+length, "end and capitals "+end+capitalShare, "words and letters "+length+letterShare))
}

// A Model gives [Margins].
type Model struct{ *lexical.Model }

// Parse returns the model whose Bytes are data.
func Parse(data []byte) (*Model, error) {
	m, err := lexical.Parse(data)
	if err == nil && m.Classes() != len(Margins{}) {
		err = errors.New("the model of stance is damaged")
	}
	return &Model{m}, err
}

// Score returns the margins of a text from a kind of place.
func (m *Model) Score(text, kind string) Margins { return Margins(m.Margins(features(text, kind))) }

// An Example is a labelled text.
type Example struct {
	Text, Kind  string
	Stance      int
	Informative bool
}

// Train fits a model.
func Train(ctx context.Context, examples []Example) (*Model, error) {
	texts := make([][]uint32, len(examples))
	for i, e := range examples {
		texts[i] = features(e.Text, e.Kind)
	}
	m, err := lexical.Train(ctx, texts, len(Margins{}), func(text, class int) float32 {
		if e := examples[text]; class == e.Stance || class == Count && e.Informative {
			return 1
		}
		return -0.5
	})
	return &Model{m}, err
}

// Evidence is all that is known of a sentence's stance.
type Evidence struct {
	Own Margins
	// Around are the mean margins of the sentences before and after it.
	Around Margins
	// Logits are the trained head's, or nil.
	Logits []float32
}

// A Calibration turns evidence into probabilities. It holds the weights of the
// evidence for a stance, which all stances share, and then a bias for each.
type Calibration []float64

const shared = 3

// Check reports whether a stored calibration is whole.
func (c Calibration) Check() error {
	if len(c) != shared+Count {
		return errors.New("the calibration of stance is damaged")
	}
	return nil
}

func (e Evidence) features(stance int) []float64 {
	x := make([]float64, shared+Count)
	x[0], x[1], x[shared+stance] = float64(e.Own[stance]), float64(e.Around[stance]), 1
	if e.Logits != nil { // the log odds under the head's softmax
		others := 1e-9
		for s, logit := range e.Logits {
			if s != stance {
				others += math.Exp(float64(logit - e.Logits[stance]))
			}
		}
		x[2] = -math.Log(others)
	}
	return x
}

// Probabilities returns those of the stances.
func (c Calibration) Probabilities(e Evidence) (p [Count]float64) {
	var sum float64
	for stance := range p {
		var z float64
		for i, x := range e.features(stance) {
			z += c[i] * x
		}
		p[stance] = logistic.Sigmoid(z) + 1e-9
		sum += p[stance]
	}
	for stance := range p {
		p[stance] /= sum
	}
	return p
}

// Fit returns the calibration for evidence whose stances are known. With little
// of it, it stays near a default.
func Fit(all []Evidence, stances []int, withHead bool) Calibration {
	prior := make([]float64, shared+Count)
	if prior[0] = 3; withHead {
		prior[0], prior[2] = 1, 0.7
	}
	var samples []logistic.Sample
	for i, e := range all {
		if !withHead {
			e.Logits = nil
		}
		for stance := range Count {
			samples = append(samples, logistic.Sample{Features: e.features(stance), Positive: stance == stances[i], Weight: 1})
		}
	}
	return logistic.Fit(samples, prior, 2)
}
