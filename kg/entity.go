// Package kg is a knowledge graph of cyber threats: ATT&CK, CAPEC, CWE, D3FEND,
// MISP galaxies and a user's own facts as entity-relation-entity triples.
//
// [Open] reads publishers' files or a saved graph into a [Graph], and package
// weights/builtin has one ready. A graph answers three questions:
//
//   - [Graph.Find]: which entities does this text name?
//   - [NewTree]: which facts should an encoder read along with this sentence?
//     This is the sentence tree of the K-CTIAA paper.
//   - [Graph.Countermeasures]: what defends against this technique?
//     [Graph.Detections] adds the logs that show it.
package kg

import (
	"fmt"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
)

// Type says what kind of thing an entity is.
type Type string

// The types of entities.
const (
	Technique      Type = "technique"      // ATT&CK, sub-techniques included
	Tactic         Type = "tactic"         // ATT&CK
	Mitigation     Type = "mitigation"     // ATT&CK
	Group          Type = "group"          // ATT&CK and MISP
	Campaign       Type = "campaign"       // ATT&CK
	Malware        Type = "malware"        // ATT&CK and MISP
	Tool           Type = "tool"           // ATT&CK and MISP
	Pattern        Type = "pattern"        // CAPEC
	Weakness       Type = "weakness"       // CWE
	Countermeasure Type = "countermeasure" // D3FEND
	Artifact       Type = "artifact"       // D3FEND
	Concept        Type = "concept"        // anything else
)

// IsNamed reports whether entities of this type have proper names, as groups,
// campaigns, malware and tools do.
func (t Type) IsNamed() bool { return t == Group || t == Campaign || t == Malware || t == Tool }

// Domain is one of ATT&CK's matrices.
type Domain string

// The domains of ATT&CK.
const (
	Enterprise Domain = "enterprise"
	Mobile     Domain = "mobile"
	ICS        Domain = "ics"
)

// ParseDomain reads a domain's name, in any letter case and with or without the
// "-attack" that MITRE's files add.
func ParseDomain(name string) (Domain, error) {
	d := Domain(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "-attack"))
	if d != Enterprise && d != Mobile && d != ICS {
		return "", fmt.Errorf("unknown ATT&CK domain %q: use enterprise, mobile or ics", name)
	}
	return d, nil
}

// An Entity is a node of the graph. Those that a [Graph] returns are shared and
// must not be changed.
type Entity struct {
	// ID is the publisher's: "T1059.001", "G0007", "CAPEC-98", "CWE-79",
	// "D3-PLA", "d3f:Process", or "misp:" and a UUID. What a user's triples
	// bring in has its name as its id.
	ID      string   `json:"id"`
	Type    Type     `json:"type"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Domain is set for ATT&CK's techniques and tactics.
	Domain Domain `json:"domain,omitempty"`
	// STIXID is the id of the publisher's own STIX object, if there is one.
	STIXID string `json:"stix_id,omitempty"`
	// Retired is set if the publisher revoked or deprecated the entity.
	Retired bool `json:"retired,omitempty"`
	// Description is plain text. [Graph.Facts] leaves it out.
	Description string `json:"description,omitempty"`
	// Terms are the words that best tell the description of a technique or a
	// pattern from the others, heaviest first.
	Terms []tfidf.Weight `json:"terms,omitempty"`
}

// A Triple is an edge of the graph. Head and Tail are ids of entities.
type Triple struct {
	Head     string `json:"head"`
	Relation string `json:"relation"`
	Tail     string `json:"tail"`
}

// The relations that have a meaning to this package. D3FEND's edges to its
// artifacts ("accesses", "may-modify") and a user's triples add others.
const (
	IsA            = "is-a"            // to a more general entity; in a user's triples, also to a [Type]
	Alias          = "alias"           // in a user's triples, gives the head another name
	Uses           = "uses"            // group, campaign or software to software or technique
	AttributedTo   = "attributed-to"   // campaign to group
	SubtechniqueOf = "subtechnique-of" // technique to technique
	Achieves       = "achieves"        // technique to tactic
	Mitigates      = "mitigates"       // mitigation to technique
	RevokedBy      = "revoked-by"      // retired entity to its successor
	MapsTo         = "maps-to"         // pattern to technique
	Exploits       = "exploits"        // pattern to weakness
	Enables        = "enables"         // countermeasure to defensive tactic
)

// A Procedure is one of ATT&CK's examples of a technique in use.
type Procedure struct {
	Actor     string // the id of the group, campaign or software
	Technique string
	Text      string // plain, without links and citation marks
	Citations []Citation
}

// A Citation names a report that a procedure was taken from.
type Citation struct {
	Reference string // author, date and title
	URL       string
}

// A Source is what one file contributes to a graph.
type Source struct {
	// Name identifies the source across its releases: "attack-enterprise",
	// "attack-mobile", "attack-ics", "capec", "cwe", "d3fend", "misp-" and a
	// galaxy's type, or "triples-" and a file's name.
	Name string
	// Release is the version, or the date of the last change if there is none.
	Release  string
	Entities []Entity
	// Triples may name entities of other sources. In a source without Entities
	// they are a user's: each end is an id, a name or an alias, and one that
	// the graph does not know becomes a new entity.
	Triples    []Triple
	Procedures []Procedure
	Detections []Detection
	// Corpus counts the terms of the source's prose, for pruning.
	Corpus tfidf.Corpus
}
