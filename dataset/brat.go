package dataset

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ctimill/ctimill/action"
)

// brat is a report with its annotations in brat's standoff format.
type brat struct {
	text       string
	marks      []bratMark
	links      []bratLink
	attributes map[string][]string // by the id of a mark
}

type bratMark struct {
	id, label string
	pieces    []action.Range // in bytes
}

type bratLink struct{ kind, from, to string }

// overlap returns the number of bytes that the mark shares with the places.
func (m bratMark) overlap(places []action.Range) int {
	n := 0
	for _, piece := range m.pieces {
		for _, place := range places {
			n += max(0, min(piece.End, place.End)-max(piece.Start, place.Start))
		}
	}
	return n
}

// straighten does to quotes what MalwareTextDB's tokenizer did. It keeps the
// number of characters.
var straighten = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")

// readBrat reads the files stem.txt and stem.ann.
func readBrat(stem string) (brat, error) {
	text, err := os.ReadFile(stem + ".txt")
	if err != nil {
		return brat{}, err
	}
	annotations, err := os.ReadFile(stem + ".ann")
	if err != nil {
		return brat{}, err
	}
	b := brat{text: straighten.Replace(string(text)), attributes: make(map[string][]string)}
	offsets := utf16Offsets(b.text)
	for i, line := range strings.Split(string(annotations), "\n") {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line, "\r"), "\t")
		body, _, _ := strings.Cut(rest, "\t")
		fields := strings.Fields(strings.ReplaceAll(body, ";", " "))
		ok := len(fields) >= 3
		switch {
		case strings.HasPrefix(id, "T"):
			ok = ok && b.addMark(id, fields, offsets)
		case strings.HasPrefix(id, "R") && ok:
			_, from, _ := strings.Cut(fields[1], ":")
			_, to, _ := strings.Cut(fields[2], ":")
			b.links = append(b.links, bratLink{fields[0], from, to})
		case strings.HasPrefix(id, "A") && ok:
			b.attributes[fields[1]] = append(b.attributes[fields[1]], fields[0]+"/"+fields[2])
		case !strings.HasPrefix(id, "R"):
			continue
		}
		if !ok {
			return brat{}, fmt.Errorf("%s.ann: line %d: a bad annotation, or one outside the text", stem, i+1)
		}
	}
	return b, nil
}

// utf16Offsets returns the offset in bytes of each UTF-16 unit, which is what
// these files count, and of the end.
func utf16Offsets(text string) []int {
	var offsets []int
	for i, r := range text {
		for range utf16.RuneLen(r) {
			offsets = append(offsets, i)
		}
	}
	return append(offsets, len(text))
}

// addMark takes a label and then pairs of offsets, and reports whether they are sound.
func (b *brat) addMark(id string, fields []string, offsets []int) bool {
	mark := bratMark{id: id, label: fields[0]}
	if mark.label == "Subject" || mark.label == "Object" {
		mark.label = string(action.LabelEntity)
	}
	for i := 1; i+1 < len(fields); i += 2 {
		start, startErr := strconv.Atoi(fields[i])
		end, endErr := strconv.Atoi(fields[i+1])
		if startErr != nil || endErr != nil || start < 0 || end < start || end >= len(offsets) {
			return false
		}
		mark.pieces = append(mark.pieces, action.Range{Start: offsets[start], End: offsets[end]})
	}
	b.marks = append(b.marks, mark)
	return true
}
