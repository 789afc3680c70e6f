package export

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

type mispEvent struct {
	UUID         string          `json:"uuid"`
	Info         string          `json:"info"`
	Date         string          `json:"date"`
	Timestamp    string          `json:"timestamp"`
	Published    bool            `json:"published"`
	Distribution string          `json:"distribution"`
	ThreatLevel  string          `json:"threat_level_id"`
	Analysis     string          `json:"analysis"`
	Tags         []mispTag       `json:"Tag"`
	Attributes   []mispAttribute `json:"Attribute"`
}

type mispTag struct {
	Name string `json:"name"`
}

type mispAttribute struct {
	UUID          string `json:"uuid"`
	Category      string `json:"category"`
	Type          string `json:"type"`
	Value         string `json:"value"`
	Comment       string `json:"comment,omitempty"`
	Alerts        bool   `json:"to_ids"`
	NoCorrelation bool   `json:"disable_correlation,omitempty"`
	Distribution  string `json:"distribution"`
	Timestamp     string `json:"timestamp"`
}

// The codes of MISP's core format.
const (
	mispOwnOrganisation = "0"
	mispAsEvent         = "5"
	mispLevelUndefined  = "4"
	mispInitialAnalysis = "0"
)

// mispTypes gives the category and the type of attribute for each type of value.
var mispTypes = map[ioc.Type][2]string{
	ioc.Domain:      {"Network activity", "domain"},
	ioc.URL:         {"Network activity", "url"},
	ioc.IPv4:        {"Network activity", "ip-dst"},
	ioc.IPv6:        {"Network activity", "ip-dst"},
	ioc.CIDR:        {"Network activity", "ip-dst"},
	ioc.Email:       {"Network activity", "email"},
	ioc.MD5:         {"Payload delivery", "md5"},
	ioc.SHA1:        {"Payload delivery", "sha1"},
	ioc.SHA256:      {"Payload delivery", "sha256"},
	ioc.SHA512:      {"Payload delivery", "sha512"},
	ioc.CVE:         {"External analysis", "vulnerability"},
	ioc.RegistryKey: {"Artifacts dropped", "regkey"},
	ioc.FilePath:    {"Artifacts dropped", "filename"},
	ioc.FileName:    {"Artifacts dropped", "filename"},
}

// mispGalaxies names the stock galaxy of each type of ATT&CK entity that has one.
var mispGalaxies = map[ctimill.EntityType]string{
	ctimill.Group:   "mitre-intrusion-set",
	ctimill.Malware: "mitre-malware",
	ctimill.Tool:    "mitre-tool",
}

type mispEncoder struct {
	*Writer
	events []map[string]mispEvent
	seen   map[string]bool
	lapsed int // attributes that lost to_ids
}

func newMISP(w *Writer) encoder {
	return &mispEncoder{Writer: w, events: []map[string]mispEvent{}, seen: map[string]bool{}}
}

func (e *mispEncoder) add(r *ctimill.Report) error {
	id := reportID(r)
	if e.seen[id.UUID()] {
		return nil
	}
	event := mispEvent{
		UUID: id.UUID(), Info: view.Title(r), Date: view.Date(published(r)), Timestamp: strconv.FormatInt(e.opts.Now.Unix(), 10),
		Distribution: mispOwnOrganisation, ThreatLevel: mispLevelUndefined, Analysis: mispInitialAnalysis,
		Tags: mispTags(r), Attributes: []mispAttribute{},
	}
	attach := func(a mispAttribute) {
		a.UUID = stix.NewID("attribute", event.UUID, a.Type, a.Value).UUID()
		a.Distribution, a.Timestamp = mispAsEvent, event.Timestamp
		event.Attributes = append(event.Attributes, a)
	}
	if address := ownAddress(r); address != "" {
		attach(mispAttribute{Category: "External analysis", Type: "link", Value: address, Comment: "The report"})
	}
	if text := description(r); text != "" {
		attach(mispAttribute{Category: "External analysis", Type: "text", Value: view.Shorten(text, 16000), Comment: "Summary", NoCorrelation: true})
	}
	for _, in := range r.Indicators {
		kind, ok := mispTypes[in.Type]
		if !ok {
			kind = [2]string{"Other", "other"}
		}
		a := mispAttribute{Category: kind[0], Type: kind[1], Value: in.Value, Alerts: blockable(in.Type)}
		a.Comment = view.Join(": ", string(in.Kind), view.Line(in.FileName), view.Quote(in.Evidence.Text))
		if e.retired(r, in.Type) {
			a.Alerts = false
			a.Comment += " (expired " + view.Date(e.validUntil(r, in.Type)) + ")"
			e.lapsed++
		}
		attach(a)
	}
	e.seen[event.UUID] = true
	e.events = append(e.events, map[string]mispEvent{"Event": event})
	return nil
}

// mispTags returns the marking, the techniques, and those entities of which the
// report claims something. On an event a tag reads as attribution, which a
// passing mention does not support.
func mispTags(r *ctimill.Report) []mispTag {
	tags := []mispTag{}
	if r.TLP != "" {
		tags = append(tags, mispTag{"tlp:" + string(r.TLP)})
	}
	galaxy := func(name, value, id string) {
		tags = append(tags, mispTag{fmt.Sprintf(`misp-galaxy:%s="%s - %s"`, name, value, id)})
	}
	for _, t := range r.Techniques {
		galaxy("mitre-attack-pattern", t.Name, t.ID)
	}
	involved := map[string]bool{}
	for _, c := range r.Claims {
		involved[c.Source], involved[c.Target] = true, true
	}
	for _, n := range r.Entities {
		inTitle := strings.Contains(r.Title, n.Name)
		if name, ok := mispGalaxies[n.Type]; ok && attackURL(n.ID) != "" && (involved[n.ID] || inTitle) {
			galaxy(name, n.Name, n.ID)
		}
	}
	return tags
}

func (e *mispEncoder) close() error {
	e.noteUndated()
	if e.lapsed > 0 {
		e.notice("to_ids is off for %s; --include-expired or a longer --lifetime keeps it on", view.Count(e.lapsed, "expired address"))
	}
	if len(e.events) == 1 {
		return e.writeJSON(e.events[0])
	}
	return e.writeJSON(map[string]any{"response": e.events})
}
