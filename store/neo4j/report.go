package neo4j

import (
	"cmp"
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
	"github.com/ctimill/ctimill/store/internal/linking"
)

const reportPrefix = "report:"

// version names the content of a report's nodes. Of two versions the greater
// is the better: the one with the stricter marking, else one with verdicts, else
// the more recent. The letter puts it above those of format 1.
func version(s store.Summary, lifetime int) string {
	reviewed := 0
	if s.Reviewed {
		reviewed = 1
	}
	return fmt.Sprintf("m%d-%d-%s-%s-%d", strictness(s.TLP), reviewed, s.Revised.Format("20060102T150405"), s.Digest, lifetime)
}

// strictness ranks markings by how few may see the text. An unmarked report
// comes after TLP:CLEAR, which is a permission that it has not given.
func strictness(t document.TLP) int {
	return slices.Index(slices.Insert(document.TLPLevels(), 1, ""), t)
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
	w := export.NewObjectWriter(stix.V20, export.Options{Now: r.Analyzed, Lifetime: b.lifetime}, func(o stix.Object) error {
		switch o := o.(type) {
		case *stix.Report:
			record = o
		case *stix.Indicator:
			indicators[o.Name] = o
		}
		return nil
	})
	_, _ = w.Add(r), w.Close() // only the function above could fail
	var values, entities, targets, techniques, claims []object
	keys := map[string]string{} // of the nodes that a claim can end at
	for _, in := range r.Indicators {
		row := valueRow(in, indicators[terminal.Line(in.Value)])
		values, keys[in.Value] = append(values, row), row["key"].(string)
	}
	// A node is shared with other reports, so it has only what the graph says.
	// What this report says is on the relationship.
	for _, e := range r.Entities {
		keys[e.ID] = "entity:" + e.ID
		entities = append(entities, object{
			"key": keys[e.ID], "label": nodeLabels[string(e.Type)],
			"properties": object{"id": e.ID, "name": view.Line(cmp.Or(e.KnownAs, e.Name)), "aliases": e.Aliases},
			"link": object{
				"mentions": len(e.Mentions), "evidence": view.Quote(e.Evidence.Text), "role": optional(string(e.Role)),
				"confidence": known(e.Confidence), "names": append([]string{e.Name}, e.OtherNames...),
			},
		})
	}
	for _, t := range r.Targets {
		keys[t.Value] = string(t.Type) + ":" + t.Value
		targets = append(targets, object{
			"key": keys[t.Value], "label": nodeLabels[string(t.Type)],
			"properties": object{"id": t.Value, "name": t.Name},
			"link":       object{"evidence": view.Quote(t.Evidence.Text), "confidence": known(t.Confidence)},
		})
	}
	for _, t := range r.Techniques {
		link := object{"score": t.Score, "stated": t.Stated}
		if len(t.Evidence) > 0 {
			link["evidence"] = view.Quote(t.Evidence[0].Text)
		}
		keys[t.ID] = "technique:" + t.ID
		techniques = append(techniques, object{"key": keys[t.ID], "link": link})
		b.addTechnique(t)
	}
	for _, c := range r.Claims {
		if keys[c.Source] != "" && keys[c.Target] != "" {
			claims = append(claims, object{
				"source": keys[c.Source], "target": keys[c.Target], "relation": string(c.Relation),
				"link": object{
					"report": r.SHA256, "tlp": optional(string(r.TLP)),
					"evidence": view.Quote(c.Evidence.Text), "confidence": known(c.Confidence), "inferred": c.Inferred,
				},
			})
		}
	}
	sketch, _ := correlate.NewSketch(r.Text).MarshalBinary() // cannot fail
	b.reports = append(b.reports, object{
		"key": reportPrefix + r.SHA256, "version": version(summary, b.lifetime),
		"published": moment(record.Published), "analyzed": moment(stix.Time(r.Analyzed)),
		"values": values, "entities": entities, "targets": targets, "techniques": techniques, "claims": claims,
		"properties": object{
			"type": "report", "id": string(record.ID), "name": record.Name, "description": record.Description,
			"labels": record.Types,
			"sha256": r.SHA256, "source": r.Source, "url": optional(r.URL), "publisher": optional(view.Line(r.Publisher)),
			"summary": view.Line(strings.Join(r.Summary, " ")), "threat": r.Threat,
			"tlp": optional(string(r.TLP)), "strictness": strictness(r.TLP), "sketch": hex.EncodeToString(sketch),
		},
	})
	b.size += 4 + len(values) + len(entities) + len(targets) + len(techniques) + len(claims)
}

// nodeLabels are those of the types of entity and of target.
var nodeLabels = map[string]string{
	"group": "Group", "campaign": "Campaign", "malware": "Malware", "tool": "Tool", "sector": "Sector", "country": "Country",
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
	link := object{"evidence": view.Quote(in.Evidence.Text), "confidence": in.Confidence, "weak": linking.Weak(in)}
	if in.Type == ioc.CVE {
		label, properties["type"], properties["id"] = "Vulnerability", "vulnerability", string(stix.NewID(stix.TypeVulnerability, in.Value))
	}
	row := object{"key": "value:" + value, "label": label, "properties": properties, "link": link}
	if record != nil {
		properties["pattern"] = string(record.Pattern)
		link["id"], link["labels"] = string(record.ID), slices.Concat(record.Types, record.Labels)
		if !in.LastSeen.IsZero() {
			row["seen"] = moment(stix.Time(in.LastSeen))
		}
		if in.Type.Network() {
			row["until"] = moment(record.ValidUntil)
		}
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

// known makes a confidence absent if the analysis gave none.
func known(confidence float64) any {
	if confidence == 0 {
		return nil
	}
	return confidence
}

// moment returns a time as Cypher's datetime function reads it.
func moment(t stix.Time) any {
	if t.IsZero() {
		return nil
	}
	return time.Time(t).UTC().Format(time.RFC3339)
}
