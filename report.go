package ctimill

import (
	"time"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
)

// A Report is all that was found in one document. Its JSON form is what
// "ctimill analyze --format json" prints. Every span in it points into Text.
type Report struct {
	Source    string            `json:"source"` // the input as given
	SHA256    string            `json:"sha256"` // of the document's bytes
	Format    document.Format   `json:"format"`
	URL       string            `json:"url,omitempty"`
	Title     string            `json:"title"`
	Publisher string            `json:"publisher,omitempty"`
	Date      time.Time         `json:"date,omitzero"`       // of publication
	DateKind  document.DateKind `json:"date_kind,omitempty"` // where the date comes from
	TLP       document.TLP      `json:"tlp,omitempty"`
	// TLPEvidence says where the marking was found, and TLPCorrected that the user overruled it.
	TLPEvidence  string    `json:"tlp_evidence,omitempty"`
	TLPCorrected bool      `json:"tlp_corrected,omitempty"`
	Analyzed     time.Time `json:"analyzed"`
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

	// Advice is what to do, best first. An [Advisor] makes these four.
	Advice    []Advice         `json:"advice"`
	Exploited []advice.Exploit `json:"exploited,omitempty"`
	Watch     []advice.Watch   `json:"watch,omitempty"`    // the few log sources that show most of the attack
	Coverage  *advice.Coverage `json:"coverage,omitempty"` // nil unless the site has named its defences

	Provenance Provenance `json:"provenance"`
	Notes      []string   `json:"notes,omitempty"` // what the reader should know, such as pages without text

	Text     string          `json:"text"` // as [document.Document] has it
	Headings []document.Span `json:"headings,omitempty"`
	Pages    []document.Span `json:"pages,omitempty"`
}

type (
	// An Entity is a group, campaign, malware or tool that the report names.
	Entity = entity.Entity
	// EntityType says what an [Entity] is.
	EntityType = entity.Type
	// Role says what part an [Entity] has.
	Role = entity.Role
	// A Target is a targeted sector or country.
	Target = entity.Target
	// TargetType says what a [Target] is.
	TargetType = entity.TargetType
	// A Claim is a link between two findings.
	Claim = entity.Claim
	// Relation says what a [Claim] claims.
	Relation = entity.Relation
)

// The types of entity and of target, the roles and the relations.
const (
	Group    = entity.Group
	Campaign = entity.Campaign
	Malware  = entity.Malware
	Tool     = entity.Tool

	Sector  = entity.Sector
	Country = entity.Country

	Involved  = entity.Involved
	Mentioned = entity.Mentioned

	Uses         = entity.Uses
	Targets      = entity.Targets
	Exploits     = entity.Exploits
	AttributedTo = entity.AttributedTo
	Drops        = entity.Drops
	Downloads    = entity.Downloads
	VariantOf    = entity.VariantOf
	Indicates    = entity.Indicates
	RelatedTo    = entity.RelatedTo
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
	// Logs show the technique on the platforms that the report is about.
	Logs []advice.Log `json:"logs,omitempty"`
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
	Version    string            `json:"version"`              // of ctimill
	Method     string            `json:"method"`               // by which techniques were found: "trained", "similarity" or "lexical"
	Encoder    string            `json:"encoder"`              // "none" without one
	Precision  string            `json:"precision,omitempty"`  // of the encoder's arithmetic
	Model      string            `json:"model"`                // identifies the technique model
	Classifier string            `json:"classifier"`           // identifies the article classifier
	Entities   string            `json:"entities,omitempty"`   // identifies the model of names, targets and claims
	Indicators string            `json:"indicators,omitempty"` // identifies the model of indicators
	Domains    []string          `json:"domains,omitempty"`    // of ATT&CK, in which techniques were sought
	Allowlist  string            `json:"allowlist,omitempty"`  // identifies the allowlist, if there was one
	Knowledge  map[string]string `json:"knowledge"`            // the release of each source of the graph
}
