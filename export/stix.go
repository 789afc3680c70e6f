package export

import (
	"bufio"
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/stix"
)

// NewObjectWriter returns a Writer that hands over the objects of a STIX bundle
// one by one, each once.
func NewObjectWriter(v stix.Version, opts Options, each func(stix.Object) error) *Writer {
	w := newWriter(opts)
	w.encoder = newSTIX(w, v, each, func() error { return nil })
	return w
}

func newBundle(w *Writer, v stix.Version) encoder {
	out := bufio.NewWriter(w.out)
	bundle := stix.NewEncoder(terminal.EscapeJSON(out), v)
	return newSTIX(w, v, bundle.Encode, func() error { return cmp.Or(bundle.Close(), out.Flush()) })
}

// A stixEncoder makes the objects of a bundle. They are of three kinds. Knowledge
// (techniques, defences, known names, CVEs, targets) holds nothing of any report.
// Indicators are shared by the reports of one marking. The rest belongs to one
// report. A marking is part of an object's id.
type stixEncoder struct {
	*Writer
	version stix.Version
	each    func(stix.Object) error
	finish  func() error
	err     error // the first of each

	sent    map[stix.ID]bool
	pending pendingIndicators
	raised  int // reports whose AMBER+STRICT became RED
}

func newSTIX(w *Writer, v stix.Version, each func(stix.Object) error, finish func() error) *stixEncoder {
	return &stixEncoder{Writer: w, version: v, each: each, finish: finish, sent: map[stix.ID]bool{}}
}

var stixAuthor = stix.NewID(stix.TypeIdentity, "ctimill")

var stixMarkings = map[document.TLP]stix.ID{
	document.TLPClear:       stix.TLPWhite,
	document.TLPGreen:       stix.TLPGreen,
	document.TLPAmber:       stix.TLPAmber,
	document.TLPAmberStrict: stix.TLPAmberStrict,
	document.TLPRed:         stix.TLPRed,
}

func (e *stixEncoder) common(id stix.ID, marking document.TLP) stix.Common {
	c := stix.Common{ID: id, CreatedBy: stixAuthor, Created: stix.Time(epoch)}
	if marking == document.TLPAmberStrict && e.version == stix.V20 {
		marking = document.TLPRed
	}
	if marking != "" {
		c.Markings = []stix.ID{cmp.Or(stixMarkings[marking], stix.TLPRed)}
	}
	return c
}

// begin sends our identity, which comes first in every bundle.
func (e *stixEncoder) begin() {
	if !e.sent[stixAuthor] {
		author := &stix.Identity{Common: e.common(stixAuthor, ""), Name: "ctimill", Class: "system", Description: "Automatic analysis of threat reports."}
		author.CreatedBy = ""
		e.send(author, stamp{base: epoch})
	}
}

// send hands over an object after its markings, unless its id has been sent.
func (e *stixEncoder) send(o stix.Object, s stamp) stix.ID {
	c := o.Properties()
	if e.sent[c.ID] || e.err != nil {
		return c.ID
	}
	for _, id := range c.Markings {
		if !e.sent[id] {
			e.sent[id], e.err = true, e.each(stix.TLPDefinition(id))
		}
	}
	c.Modified = s.of(o)
	e.sent[c.ID], e.err = true, cmp.Or(e.err, e.each(o))
	return c.ID
}

func (e *stixEncoder) close() error {
	e.begin()
	e.sendPending()
	e.noteUndated()
	if e.raised > 0 {
		e.notice("STIX 2.0 has no TLP:AMBER+STRICT: marked %s TLP:RED", view.Count(e.raised, "report"))
	}
	if e.err != nil {
		return e.err
	}
	return e.finish()
}

// A stixReport adds one report to a bundle.
type stixReport struct {
	*stixEncoder
	report *ctimill.Report
	keys   ctimill.RecordKeys

	ids        map[string]stix.ID // of the findings, by the names that claims use
	objects    []stix.ID
	confidence []float64 // of each finding
}

func (e *stixEncoder) add(r *ctimill.Report) error {
	s := &stixReport{stixEncoder: e, report: r, keys: r.Keys(origin(r)), ids: map[string]stix.ID{}}
	if e.sent[s.id(s.keys.Report)] {
		return e.err
	}
	e.begin()
	if r.TLP == document.TLPAmberStrict && e.version == stix.V20 {
		e.raised++
	}
	if r.History != nil {
		for _, revocation := range r.History.Revoked {
			_ = e.revoke(revocation) // the error stays in e
		}
	}
	for _, n := range view.Involved(r) {
		s.found(n.ID, s.addEntity(n), n.Confidence)
	}
	for _, t := range r.Targets {
		s.found(t.Value, s.addTarget(t), t.Confidence)
	}
	for _, t := range r.Techniques {
		s.found(t.ID, s.addTechnique(t), t.Score)
	}
	s.addIndicators()
	s.addRules()
	s.addClaims()
	s.addDefenses()
	s.addReport()
	return e.err
}

// found makes the report refer to a finding, if the bundle has it.
func (s *stixReport) found(name string, id stix.ID, confidence float64) {
	if id == "" {
		return
	}
	if s.objects = append(s.objects, id); name != "" {
		s.ids[name] = id
	}
	if confidence > 0 {
		s.confidence = append(s.confidence, confidence)
	}
}

// percent returns a probability as STIX's confidence. It is never 0, which is not
// written, since platforms take an object without a confidence for certain.
func percent(probability float64) int { return max(1, int(math.Round(100*probability))) }

// moment returns the report's date, and less than a second that is its own.
// OpenCTI merges reports of one title and time, and relationships of one start.
func (s *stixReport) moment() stix.Time {
	return stix.Time(s.report.Published().Add(jitter(s.keys.Report)))
}

func (s *stixReport) addReport() {
	r := s.report
	o := &stix.Report{
		Common: s.common(s.id(s.keys.Report), r.TLP),
		Name:   view.Title(r), Description: description(r), Types: []string{"threat-report"}, Published: s.moment(),
		Objects: slices.Compact(slices.Sorted(slices.Values(s.objects))),
	}
	o.References = []stix.Reference{{Source: "document", Description: "The SHA-256 hash of the analysed document.", ExternalID: r.SHA256}}
	if address := ownAddress(r); address != "" {
		o.References = append(o.References, stix.Reference{Source: "publisher", Description: view.Line(r.Publisher), URL: address})
	}
	if publisher := terminal.Line(r.Publisher); publisher != "" {
		o.CreatedBy = s.addPublisher(publisher)
	}
	for _, t := range []stix.Type{stix.TypeAttackPattern, stix.TypeCampaign, stix.TypeIndicator, stix.TypeMalware, stix.TypeTool, stix.TypeVulnerability} {
		if slices.ContainsFunc(o.Objects, func(id stix.ID) bool { return id.Type() == t }) {
			o.Types = append(o.Types, string(t))
		}
	}
	if len(o.Objects) == 0 {
		o.Objects = []stix.ID{stixAuthor} // a report must refer to something
	}
	// The mean is the share of the findings that can be expected to be right.
	sum := 0.0
	for _, c := range s.confidence {
		sum += c
	}
	if o.Confidence = percent(r.ThreatScore); len(s.confidence) > 0 {
		o.Confidence = percent(sum / float64(len(s.confidence)))
	}
	s.send(o, s.reportStamp())
}

// revoke sends the last version of an object. It has what STIX demands of its
// type, and of the report's words at most the value of an indicator.
func (e *stixEncoder) revoke(r ctimill.Revocation) error {
	const name = "Withdrawn"
	if r.Type != "" && !e.opts.wants(r.Type) || !e.gate.admitTrace(r.TLP) {
		return e.err
	}
	e.begin()
	c := e.common(generation(r.Key, r.Generation), r.TLP)
	c.Revoked = true
	var o stix.Object
	switch r.Key.Type() {
	case stix.TypeReport:
		c.CreatedBy = "" // it was the publisher, who is forgotten
		o = &stix.Report{Common: c, Name: name + " " + c.ID.UUID(), Types: []string{"threat-report"}, Published: stix.Time(epoch), Objects: []stix.ID{stixAuthor}}
	case stix.TypeRelationship:
		o = &stix.Relationship{Common: c, Kind: "related-to", Source: stixAuthor, Target: e.withdrawn(), Start: stix.Time(r.Time.Add(jitter(c.ID)))}
	default:
		in := &stix.Indicator{
			Common: c, Name: name, Description: name + ".", Types: []string{"unknown"}, Pattern: stix.DomainPattern(c.ID.UUID() + ".invalid"),
			ValidFrom: stix.Time(epoch), ValidUntil: stix.Time(r.Time),
		}
		if pattern, ok := stixPattern(r.Type, r.Value); !ok && r.Type != "" {
			return e.err // it was never an indicator of STIX
		} else if r.Value != "" {
			in.Name, in.Pattern = terminal.Line(r.Value), pattern
		}
		if o = in; e.version == stix.V20 {
			in.Types = nil
		}
	}
	e.send(o, stamp{exact: r.Time.Add(e.variant())})
	return e.err
}

// withdrawn returns the object at which revoked relationships end.
func (e *stixEncoder) withdrawn() stix.ID {
	c := e.common(stix.NewID(stix.TypeIdentity, "withdrawn"), "")
	c.Revoked = true
	return e.send(&stix.Identity{Common: c, Name: "Withdrawn by ctimill", Class: "system"}, stamp{base: epoch})
}

// century is how long an indicator that does not expire is valid. OpenCTI gives one
// without an end about a year, and so would revoke an old report's hashes on arrival.
func century(from time.Time) time.Time { return from.AddDate(100, 0, 0) }
