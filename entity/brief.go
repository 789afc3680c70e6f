// Package entity says who did what to whom in a threat report.
//
// [Model.Read] turns what the tagger of package action found in each sentence
// into a [Brief] of the whole document: its groups and software with their
// roles, its targets, and the claims that link them. This is the named-entity
// step of the K-CTIAA paper (section 3.2), and the source of new triples for its
// graph (section 5.5).
//
// Rules only gather candidates. Each judgement on them is a small perceptron,
// which [Fit] makes from labelled reports; package weights/builtin has a [Model]
// ready. Without an encoder the candidates are the names that the graph knows.
package entity

import "github.com/ctimill/ctimill/document"

// A Brief is what a report says of who attacked whom with what. Each list has
// the most important first.
type Brief struct {
	Entities []Entity `json:"entities"`
	Targets  []Target `json:"targets"`
	Claims   []Claim  `json:"claims"`
}

// An Entity is a group, campaign, malware or tool that a report names, under
// all the names that the text gives it.
type Entity struct {
	// ID is the knowledge graph's id. For a name that the graph lacks it is made
	// of the type and the name, and so is the same in every report.
	ID   string `json:"id"`
	Type Type   `json:"type"`
	Name string `json:"name"` // as the report writes it
	// OtherNames are the further names that the text gives it.
	OtherNames []string `json:"other_names,omitempty"`
	// KnownAs is the graph's name for it, and Aliases are the graph's other
	// names. Both are empty if the graph lacks it.
	KnownAs string   `json:"known_as,omitempty"`
	Aliases []string `json:"aliases,omitempty"`

	Role       Role             `json:"role,omitempty"`
	Confidence float64          `json:"confidence,omitempty"` // the probability that it is a name with this role
	Mentions   []document.Span  `json:"mentions"`
	Evidence   document.Passage `json:"evidence"`
}

// Role says what part an [Entity] has in a report. It is empty in a stored
// report whose analysis gave no roles.
type Role string

// The roles.
const (
	Involved  Role = "involved"  // in the activity that the report describes
	Mentioned Role = "mentioned" // only compared, or named in passing
)

// A Target is a sector or a country that the described activity aims at or has hit.
type Target struct {
	Type TargetType `json:"type"`
	// Value is a term of STIX's industry-sector-ov, or an ISO 3166-1 alpha-2 code.
	Value      string  `json:"value"`
	Name       string  `json:"name"`       // in English, such as "Ukraine"
	Confidence float64 `json:"confidence"` // the probability that it is a target
	// Mentions are the words for it, such as "Polish", where they speak of it as a target.
	Mentions []document.Span  `json:"mentions,omitempty"`
	Evidence document.Passage `json:"evidence"`
}

// TargetType says what a [Target] is.
type TargetType string

// The types of target.
const (
	Sector  TargetType = "sector"
	Country TargetType = "country"
)

// Type says what an [Entity] is.
type Type string

// The types of entity.
const (
	Group    Type = "group"
	Campaign Type = "campaign"
	Malware  Type = "malware"
	Tool     Type = "tool"
)

// A Claim is a link between two findings. Its ends are the ids of entities and
// techniques, the values of indicators, and the values of targets.
type Claim struct {
	Source   string   `json:"source"`
	Relation Relation `json:"relation"`
	Target   string   `json:"target"`
	// Inferred is set if the evidence does not state the link, and it follows
	// from what the report as a whole is about.
	Inferred   bool             `json:"inferred"`
	Confidence float64          `json:"confidence,omitempty"` // the probability that it is true
	Evidence   document.Passage `json:"evidence"`
}

// Relation says what a [Claim] claims. The names are those of STIX.
type Relation string

// The relations.
const (
	Uses         Relation = "uses"          // from an entity to a technique, malware or tool
	Targets      Relation = "targets"       // from an entity to a target
	Exploits     Relation = "exploits"      // from an entity to a CVE
	AttributedTo Relation = "attributed-to" // from a campaign or a group to a group
	Drops        Relation = "drops"         // from software to software
	Downloads    Relation = "downloads"     // from software to software
	VariantOf    Relation = "variant-of"    // from malware to malware
	Indicates    Relation = "indicates"     // from an indicator to an entity
	RelatedTo    Relation = "related-to"    // between two involved entities that nothing else links
)
