package document

import (
	"cmp"
	"strings"
)

// mispEvents returns the events of a MISP export, feed file or search result.
// The attributes that a search found count as one event.
func mispEvents(root *jsonValue) (events []*jsonValue) {
	for item := range cmp.Or(root.field("response"), root).items() {
		event := cmp.Or(item.field("Event"), item)
		hasContent := event.field("Attribute") != nil || event.field("Object") != nil && event.field("info") != nil
		if hasContent || event != item && event.field("info") != nil {
			events = append(events, event)
		}
	}
	return events
}

// misp adds each event with its tags and reports, and its attributes as a table.
func (b *builder) misp(events []*jsonValue, meta *Document) {
	meta.Publisher = events[0].field("Orgc").get("name")
	if len(events) == 1 {
		meta.Title = events[0].get("info")
	}
	for _, event := range events {
		if date, err := ParseDate(event.get("date")); err == nil && date.After(meta.Date) {
			meta.setDate(date, DatePublished)
		}
		b.leaf(Heading, event.get("info")).Level = 1
		b.open(List)
		for tag := range event.field("Tag").items() {
			b.leaf(Item, tag.get("name"))
		}
		b.close()
		for report := range event.field("EventReport").items() {
			if !isSet(report.get("deleted")) {
				b.leaf(Paragraph, report.get("content"))
			}
		}
		listed := attributeValues(event, event.get("date"))
		for object := range event.field("Object").items() {
			listed = append(listed, attributeValues(object, cmp.Or(object.get("last_seen"), object.get("first_seen"), event.get("date")))...)
		}
		b.valueTable(listed)
	}
}

// isSet reads a truth value of MISP, which may be a digit.
func isSet(value string) bool { return value == "true" || value == "1" }

// attributeValues returns the values in the attributes of an event or an object of the given date.
func attributeValues(owner *jsonValue, date string) (values []listedValue) {
	deleted := isSet(owner.get("deleted"))
	for a := range owner.field("Attribute").items() {
		kinds := strings.SplitN(strings.Replace(a.get("type"), "malware-sample", "filename|md5", 1), "|", 2)
		for i, value := range strings.SplitN(a.get("value"), "|", len(kinds)) {
			v := listedValue{
				kind: kinds[i], value: value, comment: a.get("category") + "\n" + a.get("comment"),
				seen: cmp.Or(a.get("last_seen"), a.get("first_seen"), date, a.get("timestamp")),
			}
			switch {
			case deleted || isSet(a.get("deleted")):
				v.reason = "the MISP attribute is deleted"
			case v.kind == "vulnerability" || a.field("to_ids") == nil:
			case !isSet(a.get("to_ids")):
				v.reason = "the MISP attribute has to_ids false"
			case hasWord(v.kind, "filename", "attachment", "pdb", "imphash", "authentihash", "pehash", "ja", "fingerprint", "hassh", "hasshserver"):
				v.reason = "MISP gives it as " + shorten(v.kind, 40)
			case hasWord(v.kind, "ip", "domain", "hostname", "url", "uri", "md", "sha") || v.kind == "email" || hasWord(v.kind, "email") && hasWord(v.kind, "src", "dst", "reply", "registrant"):
				v.indicator, v.reason = true, "the MISP attribute has to_ids true"
			}
			values = append(values, v)
		}
	}
	return values
}
