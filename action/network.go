package action

import (
	"regexp"
	"slices"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
)

// A network is the encoder with its heads. A head that it lacks is nil.
type network struct {
	*task.Model
	linker    Linker
	compounds bool

	techniques *task.Classifier // of the sentence and of each action; its last label is anyAction
	stance     *task.Classifier
	clauses    *task.Tagger
	syntax     *task.Relater
	verbs      *task.Classifier // the stance of each clause

	names, references, targets *task.Tagger
	roles                      *task.Classifier
	links                      *task.Relater
}

// The names of the heads that version 1 of the format had too.
const (
	techniquesHead = "techniques"
	clausesHead    = "clauses"
	syntaxHead     = "syntax"
)

const anyAction = "any action"

var clauseRelations = []task.RelationType{
	{Name: string(SubjAction), From: labelsOf(LabelEntity), To: labelsOf(LabelAction), Neighbours: 1, OneSource: true},
	{Name: string(ActionObj), From: labelsOf(LabelAction), To: labelsOf(LabelEntity), Neighbours: 1},
	{Name: string(ActionMod), From: labelsOf(LabelAction), To: labelsOf(LabelModifier), Neighbours: 2},
	{Name: string(ModObj), From: labelsOf(LabelModifier), To: labelsOf(LabelEntity), Neighbours: 1},
}

var (
	software = labelsOf(Malware, Tool, SoftwareReference)
	agents   = asStrings(slices.Concat(nameLabels, referenceLabels))

	linkRelations = []task.RelationType{
		{Name: string(Uses), From: agents, To: software},
		{Name: string(Targets), From: agents, To: asStrings(targetLabels)},
		{Name: string(Exploits), From: agents, To: labelsOf(CVE)},
		{Name: string(AttributedTo), From: labelsOf(Campaign, Group, AttackerReference), To: labelsOf(Group)},
		{Name: string(Drops), From: software, To: software},
		{Name: string(Downloads), From: software, To: software},
		{Name: string(VariantOf), From: software, To: labelsOf(Malware, Tool)},
		{Name: string(Alias), From: asStrings(nameLabels), To: asStrings(nameLabels)},
	}
)

func labelsOf[S ~string](labels ...S) []string { return asStrings(labels) }

func typeNames(types []task.RelationType) []RelationType {
	names := make([]RelationType, len(types))
	for i, t := range types {
		names[i] = RelationType(t.Name)
	}
	return names
}

func newNetwork(encoder *bert.Model, g *kg.Graph, linker Linker, mf *manifest) *network {
	n := &network{Model: task.New(encoder), linker: linker, compounds: mf.Compounds}
	n.Window = 128 // hardly any real sentence is longer
	if trees := mf.Settings.Knowledge; trees != nil {
		n.Graph, n.Tree = g, *trees
	}
	return n
}

// addHeads adds those of a model's layers, without their weights.
func (n *network) addHeads(mf *manifest) {
	n.LetterCase = mf.LetterCase
	classifier := func(name string, labels []string, ofSpans bool) *task.Classifier {
		c := &task.Classifier{Name: name, Labels: labels, OfSpans: ofSpans, PerToken: true}
		n.Heads = append(n.Heads, c)
		return c
	}
	tagger := func(name string, labels []Label) *task.Tagger {
		t := &task.Tagger{Name: name, Labels: asStrings(labels), CRF: true}
		n.Heads = append(n.Heads, t)
		return t
	}
	relater := func(name string, types []task.RelationType, divider Label) *task.Relater {
		r := &task.Relater{Name: name, Types: types, Divider: string(divider)}
		n.Heads = append(n.Heads, r)
		return r
	}
	n.techniques = classifier(techniquesHead, append(slices.Clip(mf.Classes), anyAction), true)
	n.techniques.MultiLabel = true
	has := func(layer layers) bool { return mf.Layers&layer != 0 }
	if has(stanceLayer) {
		n.stance = classifier("stance", asStrings(stances), false)
	}
	if has(clauseLayer) {
		n.clauses, n.syntax = tagger(clausesHead, clauseLabels), relater(syntaxHead, clauseRelations, LabelAction)
	}
	if has(verbLayer) {
		n.verbs = classifier("verbs", asStrings(verbLabels), true)
	}
	if has(nameLayer) {
		n.names = tagger("names", nameLabels)
	}
	if has(referenceLayer) {
		n.references = tagger("references", referenceLabels)
	}
	if has(targetLayer) {
		n.targets = tagger("targets", targetLabels)
	}
	if has(roleLayer) {
		n.roles = classifier("roles", asStrings(roles), true)
	}
	if has(linkLayer) {
		n.links = relater("links", linkRelations, "")
	}
}

var compound = regexp.MustCompile(`[\pL\pN]+(?:[-._][\pL\pN]+)+`)

// input returns a generalised sentence as the encoder takes it. Each general
// name is one word.
func (n *network) input(text general.Text) task.Input {
	in := task.Input{Text: text.String}
	if in.Words, _ = text.Names(); n.compounds {
		for _, at := range compound.FindAllStringIndex(text.String, -1) {
			in.Words = append(in.Words, Range{Start: at[0], End: at[1]})
		}
		slices.SortStableFunc(in.Words, func(a, b Range) int { return a.Start - b.Start })
	}
	if n.linker != nil {
		in.Mentions = append([]kg.Mention{}, n.linker(text.String)...)
	}
	return in
}

func placeOf(s task.Span) Range { return Range{Start: s.Start, End: s.End} }

// original returns the bytes of a sentence that some of its generalised text
// stands for.
func original(text general.Text, r Range) Range {
	r.Start, r.End = text.Original(r.Start, r.End)
	return r
}
