package lexical

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sort"
)

const (
	headerSize  = 8 // classes, features: uint32 each
	biasSize    = 4 // float32
	featureSize = 9 // hash uint32, end of its postings uint32, IDF uint8
	postingSize = 3 // class uint16, weight int8

	idfUnit    = 1.0 / 16
	weightUnit = 1.0 / 20
)

// maxClasses is the number of classes that a posting can name.
const maxClasses = math.MaxUint16

var le = binary.LittleEndian

// A Model is an inverted index from features to the weights of classes. It is
// read where it lies, so loading one allocates nothing.
type Model struct {
	data, biases, features, postings []byte
}

// Parse returns the model that data holds, and keeps data.
func Parse(data []byte) (*Model, error) {
	damaged := errors.New("the lexical model is damaged")
	if len(data) < headerSize {
		return nil, damaged
	}
	classes := le.Uint32(data)
	features := headerSize + int64(classes)*biasSize
	postings := features + int64(le.Uint32(data[4:]))*featureSize
	if postings > int64(len(data)) || (int64(len(data))-postings)%postingSize != 0 {
		return nil, damaged
	}
	m := &Model{data, data[headerSize:features], data[features:postings], data[postings:]}
	var end uint32
	for f := m.features; len(f) > 0; f = f[featureSize:] {
		if le.Uint32(f[4:]) < end {
			return nil, damaged
		}
		end = le.Uint32(f[4:])
	}
	if int64(end)*postingSize != int64(len(m.postings)) {
		return nil, damaged
	}
	for p := m.postings; len(p) > 0; p = p[postingSize:] {
		if uint32(le.Uint16(p)) >= classes {
			return nil, damaged
		}
	}
	return m, nil
}

// Bytes returns what [Parse] reads.
func (m *Model) Bytes() []byte { return m.data }

// Classes returns the number of classes.
func (m *Model) Classes() int { return len(m.biases) / biasSize }

// Margins returns each class's score for a text's [Features]: about -1 or
// less for a clear no, and 1 for a clear yes.
func (m *Model) Margins(features []uint32) []float32 {
	return m.score(features, make([]float32, m.Classes()))
}

// Scan returns the [Model.Margins] of a text, and each class's best margin over
// the text and its phrases. A sentence that tells of three techniques is a weak
// example of each, but its parts are not.
func (m *Model) Scan(text string) (margins, peaks []float32) {
	const length = 10 // of a phrase, in words; each overlaps half of the last
	all := terms(text)
	margins = m.Margins(featuresOf(all))
	peaks, phrase := slices.Clone(margins), make([]float32, len(margins))
	for at := 0; len(all) > length && at+length/2 < len(all); at += length / 2 {
		clear(phrase)
		for c, margin := range m.score(featuresOf(all[at:min(len(all), at+length)]), phrase) {
			if margin > peaks[c] {
				peaks[c] = margin
			}
		}
	}
	return margins, peaks
}

// score fills margins, which must be zero, and returns it.
func (m *Model) score(features []uint32, margins []float32) []float32 {
	n, squares := len(m.features)/featureSize, float32(damping)
	for _, h := range features {
		i := sort.Search(n, func(i int) bool { return le.Uint32(m.features[i*featureSize:]) >= h })
		if i == n || le.Uint32(m.features[i*featureSize:]) != h {
			continue
		}
		f, start := m.features[i*featureSize:], 0
		if i > 0 {
			start = int(le.Uint32(m.features[(i-1)*featureSize+4:]))
		}
		idf := float32(f[8]) * idfUnit
		squares += idf * idf
		for p := m.postings[start*postingSize : int(le.Uint32(f[4:]))*postingSize]; len(p) > 0; p = p[postingSize:] {
			margins[le.Uint16(p)] += idf * float32(int8(p[2]))
		}
	}
	scale := weightUnit / float32(math.Sqrt(float64(squares)))
	for c := range margins {
		margins[c] = margins[c]*scale + math.Float32frombits(le.Uint32(m.biases[c*biasSize:]))
	}
	return margins
}

// damping is added to a text's squared length, so that one word alone does not
// weigh as much as a sentence about it.
const damping = 100
