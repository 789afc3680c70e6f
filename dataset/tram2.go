package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// tram2Dev holds the places, in the SoK's train_split.json, of the reports that
// this project sets aside for choosing between models.
var tram2Dev = []int{7, 12, 13, 16, 19, 23, 24, 26, 28, 29, 32, 33, 46, 62, 63, 74, 76, 80, 89, 96, 98, 101, 112}

type sokReport struct {
	Title     string     `json:"doc_title"`
	Sentences []string   `json:"cti_report"`
	Labels    [][]string `json:"label"`
}

// TRAM2 reads TRAM's second data set. The sentences, their techniques and the
// test split come from a checkout of the SoK's repository, the annotators' marks
// and the phrases from one of TRAM's. A training report that repeats a test
// report is left out.
func TRAM2(tram, sok string) ([]Split, error) {
	data, err := inside(tram, "TRAM", "data/training/tram2_data")
	if err != nil {
		return nil, err
	}
	splitDir, err := inside(sok, "SoK_CTI_TTP", "datasets/MITRE TRAM2")
	if err != nil {
		return nil, err
	}
	var train, test []sokReport
	if err := cmp.Or(readJSON(filepath.Join(splitDir, "train_split.json"), &train), readJSON(filepath.Join(splitDir, "test_split.json"), &test)); err != nil {
		return nil, err
	}
	var reports [3][]sokReport
	reports[2] = test
	for i, r := range train {
		switch {
		case slices.ContainsFunc(test, r.repeats):
		case slices.Contains(tram2Dev, i):
			reports[1] = append(reports[1], r)
		default:
			reports[0] = append(reports[0], r)
		}
	}

	var phrases []struct {
		Text, Label string
		Title       string `json:"doc_title"`
	}
	if err := readJSON(filepath.Join(tram, "data", "tram2-data", "single_label.json"), &phrases); err != nil {
		return nil, err
	}
	splits := make([]Split, 6)
	for i, name := range []string{"train", "dev", "test"} {
		splits[i].Name, splits[3+i].Name = "tram2/"+name, "tram2-phrases/"+name
		titles := make(map[string]bool)
		for _, r := range reports[i] {
			rows, err := r.rows(filepath.Join(data, "mjson_files"))
			if err != nil {
				return nil, err
			}
			splits[i].Rows, titles[r.Title] = append(splits[i].Rows, rows...), true
		}
		for _, p := range phrases {
			if titles[p.Title] {
				splits[3+i].Rows = append(splits[3+i].Rows, Row{Doc: strings.TrimSpace(p.Title), Text: strings.TrimSpace(p.Text), Techniques: []string{p.Label}})
			}
		}
	}
	return splits, nil
}

// repeats reports whether most of r's sentences are also other's.
func (r sokReport) repeats(other sokReport) bool {
	shared := 0
	for _, sentence := range r.Sentences {
		if slices.Contains(other.Sentences, sentence) {
			shared++
		}
	}
	return 2*shared > len(r.Sentences)
}

func (r sokReport) rows(dir string) ([]Row, error) {
	if len(r.Labels) != len(r.Sentences) || !filepath.IsLocal(r.Title) {
		return nil, fmt.Errorf("report %q: a bad title, or not as many labels as sentences", r.Title)
	}
	report, marks, err := readMarks(filepath.Join(dir, r.Title+".mjson"))
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(r.Sentences))
	next := 0
	for i, text := range r.Sentences {
		text = strings.TrimSpace(text)
		rows[i] = Row{Doc: strings.TrimSpace(r.Title), Text: text, Techniques: append([]string{}, slices.Compact(slices.Sorted(slices.Values(r.Labels[i])))...)}
		sentence := squeezeBytes(text)
		start := report.find(sentence.text, next)
		if start < 0 {
			continue // its spans are unknown, which is not the same as none
		}
		next = start + len(sentence.text)
		rows[i].Spans = []Span{}
		for _, mark := range marks {
			if from, to := max(mark.Start, start), min(mark.End, next); from < to {
				mark.Start, mark.End = sentence.origin[from-start], sentence.origin[to-1-start]+1
				rows[i].Spans = append(rows[i].Spans, mark)
			}
		}
	}
	return rows, nil
}

// markType matches the annotation types that are techniques: "LSASS Memory (T1003.001)".
var markType = regexp.MustCompile(`\((T\d{4}(?:\.\d{3})?)\)$`)

// readMarks reads a file of the MITRE Annotation Toolkit. The marks' offsets
// point into the squeezed text.
func readMarks(path string) (squeezed, []Span, error) {
	var file struct {
		Signal string
		Sets   []struct {
			Type   string
			Annots [][]any
		} `json:"asets"`
	}
	if err := readJSON(path, &file); err != nil {
		return squeezed{}, nil, err
	}
	report, offsets := squeezeBytes(file.Signal), runeOffsets(file.Signal)
	var marks []Span
	for _, set := range file.Sets {
		mark := newSpan(0, 0, "Other")
		if m := markType.FindStringSubmatch(set.Type); m != nil {
			mark.Label, mark.Technique = "Technique", m[1]
		} else if set.Type != "[OTHER]" {
			continue
		}
		for _, annot := range set.Annots {
			var ends [2]int
			for i := range ends {
				offset := -1.0
				if i < len(annot) {
					offset, _ = annot[i].(float64)
				}
				if offset < 0 || offset >= float64(len(offsets)) {
					return squeezed{}, nil, fmt.Errorf("%s: a mark of %s lies outside the text", path, set.Type)
				}
				ends[i], _ = slices.BinarySearch(report.origin, offsets[int(offset)])
			}
			mark.Start, mark.End = ends[0], ends[1]
			marks = append(marks, mark)
		}
	}
	slices.SortFunc(marks, bySpan)
	return report, slices.CompactFunc(marks, func(a, b Span) bool { return bySpan(a, b) == 0 }), nil
}

func bySpan(a, b Span) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Technique, b.Technique))
}
