package ctimill

import (
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
)

var inputKinds = map[document.Tag]action.Kind{
	document.Heading: action.Heading, document.Cell: action.Cell, document.Pre: action.Code, document.Item: action.Item,
}

// inputsOf returns the statements of a document as a tagger takes them.
func inputsOf(d *document.Document, said statements) []action.Input {
	inputs, links := make([]action.Input, len(said)), d.Links
	for i, s := range said {
		inputs[i].Text = d.Text[s.Start:s.End]
		for ; len(links) > 0 && links[0].Start < s.End; links = links[1:] {
			if links[0].End > s.Start {
				inputs[i].URLs = append(inputs[i].URLs, links[0].Target)
			}
		}
	}
	i := 0
	for n := range d.Root.All() {
		for own := n.Own(); own.End > own.Start && i < len(said) && said[i].Start < own.End; i++ {
			inputs[i].Kind = inputKinds[n.Tag]
		}
	}
	return inputs
}

// actionsOf places a tagger's actions in the document.
func actionsOf(d *document.Document, said statements, tagged *action.Result) []Action {
	actions := []Action{}
	for i, sentence := range tagged.Sentences {
		quote := func(r action.Range) document.Passage {
			if r.End == r.Start {
				return document.Passage{}
			}
			return d.Passage(document.Span{Start: said[i].Start + r.Start, End: said[i].Start + r.End})
		}
		for _, found := range sentence.Actions {
			actions = append(actions, Action{
				Subject: quote(found.Subject), Verb: quote(found.Verb), Object: quote(found.Object), Negated: found.Negated,
				Sentence: said[i], Techniques: found.Techniques, Patterns: found.Patterns,
			})
		}
	}
	return actions
}

// techniquesOf gives a tagger's techniques their evidence and their defences.
func techniquesOf(g *kg.Graph, d *document.Document, said statements, tagged *action.Result) []Technique {
	techniques := []Technique{}
	for _, found := range tagged.Techniques {
		t, ok := LookupTechnique(g, found.ID)
		if !ok {
			continue
		}
		t.Stated, t.Score = found.Stated, found.Score
		for _, i := range found.Evidence {
			t.Evidence = append(t.Evidence, d.Passage(said[i]))
		}
		techniques = append(techniques, t)
	}
	return techniques
}
