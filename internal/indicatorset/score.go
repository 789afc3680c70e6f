package indicatorset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// Options are the conditions of a measurement. The zero value is the product's.
type Options struct {
	// Partial says that the labels leave values out, which then are not counted.
	Partial bool
	// Refang undoes the author's defanging first, so that context must decide.
	Refang bool
	// NoKeySentences is that of [hbksl.Options].
	NoKeySentences bool
}

// A Score compares kept addresses, hashes and CVEs with their labels.
type Score struct {
	Right  int      `json:"right"`
	Wrong  []string `json:"wrong"`  // kept, and no indicators
	Missed []string `json:"missed"` // indicators, and not kept
}

func (s *Score) add(other Score) {
	s.Right, s.Wrong, s.Missed = s.Right+other.Right, append(s.Wrong, other.Wrong...), append(s.Missed, other.Missed...)
}

// Figures returns precision, recall and F1. Each is 0 where it counts nothing.
func (s Score) Figures() (precision, recall, f1 float64) {
	kept, wanted := s.Right+len(s.Wrong), s.Right+len(s.Missed)
	share := func(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }
	return share(s.Right, kept), share(s.Right, wanted), share(2*s.Right, kept+wanted)
}

// score extracts the indicators of a report and compares them with its labels.
// A labelled URL also stands for any longer one, since many are cut at the end of
// a line. Its host is not counted unless that has a label too.
func (l *labelFile) score(d *document.Document, opts Options) (Score, error) {
	labels, err := l.read()
	if err != nil {
		return Score{}, err
	}
	if opts.Refang {
		d = refanged(d)
	}
	var kept []string
	for _, in := range hbksl.Extract(d, hbksl.Options{NoKeySentences: opts.NoKeySentences}).Indicators {
		if in.Type != ioc.FilePath && in.Type != ioc.RegistryKey {
			kept = append(kept, bare(in.Value))
		}
	}
	return compare(kept, labels, opts.Partial), nil
}

func compare(kept []string, labels []labelled, partial bool) Score {
	slices.Sort(kept)
	s, unlabelled := Score{Wrong: []string{}, Missed: []string{}}, make(map[string]bool)
	for _, value := range kept {
		unlabelled[value] = true
	}
	for _, l := range labels {
		host, _, hasPath := strings.Cut(l.value, "/")
		delete(unlabelled, host)
		found := false
		for i, _ := slices.BinarySearch(kept, l.value); i < len(kept) && (kept[i] == l.value || hasPath && strings.HasPrefix(kept[i], l.value)); i++ {
			found = true
			delete(unlabelled, kept[i])
		}
		switch {
		case found && l.label == yes:
			s.Right++
		case found && l.label == no:
			s.Wrong = append(s.Wrong, l.value)
		case l.label == yes:
			s.Missed = append(s.Missed, l.value)
		}
	}
	if !partial {
		s.Wrong = append(s.Wrong, slices.Sorted(maps.Keys(unlabelled))...)
	}
	return s
}

// refanged returns d with each defanged value written live, and padded to its
// old length so that the tree still fits.
func refanged(d *document.Document) *document.Document {
	text := []byte(d.Text)
	for _, c := range ioc.Scan(d.Text) {
		if c.Defanged {
			copy(text[c.Start:c.End], fmt.Sprintf("%*s", c.End-c.Start, ioc.Refang(d.Text[c.Start:c.End])))
		}
	}
	plain := *d
	plain.Text = string(text)
	return &plain
}
