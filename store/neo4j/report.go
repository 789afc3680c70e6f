package neo4j

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
	"github.com/ctimill/ctimill/store"
)

const reportPrefix = "report:"

// version names the content of a report's nodes. Of two versions the greater
// is the better: one with verdicts, else the more recent.
func version(s store.Summary, lifetime int) string {
	reviewed := 0
	if s.Reviewed {
		reviewed = 1
	}
	return fmt.Sprintf("%d-%s-%s-%d", reviewed, s.Revised.Format("20060102T150405"), s.Digest, lifetime)
}

// A batch gathers reports for one statement.
type batch struct {
	storeID    string
	lifetime   int
	reports    []object
	techniques map[string]object
	defenses   map[string]object
	size       int
}

func (b *batch) full() bool { return b.size >= batchSize }

// take empties the batch and returns its statement.
func (b *batch) take() statement {
	inOrder := func(byKey map[string]object) (rows []object) {
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			rows = append(rows, byKey[key])
		}
		return rows
	}
	s := change(holdBody, object{"store": b.storeID, "reports": b.reports, "techniques": inOrder(b.techniques), "defenses": inOrder(b.defenses)})
	*b = batch{storeID: b.storeID, lifetime: b.lifetime}
	return s
}

// add maps a report to nodes as section 4.6 of the GCO paper does: by way of
// its STIX 2.0 objects, whose labels become those of the nodes.
func (b *batch) add(summary store.Summary, r *ctimill.Report) {
	var record *stix.Report
	indicators := map[string]*stix.Indicator{}
	for _, o := range export.STIXObjects(r, stix.V20, export.Options{Now: r.Analyzed, Lifetime: b.lifetime}) {
		switch o := o.(type) {
		case *stix.Report:
			record = o
		case *stix.Indicator:
			indicators[o.Name] = o
		}
	}
	var values, entities, techniques []object
	for _, in := range r.Indicators {
		values = append(values, valueRow(in, indicators[terminal.Line(in.Value)]))
	}
	for _, e := range r.Entities {
		entities = append(entities, object{
			"key": "entity:" + e.ID, "label": entityLabels[e.Type],
			"properties": object{"id": e.ID, "name": e.Name, "aliases": e.Aliases},
			"link":       object{"mentions": len(e.Mentions), "evidence": view.Quote(e.Evidence.Text)},
		})
	}
	for _, t := range r.Techniques {
		link := object{"score": t.Score, "stated": t.Stated}
		if len(t.Evidence) > 0 {
			link["evidence"] = view.Quote(t.Evidence[0].Text)
		}
		techniques = append(techniques, object{"key": "technique:" + t.ID, "link": link})
		b.addTechnique(t)
	}
	sketch, _ := correlate.NewSketch(r.Text).MarshalBinary() // cannot fail
	b.reports = append(b.reports, object{
		"key": reportPrefix + r.SHA256, "version": version(summary, b.lifetime),
		"published": moment(record.Published), "analyzed": moment(record.Created),
		"values": values, "entities": entities, "techniques": techniques,
		"properties": object{
			"type": "report", "id": string(record.ID), "name": record.Name, "description": record.Description,
			"labels": record.Types,
			"sha256": r.SHA256, "source": r.Source, "url": optional(r.URL), "publisher": optional(view.Line(r.Publisher)),
			"summary": view.Line(strings.Join(r.Summary, " ")), "threat": r.Threat,
			"tlp": optional(string(r.TLP)), "strictness": slices.Index(markings, r.TLP), "sketch": hex.EncodeToString(sketch),
		},
	})
	b.size += 4 + len(values) + len(entities) + len(techniques)
}

var markings = []document.TLP{document.TLPClear, "", document.TLPGreen, document.TLPAmber, document.TLPAmberStrict, document.TLPRed}

var entityLabels = map[ctimill.EntityType]string{
	ctimill.Group: "Group", ctimill.Campaign: "Campaign", ctimill.Malware: "Malware", ctimill.Tool: "Tool",
}

// maxValue keeps a value within the 8 kB that an index of Neo4j takes.
const maxValue = 4000

// valueRow describes an indicator. Its record is nil for a CVE.
func valueRow(in hbksl.Indicator, record *stix.Indicator) object {
	value := in.Value
	if len(value) > maxValue {
		value = fmt.Sprintf("%s…%x", strings.ToValidUTF8(value[:maxValue], ""), sha256.Sum256([]byte(value)))
	}
	label, properties := "Indicator", object{"type": "indicator", "name": value, "value": value, "value_type": string(in.Type)}
	link := object{"evidence": view.Quote(in.Evidence.Text), "confidence": in.Confidence, "weak": store.Weak(in)}
	if in.Type == ioc.CVE {
		label, properties["type"], properties["id"] = "Vulnerability", "vulnerability", string(stix.NewID(stix.TypeVulnerability, in.Value))
	}
	row := object{"key": "value:" + value, "label": label, "properties": properties, "link": link}
	if record != nil {
		properties["pattern"] = string(record.Pattern)
		link["id"], link["labels"], row["until"] = string(record.ID), slices.Concat(record.Types, record.Labels), moment(record.ValidUntil)
	}
	return row
}

// addTechnique adds a technique and its defences, unless the batch has them.
func (b *batch) addTechnique(t ctimill.Technique) {
	if b.techniques == nil {
		b.techniques, b.defenses = map[string]object{}, map[string]object{}
	}
	if b.techniques[t.ID] != nil {
		return
	}
	defenses := func(label string, list []ctimill.Defense) (links []object) {
		for _, d := range list {
			key := "defense:" + d.ID
			b.defenses[key] = object{"key": key, "label": label, "properties": object{"id": d.ID, "name": d.Name, "tactic": optional(d.Tactic)}}
			links = append(links, object{"key": key, "artifacts": d.Artifacts})
		}
		return links
	}
	row := object{
		"key": "technique:" + t.ID, "properties": object{"id": t.ID, "name": t.Name, "domain": t.Domain, "tactics": t.Tactics},
		"countermeasures": defenses("Countermeasure", t.Countermeasures), "mitigations": defenses("Mitigation", t.Mitigations),
	}
	row["digest"] = digest(row)
	b.techniques[t.ID] = row
}

// digest stands for content, to tell whether the graph has it already.
func digest(content any) string {
	data, _ := json.Marshal(content) // only strings, numbers, and lists and maps of them
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// optional makes a property absent if it is empty.
func optional(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// moment returns a time as Cypher's datetime function reads it.
func moment(t stix.Time) any {
	if t.IsZero() {
		return nil
	}
	return time.Time(t).UTC().Format(time.RFC3339)
}
