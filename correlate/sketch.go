package correlate

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"unicode"
)

const (
	slots     = 64  // hash functions in a sketch
	shingle   = 3   // words that are hashed together
	shortText = 200 // words below which resemblance proves nothing
	copySlots = 32  // agreeing slots that make two reports copies
)

// A Sketch is a MinHash signature of a text's runs of three words. The share
// of places at which two sketches agree estimates the share of runs that the
// texts have in common. A text has the same sketch in every release, so
// sketches can be stored.
type Sketch [slots]uint32

// NewSketch returns the sketch of a text. Case, punctuation and layout make no
// difference. A text of under 200 words resembles only one with the very same
// words, and a text without words has the zero Sketch.
func NewSketch(text string) Sketch {
	words := hashWords(text)
	if len(words) == 0 {
		return Sketch{}
	}
	size := shingle
	if len(words) < shortText {
		size = len(words)
	}
	s := emptySketch()
	for i := 0; i+size <= len(words); i++ {
		var h uint64
		for _, word := range words[i : i+size] {
			h = mix(h + word)
		}
		s.add(h)
	}
	return s
}

// MarshalBinary returns the sketch as 256 bytes.
func (s Sketch) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.BigEndian, s[:])
}

// UnmarshalBinary reads what [Sketch.MarshalBinary] wrote.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	if len(data) != 4*slots {
		return fmt.Errorf("correlate: a sketch has %d bytes, not %d", 4*slots, len(data))
	}
	_, err := binary.Decode(data, binary.BigEndian, s[:])
	return err
}

func emptySketch() (s Sketch) {
	for i := range s {
		s[i] = math.MaxUint32
	}
	return s
}

// add takes an element's hash into each slot's minimum.
func (s *Sketch) add(h uint64) {
	for i := 0; i < slots; i += 2 {
		h += 0x9e3779b97f4a7c15
		m := mix(h)
		s[i], s[i+1] = min(s[i], uint32(m)), min(s[i+1], uint32(m>>32))
	}
}

// mix is the finaliser of SplitMix64.
func mix(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// hashRune extends the hash of a string by one character.
func hashRune(h uint64, r rune) uint64 { return (h ^ uint64(r)) * 0x100000001b3 }

// hashWords returns a hash of each word in lower case. In scripts that are
// written without spaces, each character is a word.
func hashWords(text string) (words []uint64) {
	var h uint64
	end := func() {
		if h != 0 {
			words, h = append(words, h), 0
		}
	}
	for _, r := range text {
		switch {
		case r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			end()
			words = append(words, uint64(r))
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			h = hashRune(h, unicode.ToLower(r))
		default:
			end()
		}
	}
	end()
	return words
}

// findCopies partitions the reports into sets of copies.
//
// A copy has much the same text and much the same values: bulletins written on
// one template have only the first, two vendors' accounts of one attack only
// the second. So each slot of the text's sketch is paired with that slot of
// the values' sketch. Two reports' pairs agree with a probability that is the
// product of the two resemblances, and copies agree in half of them or more.
func findCopies(ctx context.Context, reports []Report) ([][]int, error) {
	values := make([]Sketch, len(reports))
	for i := range reports {
		values[i] = emptySketch()
		for _, value := range reports[i].Values {
			var h uint64
			for _, r := range value {
				h = hashRune(h, r)
			}
			values[i].add(mix(h))
		}
	}

	f := &family{sets: make([][]int32, len(reports))}
	first := make(map[uint64]int, len(reports))
	for slot := range slots {
		clear(first)
		numbers := map[uint64]int32{} // of the pairs that are in several reports
		for i := range reports {
			if reports[i].Sketch == (Sketch{}) {
				continue
			}
			pair := uint64(reports[i].Sketch[slot])<<32 | uint64(values[i][slot])
			earlier, ok := first[pair]
			if !ok {
				first[pair] = i
				continue
			}
			n, ok := numbers[pair]
			if !ok {
				n = int32(len(f.names))
				numbers[pair] = n
				f.names = append(f.names, strconv.Itoa(int(n)))
				f.sets[earlier] = append(f.sets[earlier], n)
			}
			f.sets[i] = append(f.sets[i], n)
		}
	}
	f.rank(len(reports))
	components, err := f.join(ctx, copySlots)
	if err != nil {
		return nil, err
	}
	copies := make([][]int, len(components))
	for i, c := range components {
		copies[i] = c.members
	}
	return copies, nil
}
