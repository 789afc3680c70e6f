package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// stixObjects returns the objects of STIX 2 in a bundle, a TAXII envelope or an array of either.
func stixObjects(root *jsonValue) (objects []*jsonValue) {
	for item := range root.items() {
		for o := range cmp.Or(item.field("objects"), item).items() {
			if kind := o.get("type"); kind != "" && strings.HasPrefix(o.get("id"), kind+"--") {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

// stixMarkings are the first digits of the ids that OASIS gave to the levels of
// TLP 1.0 and 2.0. A bundle may use them without their definitions.
var stixMarkings = map[string]TLP{
	"613f2e26": TLPClear, "34098fce": TLPGreen, "f88d31f6": TLPAmber, "5e57c739": TLPRed,
	"94868c89": TLPClear, "bab4a63c": TLPGreen, "55d920b0": TLPAmber, "939a9414": TLPAmberStrict, "e828b379": TLPRed,
}

// stix adds what the objects describe, and then their values as a table.
func (b *builder) stix(objects []*jsonValue, meta *Document) {
	meta.markFromSTIX(objects)
	names := map[string]string{}
	for _, o := range objects {
		names[o.get("id")] = o.get("name")
	}
	var listed []listedValue
	reports := 0
	for _, o := range objects {
		if len(listed) > mostValues || len(b.text) > MaxTextSize {
			break
		}
		switch kind := o.get("type"); kind {
		case "marking-definition", "extension-definition", "language-content":
		case "indicator":
			if language := cmp.Or(o.get("pattern_type"), "stix"); language != "stix" {
				b.leaf(Heading, o.get("name")).Level = 2
				b.leaf(Pre, o.get("pattern"))
				continue
			}
			listed = append(listed, patternValues(o)...)
		case "report":
			if reports++; reports == 1 {
				meta.Title, meta.Publisher = o.get("name"), names[o.get("created_by_ref")]
			}
			if published, err := ParseDate(o.get("published")); err == nil && published.After(meta.Date) {
				meta.setDate(published, DatePublished)
			}
			fallthrough
		default:
			if observed := observedValues(o); len(observed) > 0 {
				listed = append(listed, observed...)
			} else {
				b.stixObject(o, names)
			}
		}
	}
	b.valueTable(listed)
}

// stixObject adds an object's name, its ids elsewhere and its description.
func (b *builder) stixObject(o *jsonValue, names map[string]string) {
	name := o.get("name")
	for reference := range o.field("external_references").items() {
		if id := reference.get("external_id"); id != "" && id != o.get("name") && len(name) < 500 {
			name += " (" + id + ")"
		}
	}
	switch source, target := names[o.get("source_ref")], names[o.get("target_ref")]; {
	case o.get("type") == "identity": // its name may be a domain, which is the author's or a victim's
		b.declare(b.leaf(Paragraph, name), false, "the STIX file gives it as an identity")
	case name != "":
		b.leaf(Heading, name).Level = 2
	case source != "" && target != "" && !strings.HasPrefix(o.get("source_ref"), "indicator--"):
		b.leaf(Paragraph, shorten(source, 100)+" "+o.get("relationship_type")+" "+shorten(target, 100)+".")
	}
	for _, field := range []string{"description", "abstract", "content", "explanation"} {
		b.leaf(Paragraph, o.get(field))
	}
}

// markFromSTIX marks d with each marking that an object bears, or, if none bears any, that is defined.
func (d *Document) markFromSTIX(objects []*jsonValue) {
	defined, borne := map[string]*jsonValue{}, map[string]bool{}
	var ids []string
	for _, o := range objects {
		if o.get("type") == "marking-definition" {
			defined[o.get("id")], ids = o, append(ids, o.get("id"))
		}
	}
	for _, o := range objects {
		for v := range o.all {
			if strings.HasPrefix(v.text, "marking-definition--") && !borne[v.text] && v != o.field("id") {
				if len(borne) == 0 {
					ids = nil
				}
				borne[v.text], ids = true, append(ids, v.text)
			}
		}
	}
	unknown := 0
	for _, id := range ids {
		digits, _, _ := strings.Cut(strings.TrimPrefix(id, "marking-definition--"), "-")
		d.Mark(stixMarkings[digits], id)
		if d.MarkFrom(defined[id].flat()); defined[id] == nil && stixMarkings[digits] == "" {
			unknown++
		}
	}
	if unknown > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("%d of its markings are not defined in it, and may restrict its sharing", unknown))
	}
}

var (
	// A comparison of a pattern: its path, its operator, and one string or a set of them.
	stixComparison = pattern(`([a-z][\w-]*:(?:[\w.*\[\]-]|'[^']*')+)\s*((?:NOT\s+)?(?:[!<>]?=|<>|[<>]|[A-Z]+))\s*(\((?:\s*'(?:[^'\\]|\\.)*'\s*,?)+\s*\)|[bht]?'(?:[^'\\]|\\.)*')`)
	stixString     = pattern(`'(?:[^'\\]|\\.)*'`)
	stixUnescaper  = strings.NewReplacer(`\\`, `\`, `\'`, `'`)
)

// patternValues returns the values that an indicator's pattern compares with.
func patternValues(o *jsonValue) (values []listedValue) {
	labels := o.field("indicator_types").flat() + " " + o.field("labels").flat()
	description, _, _ := strings.Cut(o.get("description"), "\n")
	comment := shorten(strings.TrimSpace(labels), 100) + "\n" + shorten(cmp.Or(description, o.get("name")), 300)
	for _, m := range stixComparison().FindAllStringSubmatch(o.get("pattern"), mostValues+1) {
		path, operator := m[1], m[2]
		for _, quoted := range stixString().FindAllString(m[3], max(0, mostValues+1-len(values))) {
			v := listedValue{kind: shorten(path, 60), value: stixUnescaper.Replace(quoted[1 : len(quoted)-1]), comment: comment, seen: cmp.Or(o.get("valid_from"), o.get("created"))}
			switch {
			case o.get("revoked") == "true":
				v.reason = "the STIX indicator is revoked"
			case hasWord(labels, "benign"):
				v.reason = "the STIX indicator is marked benign"
			case !slices.Contains([]string{"=", "IN", "ISSUBSET"}, operator):
				v.reason = "the STIX pattern does not match it as a whole"
			case strings.HasSuffix(path, "name") || strings.HasSuffix(path, ":path"):
				v.reason = "the STIX pattern gives it as a name"
			case strings.HasSuffix(path, "value") || strings.Contains(path, "hashes."):
				v.indicator, v.reason = true, "a STIX indicator"
			}
			values, comment = append(values, v), ""
		}
	}
	return values
}

// observedValues returns the values of a cyber-observable, which STIX does not call good or bad.
func observedValues(o *jsonValue) (values []listedValue) {
	if value := o.get("value"); value != "" {
		values = append(values, listedValue{kind: o.get("type"), value: value, comment: o.field("labels").flat()})
	}
	if hashes := o.field("hashes"); hashes != nil {
		for _, hash := range hashes.children {
			values = append(values, listedValue{kind: hash.key, value: hash.text, comment: shorten(o.get("name"), 100)})
		}
	}
	if o.get("type") == "observed-data" && o.field("objects") != nil { // as STIX 2.0 holds them
		for i := range o.field("objects").children {
			values = append(values, observedValues(&o.field("objects").children[i])...)
		}
	}
	return values
}
