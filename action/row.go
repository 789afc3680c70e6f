package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Row is a sentence with its labels: one line of the JSON Lines that
// "ctimill train" reads and "ctimill tag" prints. A nil list was not
// annotated; an empty one was, and holds nothing.
type Row struct {
	Doc        string     `json:"doc"` // rows with the same Doc are one report
	Text       string     `json:"text"`
	Spans      []Span     `json:"spans,omitzero"`
	Relations  []Relation `json:"relations,omitzero"`
	Techniques []string   `json:"techniques,omitzero"` // ATT&CK ids
}

// A Range is the bytes from Start up to End of a sentence.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// A Span is a labelled part of a sentence.
type Span struct {
	Start int   `json:"start"` // in bytes
	End   int   `json:"end"`
	Label Label `json:"label"`
}

// A Label is the part that a span plays, in MalwareTextDB's scheme. Training
// and evaluation pass over spans with other labels than the three below.
type Label string

// The labels of "Emotet writes a copy to the Startup folder".
const (
	LabelAction   Label = "Action"   // "writes"
	LabelEntity   Label = "Entity"   // "Emotet", "copy", "Startup folder"
	LabelModifier Label = "Modifier" // "to"
)

// labels are in the order of the tagger's outputs.
var labels = []Label{LabelAction, LabelEntity, LabelModifier}

// normal returns the label that l spells in any letter case, or else l.
func (l Label) normal() Label {
	for _, known := range labels {
		if strings.EqualFold(string(l), string(known)) {
			return known
		}
	}
	return l
}

// A Relation links two spans, given by their indexes.
type Relation struct {
	Type RelationType `json:"type"`
	From int          `json:"from"`
	To   int          `json:"to"`
}

// A RelationType says how two spans are linked.
type RelationType string

// The types of relation.
const (
	SubjAction RelationType = "SubjAction" // from the Entity that acts to its Action
	ActionObj  RelationType = "ActionObj"  // from an Action to the Entity acted on
	ActionMod  RelationType = "ActionMod"  // from an Action to a Modifier
	ModObj     RelationType = "ModObj"     // from a Modifier to its Entity
)

type relationKind struct {
	name     RelationType
	from, to Label
}

// relationKinds are in the order of the relation head's outputs.
var relationKinds = []relationKind{
	{SubjAction, LabelEntity, LabelAction},
	{ActionObj, LabelAction, LabelEntity},
	{ActionMod, LabelAction, LabelModifier},
	{ModObj, LabelModifier, LabelEntity},
}

// check returns what is wrong with the row's spans and relations.
func (r Row) check() error {
	boundary := func(i int) bool { return i == len(r.Text) || utf8.RuneStart(r.Text[i]) }
	for _, s := range r.Spans {
		switch {
		case s.Start < 0 || s.Start >= s.End || s.End > len(r.Text):
			return fmt.Errorf("the span from %d to %d is empty or outside the text's %d bytes", s.Start, s.End, len(r.Text))
		case !boundary(s.Start) || !boundary(s.End):
			return fmt.Errorf("the span from %d to %d cuts a character: offsets count UTF-8 bytes", s.Start, s.End)
		case s.Label == "":
			return errors.New(`a span has no "label"`)
		}
	}
	for _, rel := range r.Relations {
		if min(rel.From, rel.To) < 0 || max(rel.From, rel.To) >= len(r.Spans) {
			return fmt.Errorf("a relation links spans %d and %d, and the row has %d", rel.From, rel.To, len(r.Spans))
		}
		if !slices.ContainsFunc(relationKinds, func(k relationKind) bool { return k.name == rel.Type }) {
			return fmt.Errorf("the relation type %q is not SubjAction, ActionObj, ActionMod or ModObj", rel.Type)
		}
	}
	return nil
}

func (r Row) hasAction() bool {
	return slices.ContainsFunc(r.Spans, func(s Span) bool { return s.Label == LabelAction })
}
