package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/segment"
)

// A Row is a sentence with its labels: one line of the JSON Lines that
// "ctimill train" reads and "ctimill tag" prints. A nil list was not
// annotated; an empty one was, and holds nothing.
type Row struct {
	Doc        string     `json:"doc"` // rows with the same Doc are one report
	Text       string     `json:"text"`
	Kind       Kind       `json:"kind,omitempty"`
	Stance     Stance     `json:"stance,omitempty"` // empty if not annotated
	Spans      []Span     `json:"spans,omitzero"`
	Relations  []Relation `json:"relations,omitzero"`
	Techniques []string   `json:"techniques,omitzero"` // ATT&CK ids
	TLP        string     `json:"tlp,omitempty"`       // the marking of the report, which plays no part in training
}

// A Stance is what a sentence does. [Stances] explains each.
type Stance string

// The stances.
const (
	Deed       Stance = "deed"
	Advice     Stance = "advice"
	Denial     Stance = "denial"
	Background Stance = "background"
	NotProse   Stance = "not-prose"
)

// stances are in the order of the models' outputs.
var stances = []Stance{Deed, Advice, Denial, Background, NotProse}

// A Range is the bytes from Start up to End of a sentence.
type Range = segment.Span

// A Span is a labelled part of a sentence.
type Span struct {
	Start int   `json:"start"` // in bytes
	End   int   `json:"end"`
	Label Label `json:"label"`
	// Role says whether a name or a target is involved in what the report
	// describes. A sector or a country without one is not taken for a target.
	Role Role `json:"role,omitempty"`
	// Value is a sector's term in STIX, or a country's code. Training ignores it.
	Value string `json:"value,omitempty"`
	// Techniques are those that an Action shows.
	Techniques []string `json:"techniques,omitempty"`
}

func (s Span) place() Range { return Range{Start: s.Start, End: s.End} }

// A Role is the part that a name or a target has in a report.
type Role string

// The roles.
const (
	Involved  Role = "involved"
	Mentioned Role = "mentioned"
)

// A Label is the part that a span plays: one of those below, or a [MentionLabel].
// Training and evaluation pass over spans with other labels.
type Label string

// The labels of "Emotet writes a copy to the Startup folder", which are
// MalwareTextDB's, and those of the verbs that tell of no deed.
const (
	LabelAction   Label = "Action"   // "writes"
	LabelEntity   Label = "Entity"   // "Emotet", "copy", "Startup folder"
	LabelModifier Label = "Modifier" // "to"
	LabelDenied   Label = "Denied"   // "does not write"
	LabelAdvised  Label = "Advised"  // "you should write"
)

// These are in the order of the heads' outputs.
var (
	clauseLabels    = []Label{LabelAction, LabelEntity, LabelModifier}
	verbLabels      = []Label{LabelAction, LabelDenied, LabelAdvised}
	nameLabels      = []Label{Label(Group), Label(Campaign), Label(Malware), Label(Tool)}
	referenceLabels = []Label{Label(AttackerReference), Label(SoftwareReference)}
	targetLabels    = []Label{Label(Sector), Label(Country)}

	mentionLabels = slices.Concat(nameLabels, referenceLabels, targetLabels, []Label{Label(CVE)})
	allLabels     = slices.Concat(clauseLabels, verbLabels, mentionLabels)
)

// spelling returns the known word that s spells in any letter case, or else s.
func spelling[S ~string](s S, known []S) S {
	for _, k := range known {
		if strings.EqualFold(string(s), string(k)) {
			return k
		}
	}
	return s
}

// A Relation links two spans, given by their indexes.
type Relation struct {
	Type RelationType `json:"type"`
	From int          `json:"from"`
	To   int          `json:"to"`
}

// A RelationType says how two spans are linked: one of those below, or between
// mentions a [LinkType].
type RelationType string

// The relations within a clause.
const (
	SubjAction RelationType = "SubjAction" // from the Entity that acts to its verb
	ActionObj  RelationType = "ActionObj"  // from a verb to the Entity acted on
	ActionMod  RelationType = "ActionMod"  // from a verb to a Modifier
	ModObj     RelationType = "ModObj"     // from a Modifier to its Entity
)

var (
	kinds         = []Kind{Prose, Item, Heading, Cell, Code}
	roles         = []Role{Involved, Mentioned}
	relationTypes = typeNames(slices.Concat(clauseRelations, linkRelations))
)

// check returns what is wrong with the row's labels.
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
		case s.Role != "" && !slices.Contains(roles, s.Role):
			return noneOf("role", s.Role, roles)
		}
	}
	for _, rel := range r.Relations {
		if min(rel.From, rel.To) < 0 || max(rel.From, rel.To) >= len(r.Spans) {
			return fmt.Errorf("a relation links spans %d and %d, and the row has %d", rel.From, rel.To, len(r.Spans))
		}
		if !slices.Contains(relationTypes, rel.Type) {
			return noneOf("relation type", rel.Type, relationTypes)
		}
	}
	switch {
	case r.Stance != "" && !slices.Contains(stances, r.Stance):
		return noneOf("stance", r.Stance, stances)
	case !slices.Contains(kinds, r.Kind):
		return noneOf("kind", r.Kind, kinds[1:])
	}
	return nil
}

func noneOf[S ~string](what string, value S, known []S) error {
	return fmt.Errorf("the %s %q is none of %s", what, value, strings.Join(asStrings(known), ", "))
}

func asStrings[S ~string](all []S) []string {
	converted := make([]string, len(all))
	for i, s := range all {
		converted[i] = string(s)
	}
	return converted
}

// has reports whether a span has one of the labels.
func (r Row) has(labels ...Label) bool {
	return slices.ContainsFunc(r.Spans, func(s Span) bool { return slices.Contains(labels, s.Label) })
}

// Row returns what was found in a sentence as the labels of a row, to correct
// and to train on. It has the mentions and links that are more probable than not.
func (s Sentence) Row(doc string, in Input) Row {
	row := Row{Doc: doc, Text: in.Text, Kind: in.Kind, Stance: s.Stance.Likeliest(), Techniques: s.Techniques}
	row.Spans, row.Relations = append([]Span{}, s.Spans...), append([]Relation{}, s.Relations...)
	index := make(map[int]int)
	for i, m := range s.Mentions {
		if m.Probability <= 0.5 {
			continue
		}
		span := Span{Start: m.Start, End: m.End, Label: Label(m.Label)}
		if m.Involved >= 0.5 {
			span.Role = Involved
		} else if m.Involved > 0 {
			span.Role = Mentioned
		}
		index[i], row.Spans = len(row.Spans), append(row.Spans, span)
	}
	for _, l := range s.Links {
		from, hasFrom := index[l.From]
		if to, hasTo := index[l.To]; hasFrom && hasTo && l.Probability > 0.5 {
			row.Relations = append(row.Relations, Relation{RelationType(l.Type), from, to})
		}
	}
	return row
}
