package stix

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/google/uuid"
)

// Type is the type of a STIX object.
type Type string

// The types of object that the package writes.
const (
	TypeAttackPattern     Type = "attack-pattern"
	TypeCampaign          Type = "campaign"
	TypeCourseOfAction    Type = "course-of-action"
	TypeIdentity          Type = "identity"
	TypeIndicator         Type = "indicator"
	TypeIntrusionSet      Type = "intrusion-set"
	TypeLocation          Type = "location"
	TypeMalware           Type = "malware"
	TypeMarkingDefinition Type = "marking-definition"
	TypeRelationship      Type = "relationship"
	TypeReport            Type = "report"
	TypeTool              Type = "tool"
	TypeVulnerability     Type = "vulnerability"
)

// An ID identifies an object: its type, "--" and a UUID.
type ID string

// NewID derives an id from the strings that identify an object, so that the
// same thing has the same id in every bundle. The UUID is made of their SHA-256
// hash and has the form of version 4, which is all that STIX 2.0 allows.
func NewID(t Type, key ...string) ID {
	data := []byte(t)
	for _, k := range key {
		data = fmt.Appendf(data, " %d:%s", len(k), k)
	}
	return ID(string(t) + "--" + uuid.NewHash(sha256.New(), uuid.Nil, data, 4).String())
}

// Type returns the type of the object that has the id.
func (id ID) Type() Type {
	t, _, _ := strings.Cut(string(id), "--")
	return Type(t)
}

// UUID returns the id without its type.
func (id ID) UUID() string {
	_, u, _ := strings.Cut(string(id), "--")
	return u
}
