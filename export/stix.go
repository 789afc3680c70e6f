package export

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// A stixEncoder gathers one bundle. Its objects are of two kinds. Public ones
// (techniques, defences, groups, software, CVEs) hold nothing from any report
// and are shared by all. The others quote a report and carry its marking, which
// is part of their id: reports share them only under the same marking.
type stixEncoder struct {
	*Writer
	bundle stix.Bundle
	known  map[stix.ID]stix.Object
	raised int // reports whose AMBER+STRICT became RED
}

var stixAuthor = stix.NewID(stix.TypeIdentity, "ctimill")

var stixMarkings = map[document.TLP]stix.ID{
	document.TLPClear:       stix.TLPWhite,
	document.TLPGreen:       stix.TLPGreen,
	document.TLPAmber:       stix.TLPAmber,
	document.TLPAmberStrict: stix.TLPAmberStrict,
	document.TLPRed:         stix.TLPRed,
}

// STIXObjects returns the objects of the bundle that holds just one report.
func STIXObjects(r *ctimill.Report, v stix.Version, opts Options) []stix.Object {
	e := newSTIX(&Writer{opts: opts.withDefaults()}, v)
	_ = e.add(r) // it only gathers, and cannot fail
	return e.bundle.Objects
}

func newSTIX(w *Writer, v stix.Version) *stixEncoder {
	e := &stixEncoder{Writer: w, bundle: stix.Bundle{Version: v}, known: map[stix.ID]stix.Object{}}
	author := &stix.Identity{Common: e.public(stixAuthor), Name: "ctimill", Class: "system", Description: "Automatic analysis of threat reports."}
	author.CreatedBy = ""
	e.put(author)
	return e
}

func (e *stixEncoder) public(id stix.ID, references ...stix.Reference) stix.Common {
	now := stix.Time(e.opts.Now)
	return stix.Common{ID: id, CreatedBy: stixAuthor, Created: now, Modified: now, References: references}
}

// put adds an object, unless the bundle has its id.
func (e *stixEncoder) put(o stix.Object) {
	if id := o.Properties().ID; e.known[id] == nil {
		e.known[id] = o
		e.bundle.Objects = append(e.bundle.Objects, o)
	}
}

func (e *stixEncoder) close() error {
	e.noteUndated()
	if e.raised > 0 {
		e.notice("STIX 2.0 has no TLP:AMBER+STRICT: marked %s TLP:RED", view.Count(e.raised, "report"))
	}
	return e.bundle.Write(terminal.EscapeJSON(e.out))
}

// A stixReport adds one report to a bundle.
type stixReport struct {
	*stixEncoder
	report  *ctimill.Report
	marking stix.ID
	objects []stix.ID
	ids     map[string]stix.ID // of the findings, by the names that claims use
}

func (e *stixEncoder) add(r *ctimill.Report) error {
	s := &stixReport{stixEncoder: e, report: r, marking: stixMarkings[r.TLP], ids: map[string]stix.ID{}}
	if e.known[reportID(r)] != nil {
		return nil
	}
	if s.marking == stix.TLPAmberStrict && e.bundle.Version == stix.V20 {
		s.marking = stix.TLPRed
		e.raised++
	}
	for _, in := range r.Indicators {
		s.addIndicator(in)
	}
	for _, n := range r.Entities {
		s.addEntity(n)
	}
	for _, t := range r.Techniques {
		s.addTechnique(t)
	}
	for _, c := range r.Claims {
		if source, target := s.ids[c.Source], s.ids[c.Target]; source != "" && target != "" {
			id := stix.NewID(stix.TypeRelationship, string(c.Relation), string(source), string(target), r.SHA256)
			kind := string(c.Relation)
			if source.Type() == stix.TypeTool {
				kind = "related-to" // STIX lets a tool use nothing but infrastructure
			}
			s.refer(&stix.Relationship{Common: s.marked(id), Kind: kind, Source: source, Target: target, Description: view.Quote(c.Evidence.Text)})
		}
	}
	s.addReport()
	return nil
}

func (s *stixReport) marked(id stix.ID, references ...stix.Reference) stix.Common {
	c := s.public(id, references...)
	if s.marking != "" {
		c.Markings = []stix.ID{s.marking}
	}
	return c
}

// refer adds an object to the bundle and to the report.
func (s *stixReport) refer(o stix.Object) stix.ID {
	s.put(o)
	s.objects = append(s.objects, o.Properties().ID)
	return o.Properties().ID
}

func (s *stixReport) addReport() {
	r := s.report
	source := stix.Reference{Source: "document", Description: "The SHA-256 hash of the analysed document.", ExternalID: r.SHA256}
	references := []stix.Reference{source}
	if address := ownAddress(r); address != "" {
		references = append(references, stix.Reference{Source: "publisher", Description: view.Line(r.Publisher), URL: address})
	}
	slices.Sort(s.objects)
	s.objects = slices.Compact(s.objects)
	types := []string{"threat-report"}
	for _, t := range []stix.Type{stix.TypeAttackPattern, stix.TypeCampaign, stix.TypeIndicator, stix.TypeMalware, stix.TypeTool, stix.TypeVulnerability} {
		if slices.ContainsFunc(s.objects, func(id stix.ID) bool { return id.Type() == t }) {
			types = append(types, string(t))
		}
	}
	if len(s.objects) == 0 {
		s.objects = []stix.ID{stixAuthor} // a report must refer to something
	}
	s.put(&stix.Report{
		Common: s.marked(reportID(r), references...),
		Name:   view.Title(r), Description: description(r), Types: types, Published: stix.Time(published(r)), Objects: s.objects,
	})
}

func (s *stixReport) addIndicator(in hbksl.Indicator) {
	if in.Type == ioc.CVE {
		common := s.public(stix.NewID(stix.TypeVulnerability, in.Value), stix.Reference{Source: "cve", ExternalID: in.Value})
		s.refer(&stix.Vulnerability{Common: common, Name: in.Value})
		return
	}
	pattern, ok := stixPattern(in)
	if !ok {
		return
	}
	o := &stix.Indicator{
		Common:      s.marked(stix.NewID(stix.TypeIndicator, string(pattern), string(s.marking))),
		Name:        terminal.Line(in.Value),
		Description: view.Join("\n\n", view.Quote(in.Evidence.Text), summary(s.report), "From: "+view.Title(s.report), ageCaveat(s.report)),
		Types:       []string{indicatorType(in.Kind, s.bundle.Version)},
		Pattern:     pattern,
		ValidFrom:   stix.Time(published(s.report)),
		ValidUntil:  stix.Time(s.validUntil(s.report, in.Type)),
		Confidence:  int(math.Round(100 * in.Confidence)),
	}
	if in.Kind != "" {
		o.Labels = []string{string(in.Kind)}
	}
	if earlier, ok := s.known[o.ID].(*stix.Indicator); ok {
		mergeIndicator(earlier, o)
	}
	s.ids[in.Value] = s.refer(o)
}

// mergeIndicator makes o cover a second report too. The newer one describes it.
func mergeIndicator(o, other *stix.Indicator) {
	if time.Time(other.ValidUntil).After(time.Time(o.ValidUntil)) {
		o.ValidUntil, o.Description = other.ValidUntil, other.Description
	}
	if time.Time(other.ValidFrom).Before(time.Time(o.ValidFrom)) {
		o.ValidFrom = other.ValidFrom
	}
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(append(a, b...)))) }
	o.Types, o.Labels = union(o.Types, other.Types), union(o.Labels, other.Labels)
	o.Confidence = max(o.Confidence, other.Confidence)
}

var stixHashes = map[ioc.Type]stix.Hash{ioc.MD5: stix.MD5, ioc.SHA1: stix.SHA1, ioc.SHA256: stix.SHA256, ioc.SHA512: stix.SHA512}

func stixPattern(in hbksl.Indicator) (stix.Pattern, bool) {
	switch in.Type {
	case ioc.Domain:
		return stix.DomainPattern(in.Value), true
	case ioc.URL:
		return stix.URLPattern(in.Value), true
	case ioc.Email:
		return stix.EmailPattern(in.Value), true
	case ioc.IPv4, ioc.IPv6, ioc.CIDR:
		return stix.IPPattern(in.Value), true
	case ioc.FileName, ioc.FilePath:
		return stix.FilePattern(in.Value), true
	case ioc.RegistryKey:
		return stix.RegistryKeyPattern(in.Value), true
	}
	hash, ok := stixHashes[in.Type]
	return stix.HashPattern(hash, in.Value), ok
}

// indicatorType returns the word of indicator-type-ov for a kind. STIX 2.0
// follows Table 2 of the GCO paper, and 2.1 the standard's meanings.
func indicatorType(kind hbksl.Kind, v stix.Version) string {
	switch paper := v == stix.V20; {
	case kind == "compromised", paper && (kind == "backdoor" || kind == "downloader" || kind == "indicator"):
		return "compromised"
	case kind == "proxy", paper && kind == "botnet":
		return "anonymization"
	case kind == "scanner" && !paper, paper && kind == "spam":
		return "anomalous-activity"
	}
	return "malicious-activity"
}

func attackReferences(id string) []stix.Reference {
	if address := attackURL(id); address != "" {
		return []stix.Reference{{Source: "mitre-attack", ExternalID: id, URL: address}}
	}
	return nil
}

func (s *stixReport) addEntity(n ctimill.Entity) {
	common := func(t stix.Type) stix.Common { return s.public(stix.NewID(t, n.ID), attackReferences(n.ID)...) }
	var o stix.Object
	switch n.Type {
	case ctimill.Group:
		o = &stix.IntrusionSet{Common: common(stix.TypeIntrusionSet), Name: n.Name, Aliases: n.Aliases}
	case ctimill.Campaign:
		o = &stix.Campaign{Common: common(stix.TypeCampaign), Name: n.Name, Aliases: n.Aliases}
	case ctimill.Tool:
		o = &stix.Tool{Common: common(stix.TypeTool), Name: n.Name, Aliases: n.Aliases}
	default:
		o = &stix.Malware{Common: common(stix.TypeMalware), Name: n.Name, Aliases: n.Aliases, IsFamily: true}
	}
	s.ids[n.ID] = s.refer(o)
}

// addTechnique adds a technique and its defences. The defences are knowledge
// and not findings, so the report does not refer to them.
func (s *stixReport) addTechnique(t ctimill.Technique) {
	o := &stix.AttackPattern{Common: s.public(stix.NewID(stix.TypeAttackPattern, t.ID), attackReferences(t.ID)...), Name: t.Name}
	for _, tactic := range t.Tactics {
		o.Phases = append(o.Phases, stix.Phase{Chain: "mitre-" + strings.TrimPrefix(t.Domain, "enterprise-"), Name: tactic})
	}
	s.ids[t.ID] = s.refer(o)
	for _, d := range slices.Concat(t.Countermeasures, t.Mitigations) {
		references := attackReferences(d.ID)
		if references == nil {
			references = []stix.Reference{{Source: "mitre-d3fend", ExternalID: d.ID}}
		}
		defense := &stix.CourseOfAction{Common: s.public(stix.NewID(stix.TypeCourseOfAction, d.ID), references...), Name: d.Name}
		s.put(defense)
		link := &stix.Relationship{Common: s.public(stix.NewID(stix.TypeRelationship, "mitigates", d.ID, t.ID)), Kind: "mitigates", Source: defense.ID, Target: o.ID}
		if len(d.Artifacts) > 0 {
			link.Description = view.Join(": ", d.Tactic, strings.Join(d.Artifacts, ", "))
		}
		s.put(link)
	}
}
