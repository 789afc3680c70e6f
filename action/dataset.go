package action

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/kg"
)

// A Dataset is labelled text to train on or to measure with.
//
// It teaches only what it annotates: techniques if its rows have such lists,
// and spans if any of them is an Action.
type Dataset struct {
	Name string
	Rows []Row
	// Closed says that the annotators chose from a fixed list of techniques,
	// taken to be those that occur in Rows. No row then denies any other.
	Closed bool
	// Procedures are ATT&CK's examples. With them, the graph's descriptions
	// of techniques are trained on too.
	Procedures []kg.Procedure
}

var bundleStart = regexp.MustCompile(`"type"\s*:\s*"bundle"|"objects"\s*:\s*\[`)

// ReadDataset reads a file of JSON Lines, a CoNLL file or an ATT&CK bundle,
// gzipped or not, and tells them apart by content. It stops at the first bad
// row, with its file and line; a technique that g lacks makes a row bad.
func ReadDataset(path string, g *kg.Graph) (Dataset, error) {
	f, err := os.Open(path)
	if err != nil {
		return Dataset{}, err
	}
	defer f.Close()
	text, err := plaintext.NewReader(f)
	if err != nil {
		return Dataset{}, fmt.Errorf("%s: %w", path, err)
	}
	d := Dataset{Name: path}
	head, _ := text.Peek(1024)
	switch head = bytes.TrimSpace(head); {
	case !bytes.HasPrefix(head, []byte("{")):
		d.Rows, err = readCoNLL(text, path)
	case bundleStart.Match(head):
		var sources []kg.Source
		sources, err = kg.Read(path, text)
		for _, s := range sources {
			d.Procedures = append(d.Procedures, s.Procedures...)
		}
	default:
		d.Rows, err = readJSONLines(text, path, func(r Row) error { return checkTechniques(r, g) })
	}
	if err == nil && len(d.Rows)+len(d.Procedures) == 0 {
		err = fmt.Errorf("%s: the file has no rows", path)
	}
	return d, err
}

func checkTechniques(r Row, g *kg.Graph) error {
	for _, id := range r.Techniques {
		if e := g.Entity(id); e == nil || e.Type != kg.Technique {
			return fmt.Errorf("%.40q is not the id of a technique in the knowledge graph", id)
		}
	}
	return nil
}

// Techniques returns the ids that occur in the rows, sorted.
func (d Dataset) Techniques() []string {
	ids := []string{}
	for _, row := range d.Rows {
		ids = append(ids, row.Techniques...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Metrics returns those that the rows' labels allow.
func (d Dataset) Metrics() []Metric {
	var metrics []Metric
	if slices.ContainsFunc(d.Rows, func(r Row) bool { return r.Techniques != nil }) {
		metrics = append(metrics, ReportF1, SentenceF1)
	}
	if d.hasActions() {
		metrics = append(metrics, ActionF1, SpanF1)
		if slices.ContainsFunc(d.Rows, func(r Row) bool { return len(r.Relations) > 0 }) {
			metrics = append(metrics, PairF1)
		}
	}
	return metrics
}

func (d Dataset) hasActions() bool { return slices.ContainsFunc(d.Rows, Row.hasAction) }

// list returns the techniques that a closed set annotates, and nil for an open one.
func (d Dataset) list() []string {
	if !d.Closed {
		return nil
	}
	return d.Techniques()
}

// summary describes the set without the folders above its own.
func (d Dataset) summary() string {
	parts := strings.FieldsFunc(d.Name, func(r rune) bool { return r == '/' || r == '\\' })
	return fmt.Sprintf("%s (%d rows)", strings.Join(parts[max(0, len(parts)-2):], "/"), len(d.Rows)+len(d.Procedures))
}
