package stix

import "time"

// An Object is a pointer to one of the package's object types.
type Object interface {
	// Properties returns the properties that every object has.
	Properties() *Common

	objectType() Type
	// wire returns a value whose JSON form is the object in version v.
	wire(h header, v Version) any
}

// Common holds the properties that every object has.
type Common struct {
	ID         ID          `json:"id"`
	CreatedBy  ID          `json:"created_by_ref,omitempty"`
	Created    Time        `json:"created"`
	Modified   Time        `json:"modified"`
	Revoked    bool        `json:"revoked,omitempty"`
	Confidence int         `json:"-"` // from 1 to 100; not in STIX 2.0
	Labels     []string    `json:"labels,omitempty"`
	References []Reference `json:"external_references,omitempty"`
	Markings   []ID        `json:"object_marking_refs,omitempty"`
}

// Properties returns c.
func (c *Common) Properties() *Common { return c }

// Time is a time that is written as STIX asks: in UTC, to the millisecond.
type Time time.Time

// MarshalText implements [encoding.TextMarshaler].
func (t Time) MarshalText() ([]byte, error) {
	return time.Time(t).UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// IsZero reports whether t is the zero time.
func (t Time) IsZero() bool { return time.Time(t).IsZero() }

// A Reference points to something outside STIX. It needs a Source and at least
// one other field.
type Reference struct {
	Source      string          `json:"source_name"`
	Description string          `json:"description,omitempty"`
	URL         string          `json:"url,omitempty"`
	Hashes      map[Hash]string `json:"hashes,omitempty"` // of the content
	ExternalID  string          `json:"external_id,omitempty"`
}

// A Phase is a phase of a kill chain, such as a tactic of ATT&CK.
type Phase struct {
	Chain string `json:"kill_chain_name"`
	Name  string `json:"phase_name"`
}

// An AttackPattern is a way in which adversaries attack.
type AttackPattern struct {
	Common
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Phases      []Phase `json:"kill_chain_phases,omitempty"`
}

// A Campaign is a wave of attacks.
type Campaign struct {
	Common
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`
}

// A CourseOfAction prevents an attack or answers one.
type CourseOfAction struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// An Identity is a person, an organization or a system.
type Identity struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Class is a word of the vocabulary identity-class-ov. STIX 2.0 gets
	// "unknown" for an empty one and for "system", which it lacks.
	Class   string   `json:"identity_class,omitempty"`
	Sectors []string `json:"sectors,omitempty"` // words of industry-sector-ov
}

// An Indicator holds a pattern that detects malicious activity.
type Indicator struct {
	Common
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Types are words of indicator-type-ov. STIX 2.0 has them among the labels,
	// and gets "indicator" if there are none.
	Types []string `json:"indicator_types,omitempty"`
	// Pattern's kind of observable is also written, in STIX 2.1, into the
	// extension from which OpenCTI reads it.
	Pattern    Pattern `json:"pattern"`
	ValidFrom  Time    `json:"valid_from"`
	ValidUntil Time    `json:"valid_until,omitzero"`
	// Language is that of a Pattern that is a rule, such as "yara". STIX 2.0 has no such patterns.
	Language string `json:"-"`
}

// An IntrusionSet is the activity of one threat group.
type IntrusionSet struct {
	Common
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`
}

// A Location is a country. STIX 2.0 has no such object.
type Location struct {
	Common
	Name    string `json:"name"`
	Country string `json:"country"` // an ISO 3166-1 alpha-2 code
}

// Malware is a family of malicious programs, or one of them.
type Malware struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Types are words of malware-type-ov. STIX 2.0 has them among the labels,
	// and gets "malware" if there are none.
	Types    []string `json:"malware_types,omitempty"`
	Aliases  []string `json:"aliases,omitempty"` // not in STIX 2.0
	IsFamily bool     `json:"is_family"`         // not in STIX 2.0
}

// A Relationship links two objects.
type Relationship struct {
	Common
	Kind        string `json:"relationship_type"` // such as "uses"
	Source      ID     `json:"source_ref"`
	Target      ID     `json:"target_ref"`
	Description string `json:"description,omitempty"`
	Start       Time   `json:"start_time,omitzero"` // not in STIX 2.0
}

// A Report is a published piece of threat intelligence.
type Report struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Types are words of report-type-ov. STIX 2.0 has them among the labels,
	// and gets "report" if there are none.
	Types     []string `json:"report_types,omitempty"`
	Published Time     `json:"published"`
	Objects   []ID     `json:"object_refs"` // at least one
}

// A Tool is legitimate software that attackers use.
type Tool struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Types are words of tool-type-ov. STIX 2.0 has them among the labels, and
	// gets "tool" if there are none.
	Types   []string `json:"tool_types,omitempty"`
	Aliases []string `json:"aliases,omitempty"` // not in STIX 2.0
}

// A Vulnerability is a flaw that attackers can exploit.
type Vulnerability struct {
	Common
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}
