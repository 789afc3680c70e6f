package indicatorset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/article"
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
	// Paper measures [hbksl.ByKeywords].
	Paper bool
	// Model is that of [hbksl.Options].
	Model *hbksl.Model
}

func (o Options) extract(d *document.Document) []hbksl.Indicator {
	if o.Refang {
		d = refanged(d)
	}
	if o.Paper {
		return hbksl.ByKeywords(d, article.Topics(d, 10)).Indicators
	}
	return hbksl.Extract(d, hbksl.Options{Model: o.Model, NoKeySentences: o.NoKeySentences}).Indicators
}

// A Score compares kept values with their labels.
type Score struct {
	Right  int      `json:"right"`
	Wrong  []string `json:"wrong,omitempty"`  // kept, and no indicators
	Missed []string `json:"missed,omitempty"` // indicators, and not kept
	// Safe and WronglySafe count those of Right and of Wrong that are safe to block.
	Safe        int `json:"safe"`
	WronglySafe int `json:"wrongly_safe"`
	// Kinds counts the indicators that were given a kind and have a label for it.
	Kinds      int `json:"kinds,omitempty"`
	WrongKinds int `json:"wrong_kinds,omitempty"`
}

// Add adds the counts of another score.
func (s *Score) Add(other Score) {
	s.Right, s.Wrong, s.Missed = s.Right+other.Right, append(s.Wrong, other.Wrong...), append(s.Missed, other.Missed...)
	s.Safe, s.WronglySafe = s.Safe+other.Safe, s.WronglySafe+other.WronglySafe
	s.Kinds, s.WrongKinds = s.Kinds+other.Kinds, s.WrongKinds+other.WrongKinds
}

func (s *Score) count(value string, wanted, kept, safe bool) {
	switch {
	case kept && wanted:
		if s.Right++; safe {
			s.Safe++
		}
	case kept:
		if s.Wrong = append(s.Wrong, value); safe {
			s.WronglySafe++
		}
	case wanted:
		s.Missed = append(s.Missed, value)
	}
}

func share(part, whole int) float64 { return float64(part) / float64(max(1, whole)) }

// SafeFigures returns the precision and recall of what is safe to block.
func (s Score) SafeFigures() (precision, recall float64) {
	return share(s.Safe, s.Safe+s.WronglySafe), share(s.Safe, s.Right+len(s.Missed))
}

// Figures returns precision, recall and F1. Each is 0 where it counts nothing.
func (s Score) Figures() (precision, recall, f1 float64) {
	kept, wanted := s.Right+len(s.Wrong), s.Right+len(s.Missed)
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
	safe := make(map[string]bool)
	for _, in := range opts.extract(d) {
		if in.Type.Network() || in.Type.Hash() || in.Type == ioc.CVE {
			safe[bare(in.Value)] = safe[bare(in.Value)] || in.SafeToBlock()
		}
	}
	return compare(safe, labels, opts.Partial), nil
}

// compare scores the values that are kept, each with whether it is safe to block.
func compare(safe map[string]bool, labels []labelled, partial bool) (s Score) {
	kept, unlabelled := slices.Sorted(maps.Keys(safe)), make(map[string]bool)
	for _, value := range kept {
		unlabelled[value] = true
	}
	for _, l := range labels {
		host, _, hasPath := strings.Cut(l.value, "/")
		delete(unlabelled, host)
		found, blocked := false, false
		for i, _ := slices.BinarySearch(kept, l.value); i < len(kept) && (kept[i] == l.value || hasPath && strings.HasPrefix(kept[i], l.value)); i++ {
			found, blocked = true, blocked || safe[kept[i]]
			delete(unlabelled, kept[i])
		}
		if l.label != either {
			s.count(l.value, l.label == yes, found, blocked)
		}
	}
	for _, value := range kept {
		if unlabelled[value] && !partial {
			s.count(value, false, true, safe[value])
		}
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
