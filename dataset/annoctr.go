package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

type annoSentence struct {
	Text     string
	Tokens   []string
	Named    []string `json:"ne_tags"`
	Code     []string `json:"nc_tags"`
	Time     []string `json:"te_tags"`
	Explicit []string `json:"ce_tags"`
	Implicit []string `json:"ci_tags"`
}

type annoLink struct {
	Mention string
	Left    string `json:"_context_left"`
	Right   string `json:"_context_right"`
	Link    string `json:"label_link"`
	Class   string `json:"entity_class"`
	Type    string `json:"entity_type"`
}

// AnnoCTR reads the reports of AnnoCTR that have its cybersecurity layer, in
// the official splits.
func AnnoCTR(checkout string) ([]Split, error) {
	root, err := inside(checkout, "AnnoCTR", "AnnoCTR")
	if err != nil {
		return nil, err
	}
	var splits []Split
	for _, name := range []string{"train", "dev", "test"} {
		docs, err := stems(filepath.Join(root, "text", name), ".txt")
		if err != nil {
			return nil, err
		}
		split := Split{Name: "annoctr/" + name}
		for _, doc := range docs {
			path := filepath.Join(root, "all", "ner_json", doc+".json")
			sentences, err := readJSONLines[annoSentence](path)
			if err != nil {
				return nil, err
			}
			links, err := readJSONLines[annoLink](filepath.Join(root, "all", "linking_mitre_only", doc+".json"))
			if err != nil {
				return nil, err
			}
			for i := range links {
				l := &links[i]
				l.Left, l.Mention, l.Right = squeeze(l.Left), squeeze(l.Mention), squeeze(l.Right)
			}
			for i, s := range sentences {
				row, err := s.row(doc, links)
				if err != nil {
					return nil, fmt.Errorf("%s: row %d: %w", path, i+1, err)
				}
				split.Rows = append(split.Rows, row)
			}
		}
		splits = append(splits, split)
	}
	return splits, nil
}

func (s annoSentence) row(doc string, links []annoLink) (Row, error) {
	row := Row{Doc: doc, Text: s.Text, Spans: []Span{}, Techniques: []string{}}
	starts, ends := make([]int, len(s.Tokens)), make([]int, len(s.Tokens))
	next := 0
	for i, token := range s.Tokens {
		token = strings.TrimSpace(token)
		starts[i] = next
		if at := strings.Index(s.Text[next:], token); at >= 0 {
			starts[i], next = next+at, next+at+len(token)
		}
		ends[i] = next
	}
	layers := [][]string{s.Named, s.Code, s.Time, s.Explicit, s.Implicit}
	for layer, tags := range layers {
		if len(tags) != len(s.Tokens) {
			return row, fmt.Errorf("%d tags for %d tokens", len(tags), len(s.Tokens))
		}
		for _, r := range runs(tags) {
			covered := s.Text[starts[r.first]:ends[r.last]]
			start := ends[r.last] - len(strings.TrimLeftFunc(covered, unicode.IsSpace)) // some tokens are white space
			span := newSpan(start, start+len(strings.TrimSpace(covered)), r.label)
			if span.Start == span.End {
				continue
			}
			span.Implicit = layer == len(layers)-1
			switch id := linkOf(s.Text, span, links); {
			case strings.HasPrefix(id, "T") && !strings.HasPrefix(id, "TA"):
				span.Technique, row.Techniques = id, append(row.Techniques, id)
			default:
				span.ATTACKID = id
			}
			row.Spans = append(row.Spans, span)
		}
	}
	slices.SortStableFunc(row.Spans, bySpan)
	slices.Sort(row.Techniques)
	row.Techniques = slices.Compact(row.Techniques)
	return row, nil
}

// linkOf returns the ATT&CK id of a span, or "". A link has no offsets, only
// its mention and the rest of its sentence. Where the two layers cut a word
// differently, the same mention elsewhere in the report will do.
func linkOf(text string, span Span, links []annoLink) string {
	left, mention, right := squeeze(text[:span.Start]), squeeze(text[span.Start:span.End]), squeeze(text[span.End:])
	whole := left + mention + right
	best, bestFit := "", 0
	for _, l := range links {
		if l.Type != string(span.Label) || (l.Class == "CI") != span.Implicit {
			continue
		}
		fit := 0
		switch {
		case l.Left == left && l.Mention == mention && l.Right == right:
			fit = 3
		case l.Left+l.Mention+l.Right == whole && len(l.Left) < len(left)+len(mention) && len(left) < len(l.Left)+len(l.Mention):
			fit = 2
		case l.Mention == mention && (l.Left == left || l.Right == right):
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = l.Link, fit
		}
	}
	path, ok := strings.CutPrefix(best, "https://attack.mitre.org/")
	if !ok {
		return ""
	}
	_, id, _ := strings.Cut(strings.TrimSuffix(path, "/"), "/")
	return strings.ReplaceAll(id, "/", ".")
}
