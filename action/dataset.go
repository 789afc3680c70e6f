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
// It teaches only what it annotates: techniques and stance where its rows have
// them, and a kind of span or relation if any of its rows has one.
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
	ids := slices.Clip(r.Techniques)
	for _, s := range r.Spans {
		ids = append(ids, s.Techniques...)
	}
	for _, id := range ids {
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
	has := d.layers()
	if has&clauseLayer != 0 {
		metrics = append(metrics, ActionF1, SpanF1)
		if slices.ContainsFunc(d.Rows, func(r Row) bool { return len(r.Relations) > 0 }) {
			metrics = append(metrics, PairF1)
		}
	}
	if has&nameLayer != 0 {
		metrics = append(metrics, NameF1)
	}
	if has&stanceLayer != 0 {
		metrics = append(metrics, StanceAccuracy)
	}
	return metrics
}

// layers are the kinds of label, other than a sentence's techniques, that some
// rows have.
type layers uint

const (
	clauseLayer layers = 1 << iota // verbs with their subjects and objects
	verbLayer                      // denied and advised verbs
	queryLayer                     // each action's own techniques
	stanceLayer
	nameLayer
	referenceLayer
	targetLayer
	roleLayer
	linkLayer
)

func (d Dataset) layers() (has layers) {
	mark := func(layer layers, present bool) {
		if present {
			has |= layer
		}
	}
	for _, row := range d.Rows {
		mark(stanceLayer, row.Stance != "")
		for _, s := range row.Spans {
			mark(clauseLayer, s.Label == LabelAction)
			mark(verbLayer, s.Label == LabelDenied || s.Label == LabelAdvised)
			mark(queryLayer, s.Label == LabelAction && len(s.Techniques) > 0)
			mark(nameLayer, slices.Contains(nameLabels, s.Label))
			mark(referenceLayer, slices.Contains(referenceLabels, s.Label))
			mark(targetLayer, slices.Contains(targetLabels, s.Label) && s.Role != "")
			mark(roleLayer, s.Role != "")
		}
		for _, r := range row.Relations {
			mark(linkLayer, slices.Contains(relationTypes[len(clauseRelations):], r.Type))
		}
	}
	return has
}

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
