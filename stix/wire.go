package stix

import (
	"cmp"
	"maps"
	"slices"
)

// This file holds all that differs between the two versions' objects.

// header holds the properties that the version decides on.
type header struct {
	Type        Type   `json:"type"`
	SpecVersion string `json:"spec_version,omitempty"`
	Confidence  int    `json:"confidence,omitempty"`
}

// extensions maps the id of an extension to its properties.
type extensions map[ID]map[string]string

func propertyExtension(id ID, properties map[string]string) extensions {
	all := map[string]string{"extension_type": "property-extension"}
	maps.Copy(all, properties)
	return extensions{id: all}
}

const openCTIExtension ID = "extension-definition--ea279b3e-5c71-4632-ac08-831c66a786ba"

// openCTITypes gives OpenCTI's name for each type of observable.
var openCTITypes = map[string]string{
	"directory":            "Directory",
	"domain-name":          "Domain-Name",
	"email-addr":           "Email-Addr",
	"file":                 "StixFile",
	"ipv4-addr":            "IPv4-Addr",
	"ipv6-addr":            "IPv6-Addr",
	"mutex":                "Mutex",
	"x509-certificate":     "X509-Certificate",
	"url":                  "Url",
	"windows-registry-key": "Windows-Registry-Key",
}

// labels20 returns the labels of an object in STIX 2.0, which has no separate
// property for its types.
func labels20(types, labels []string, fallback Type) []string {
	var all []string
	for _, label := range slices.Concat(types, labels) {
		if !slices.Contains(all, label) {
			all = append(all, label)
		}
	}
	if len(all) == 0 {
		return []string{string(fallback)}
	}
	return all
}

func (*AttackPattern) objectType() Type  { return TypeAttackPattern }
func (*Campaign) objectType() Type       { return TypeCampaign }
func (*CourseOfAction) objectType() Type { return TypeCourseOfAction }
func (*Identity) objectType() Type       { return TypeIdentity }
func (*Indicator) objectType() Type      { return TypeIndicator }
func (*IntrusionSet) objectType() Type   { return TypeIntrusionSet }
func (*Location) objectType() Type       { return TypeLocation }
func (*Malware) objectType() Type        { return TypeMalware }
func (*Relationship) objectType() Type   { return TypeRelationship }
func (*Report) objectType() Type         { return TypeReport }
func (*Tool) objectType() Type           { return TypeTool }
func (*Vulnerability) objectType() Type  { return TypeVulnerability }

func (o *AttackPattern) wire(h header, _ Version) any {
	return struct {
		header
		*AttackPattern
	}{h, o}
}

func (o *Campaign) wire(h header, _ Version) any {
	return struct {
		header
		*Campaign
	}{h, o}
}

func (o *CourseOfAction) wire(h header, _ Version) any {
	return struct {
		header
		*CourseOfAction
	}{h, o}
}

func (o *Identity) wire(h header, v Version) any {
	c := *o
	if v == V20 && (c.Class == "" || c.Class == "system") {
		c.Class = "unknown"
	}
	return struct {
		header
		Identity
	}{h, c}
}

func (o *Indicator) wire(h header, v Version) any {
	w := struct {
		header
		Indicator
		PatternType string     `json:"pattern_type,omitempty"`
		Extensions  extensions `json:"extensions,omitempty"`
	}{header: h, Indicator: *o}
	if v == V20 {
		w.Labels, w.Types = labels20(o.Types, o.Labels, TypeIndicator), nil
		return w
	}
	w.PatternType = cmp.Or(o.Language, "stix")
	if name, ok := openCTITypes[o.Pattern.observable()]; ok {
		w.Extensions = propertyExtension(openCTIExtension, map[string]string{"main_observable_type": name})
	}
	return w
}

func (o *IntrusionSet) wire(h header, _ Version) any {
	return struct {
		header
		*IntrusionSet
	}{h, o}
}

func (o *Location) wire(h header, _ Version) any {
	return struct {
		header
		*Location
	}{h, o}
}

func (o *Malware) wire(h header, v Version) any {
	w := struct {
		header
		Malware
		IsFamily *bool `json:"is_family,omitempty"`
	}{h, *o, &o.IsFamily}
	if v == V20 {
		w.Labels, w.Types, w.Aliases, w.IsFamily = labels20(o.Types, o.Labels, TypeMalware), nil, nil, nil
	}
	return w
}

func (o *Relationship) wire(h header, v Version) any {
	c := *o
	if v == V20 {
		c.Start = Time{}
	}
	return struct {
		header
		Relationship
	}{h, c}
}

func (o *Report) wire(h header, v Version) any {
	c := *o
	if v == V20 {
		c.Labels, c.Types = labels20(o.Types, o.Labels, TypeReport), nil
	}
	return struct {
		header
		Report
	}{h, c}
}

func (o *Tool) wire(h header, v Version) any {
	c := *o
	if v == V20 {
		c.Labels, c.Types, c.Aliases = labels20(o.Types, o.Labels, TypeTool), nil, nil
	}
	return struct {
		header
		Tool
	}{h, c}
}

func (o *Vulnerability) wire(h header, _ Version) any {
	return struct {
		header
		*Vulnerability
	}{h, o}
}
