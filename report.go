package ctimill

import (
	"time"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

// A Report is all that was found in one document. Its JSON form is what
// "ctimill analyze --format json" prints. Every span in it points into Text.
type Report struct {
	Source    string          `json:"source"` // the input as given
	SHA256    string          `json:"sha256"` // of the document's bytes
	Format    document.Format `json:"format"`
	URL       string          `json:"url,omitempty"`
	Title     string          `json:"title"`
	Publisher string          `json:"publisher,omitempty"`
	Date      time.Time       `json:"date,omitzero"` // of publication
	TLP       document.TLP    `json:"tlp,omitempty"`
	Analyzed  time.Time       `json:"analyzed"`
	// FirstAnalyzed is set by a store that has analysed an undated report again.
	FirstAnalyzed time.Time `json:"first_analyzed,omitzero"`
	// History is set on the reports that a store yields for an export.
	History *History `json:"-"`

	Threat      bool     `json:"threat"` // whether this is a threat article
	ThreatScore float64  `json:"threat_score"`
	Topics      []string `json:"topics"`
	Summary     []string `json:"summary"` // sentences of the text, in its order

	Indicators []hbksl.Indicator `json:"indicators"`
	Rejected   []hbksl.Indicator `json:"rejected"`
	// Fingerprints and Rules are those of [hbksl.Result].
	Fingerprints []hbksl.Indicator `json:"fingerprints,omitempty"`
	Rules        []hbksl.Rule      `json:"rules,omitempty"`

	Entities   []Entity    `json:"entities"`
	Targets    []Target    `json:"targets"`
	Actions    []Action    `json:"actions"`
	Techniques []Technique `json:"techniques"`
	Claims     []Claim     `json:"claims"`

	Provenance Provenance `json:"provenance"`
	Notes      []string   `json:"notes,omitempty"` // what the reader should know, such as pages without text

	Text     string          `json:"text"` // as [document.Document] has it
	Headings []document.Span `json:"headings,omitempty"`
	Pages    []document.Span `json:"pages,omitempty"`
}

// An Entity is a group, campaign, malware or tool that a report names, under
// all the names that the text gives it.
type Entity struct {
	// ID is the knowledge graph's id. For a name that the graph lacks it is made
	// of the type and the name, and so is the same in every report.
	ID   string     `json:"id"`
	Type EntityType `json:"type"`
	Name string     `json:"name"` // as the report writes it
	// OtherNames are the further names that the text gives it.
	OtherNames []string `json:"other_names,omitempty"`
	// KnownAs is the graph's name for it, and Aliases are the graph's other
	// names. Both are empty if the graph lacks it.
	KnownAs string   `json:"known_as,omitempty"`
	Aliases []string `json:"aliases,omitempty"`

	Role       Role             `json:"role,omitempty"`
	Confidence float64          `json:"confidence,omitempty"` // the probability that it is involved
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
	Value      string           `json:"value"`
	Name       string           `json:"name"` // in English, such as "Ukraine"
	Confidence float64          `json:"confidence"`
	Evidence   document.Passage `json:"evidence"`
}

// TargetType says what a [Target] is.
type TargetType string

// The types of target.
const (
	Sector  TargetType = "sector"
	Country TargetType = "country"
)

// EntityType says what an [Entity] is.
type EntityType string

// The types of entity.
const (
	Group    EntityType = "group"
	Campaign EntityType = "campaign"
	Malware  EntityType = "malware"
	Tool     EntityType = "tool"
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
)

// An Action is something that the attacker does: a verb with its object, and
// its subject where the sentence has one.
type Action struct {
	Subject    document.Passage `json:"subject,omitzero"`
	Verb       document.Passage `json:"verb"`
	Object     document.Passage `json:"object,omitzero"`
	Negated    bool             `json:"negated,omitempty"` // the report says that it is not done
	Sentence   document.Span    `json:"sentence"`
	Techniques []string         `json:"techniques,omitempty"`
	Patterns   []string         `json:"capec,omitempty"`
}

// A Technique is an ATT&CK technique that a report describes.
type Technique struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Domain  string   `json:"domain"`  // "enterprise-attack", "mobile-attack" or "ics-attack"
	Tactics []string `json:"tactics"` // short names, such as "initial-access"
	Stated  bool     `json:"stated"`  // the author wrote its id
	Score   float64  `json:"score"`

	Evidence        []document.Passage `json:"evidence"` // best first
	Countermeasures []Defense          `json:"countermeasures"`
	Mitigations     []Defense          `json:"mitigations"`
}

// A Defense is a D3FEND countermeasure or an ATT&CK mitigation.
type Defense struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Tactic    string   `json:"tactic,omitempty"`    // of a countermeasure, such as "Detect" or "Harden"
	Artifacts []string `json:"artifacts,omitempty"` // the digital artifacts that link it to the technique
}

// Provenance records what made a report.
type Provenance struct {
	Version    string            `json:"version"`             // of ctimill
	Method     string            `json:"method"`              // by which techniques were found: "trained", "similarity" or "lexical"
	Encoder    string            `json:"encoder"`             // "none" without one
	Precision  string            `json:"precision,omitempty"` // of the encoder's arithmetic
	Model      string            `json:"model"`               // identifies the technique model
	Classifier string            `json:"classifier"`          // identifies the article classifier
	Domains    []string          `json:"domains,omitempty"`   // of ATT&CK, in which techniques were sought
	Allowlist  string            `json:"allowlist,omitempty"` // identifies the allowlist, if there was one
	Knowledge  map[string]string `json:"knowledge"`           // the release of each source of the graph
}
