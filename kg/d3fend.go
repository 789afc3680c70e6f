package kg

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/turtle"
)

const (
	d3f  = "http://d3fend.mitre.org/ontologies/d3fend.owl#"
	owl  = "http://www.w3.org/2002/07/owl#"
	rdfs = "http://www.w3.org/2000/01/rdf-schema#"
	skos = "http://www.w3.org/2004/02/skos/core#"
)

// attackTechniqueID tells ATT&CK's techniques from ATLAS's and SPARTA's.
var attackTechniqueID = regexp.MustCompile(`^T\d{4}(\.\d{3})?$`)

// An ontology holds the objects of each subject and predicate.
type ontology map[[2]string][]string

func (o ontology) all(subject, predicate string) []string { return o[[2]string{subject, predicate}] }

func (o ontology) one(subject, predicate string) string {
	if objects := o.all(subject, predicate); len(objects) > 0 {
		return strings.TrimSpace(objects[0])
	}
	return ""
}

// readD3FEND takes the artifacts, the countermeasures and ATT&CK's techniques,
// with their hierarchies and their edges to artifacts.
func readD3FEND(text string) (Source, error) {
	s := Source{Name: "d3fend"}
	o := make(ontology)
	children := make(map[string][]string)
	var techniques []string
	err := turtle.Parse(text, func(t turtle.Triple) {
		key := [2]string{t.Subject, t.Predicate}
		o[key] = append(o[key], t.Object)
		switch t.Predicate {
		case rdfs + "subClassOf":
			children[t.Object] = append(children[t.Object], t.Subject)
		case owl + "versionInfo":
			s.Release = t.Object
		case d3f + "attack-id":
			if attackTechniqueID.MatchString(t.Object) {
				techniques = append(techniques, t.Subject)
			}
		}
	})
	if err != nil {
		return s, err
	}

	entities := make(map[string]Entity) // by IRI
	add := func(typ Type, idProperty string, classes []string) {
		for _, class := range classes {
			e := Entity{ID: o.one(class, idProperty), Type: typ, Name: o.one(class, rdfs+"label")}
			if e.ID == "" {
				e.ID = "d3f:" + strings.TrimPrefix(class, d3f)
			}
			if e.Name == "" {
				e.Name = strings.TrimPrefix(class, d3f)
			}
			if typ != Technique { // whose text is ATT&CK's
				e.Aliases = otherNames(e.Name, slices.Concat(o.all(class, skos+"altLabel"), o.all(class, d3f+"synonym"))...)
				e.Description = plain(o.one(class, d3f+"definition"))
			}
			entities[class] = e
		}
	}
	below := func(class string) []string {
		return reach(d3f+class, func(c string) []string { return children[c] })[1:]
	}
	countermeasures := below("DefensiveTechnique")
	if len(countermeasures) == 0 {
		return s, errors.New("not D3FEND: this Turtle file has no defensive techniques")
	}
	add(Artifact, "", below("DigitalArtifact"))
	add(Countermeasure, d3f+"d3fend-id", countermeasures)
	add(Technique, d3f+"attack-id", techniques)
	for _, class := range countermeasures {
		add(Concept, "", slices.DeleteFunc(o.tactics(class), func(tactic string) bool { return entities[tactic].ID != "" }))
	}

	for _, class := range slices.Sorted(maps.Keys(entities)) {
		s.Entities = append(s.Entities, entities[class])
		s.Triples = append(s.Triples, o.edges(class, entities)...)
	}
	s.sort()
	s.weigh()
	return s, nil
}

// tactics returns the defensive tactics that a class itself enables.
func (o ontology) tactics(class string) []string {
	tactics := slices.Clone(o.all(class, d3f+"enables"))
	for _, super := range o.all(class, rdfs+"subClassOf") {
		if o.one(super, owl+"onProperty") == d3f+"enables" {
			tactics = append(tactics, o.one(super, owl+"someValuesFrom"))
		}
	}
	return slices.DeleteFunc(tactics, func(t string) bool { return t == "" || t == d3f+"DefensiveTactic" })
}

func (o ontology) edges(class string, entities map[string]Entity) []Triple {
	var triples []Triple
	e := entities[class]
	for _, super := range o.all(class, rdfs+"subClassOf") {
		parent, target := entities[super], entities[o.one(super, owl+"someValuesFrom")]
		switch {
		case parent.Type == Technique && e.Type == Technique:
			triples = append(triples, Triple{e.ID, SubtechniqueOf, parent.ID})
		case parent.Type == e.Type:
			triples = append(triples, Triple{e.ID, IsA, parent.ID})
		case target.Type == Artifact:
			property := o.one(super, owl+"onProperty")
			triples = append(triples, Triple{e.ID, property[strings.LastIndexAny(property, "#/")+1:], target.ID})
		}
	}
	if e.Type == Countermeasure {
		for _, tactic := range o.tactics(class) {
			triples = append(triples, Triple{e.ID, Enables, entities[tactic].ID})
		}
	}
	return triples
}

// reach returns start and all that next leads to from it, nearest first.
func reach[T comparable](start T, next func(T) []T) []T {
	found, seen := []T{start}, map[T]bool{start: true}
	for i := 0; i < len(found); i++ {
		for _, item := range next(found[i]) {
			if !seen[item] {
				seen[item] = true
				found = append(found, item)
			}
		}
	}
	return found
}
