package export

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// A source is what the indicators of a report need of it.
type source struct {
	id       string
	marking  document.TLP
	context  string // the end of their descriptions
	date     time.Time
	analyzed time.Time
}

func (s *stixReport) sourceOf(r *ctimill.Report) *source {
	return &source{
		id: r.SHA256, marking: r.TLP, date: r.Published(), analyzed: cmp.Or(r.Analyzed, s.opts.Now),
		context: view.Join("\n\n", view.Summary(r), "From: "+view.Title(r), ageCaveat(r)),
	}
}

// A sharedIndicator is a value over all the reports of a marking that have it.
// The newest of them describes it.
type sharedIndicator struct {
	id          stix.ID
	first, last time.Time

	source     *source
	typ        ioc.Type
	value      string
	kind       hbksl.Kind
	evidence   string
	confidence float64
	held       bool
}

func (o *sharedIndicator) describe(s *source, in hbksl.Indicator) {
	o.source, o.typ, o.value, o.kind, o.evidence, o.confidence, o.held = s, in.Type, in.Value, in.Kind, in.Evidence.Text, in.Confidence, view.Held(in)
}

// pendingIndicators are those of which no store gives the sum, so that any later
// report can add to them.
type pendingIndicators struct {
	byID  map[stix.ID]*sharedIndicator
	order []*sharedIndicator
}

func (p *pendingIndicators) add(id stix.ID, s *source, in hbksl.Indicator, seen time.Time) {
	o := p.byID[id]
	if o == nil {
		if p.byID == nil {
			p.byID = map[stix.ID]*sharedIndicator{}
		}
		o = &sharedIndicator{id: id, first: seen, last: seen}
		p.byID[id], p.order = o, append(p.order, o)
	}
	if o.source == nil || cmp.Or(s.date.Compare(o.source.date), cmp.Compare(o.source.id, s.id)) > 0 {
		o.describe(s, in)
	}
	if seen.Before(o.first) {
		o.first = seen
	}
	if seen.After(o.last) {
		o.last = seen
	}
}

func (e *stixEncoder) sendPending() {
	for _, o := range e.pending.order {
		e.send(e.indicator(o), stamp{base: before(o.last, o.source.analyzed)})
	}
}

func (s *stixReport) addIndicators() {
	r, own := s.report, s.sourceOf(s.report)
	newer := map[*ctimill.Report]map[string]hbksl.Indicator{}
	for _, list := range [][]hbksl.Indicator{r.Indicators, r.Fingerprints} {
		for _, in := range list {
			if in.Type == ioc.CVE {
				s.found(in.Value, s.addVulnerability(in.Value), in.Confidence)
			} else if _, ok := stixPattern(in.Type, in.Value); ok {
				s.found(in.Value, s.addIndicator(own, in, newer), in.Confidence)
			}
		}
	}
}

// addIndicator adds one value. Newer holds the values of the report that the store gave last.
func (s *stixReport) addIndicator(own *source, in hbksl.Indicator, newer map[*ctimill.Report]map[string]hbksl.Indicator) stix.ID {
	r := s.report
	id := s.id(ctimill.IndicatorID(in.Type, in.Value, r.TLP))
	if s.sent[id] {
		return id
	}
	if r.History == nil || r.History.Sightings[in.Value].Reports == 0 {
		s.pending.add(id, own, in, r.Seen(in))
		return id
	}
	sighting := r.History.Sightings[in.Value]
	o := &sharedIndicator{id: id, first: sighting.First, last: sighting.Last}
	if o.describe(own, in); sighting.Reports > 1 && r.History.Latest != nil {
		latest, err := r.History.Latest(in.Value)
		if s.err = cmp.Or(s.err, err); latest != nil {
			if newer[latest] == nil {
				clear(newer)
				newer[latest] = map[string]hbksl.Indicator{}
				for _, other := range slices.Concat(latest.Indicators, latest.Fingerprints) {
					newer[latest][other.Value] = other
				}
			}
			o.describe(s.sourceOf(latest), newer[latest][in.Value])
		}
	}
	return s.send(s.indicator(o), s.stored(before(o.last, o.source.analyzed), sighting.Created, sighting.Modified))
}

func (e *stixEncoder) indicator(shared *sharedIndicator) *stix.Indicator {
	o := &stix.Indicator{
		Common: e.common(shared.id, shared.source.marking),
		Name:   terminal.Line(shared.value), Description: quotable(shared.source.marking, view.Join("\n\n", view.Quote(shared.evidence), shared.source.context)),
		Types:     []string{indicatorType(shared.kind, e.version)},
		ValidFrom: stix.Time(shared.first), ValidUntil: stix.Time(century(shared.last)),
	}
	o.Pattern, _ = stixPattern(shared.typ, shared.value)
	o.Confidence = percent(shared.confidence)
	if shared.typ.Network() {
		o.ValidUntil = stix.Time(shared.last.AddDate(0, 0, e.opts.Lifetime))
	}
	if shared.kind != "" {
		o.Labels = []string{string(shared.kind)}
	}
	if shared.held && e.version == stix.V21 {
		o.Labels = append(o.Labels, "review-before-blocking")
	}
	return o
}

// quotable returns a report's words for any object but the report itself. OpenCTI
// merges such objects whatever their markings, so restricted words stay out.
func quotable(marking document.TLP, words string) string {
	if Restricted(marking) {
		return "See the report."
	}
	return words
}

// addRules adds the report's own detection rules, which only STIX 2.1 can hold.
func (s *stixReport) addRules() {
	if s.version == stix.V20 {
		return
	}
	r := s.report
	for i, rule := range r.Rules {
		s.found("", s.send(&stix.Indicator{
			Common: s.common(s.id(s.keys.Rules[i]), r.TLP),
			Name:   cmp.Or(terminal.Line(rule.Name), "Unnamed rule"), Description: "A rule that the report prints.", Types: []string{"malicious-activity"},
			Language: string(rule.Language), Pattern: stix.Pattern(rule.Text),
			ValidFrom: stix.Time(r.Published()), ValidUntil: stix.Time(century(r.Published())),
		}, s.findingStamp()), 0)
	}
}

var stixHashes = map[ioc.Type]stix.Hash{ioc.MD5: stix.MD5, ioc.SHA1: stix.SHA1, ioc.SHA256: stix.SHA256, ioc.SHA512: stix.SHA512}

// stixPaths gives what the patterns of the simpler types compare. STIX has no
// objects for wallets and TLS fingerprints, so theirs are custom ones.
var stixPaths = map[ioc.Type]string{
	ioc.Mutex:      "mutex:name",
	ioc.ImportHash: "file:extensions.'windows-pebinary-ext'.imphash",
	ioc.JA3:        "x-tls-fingerprint:ja3",
	ioc.JA3S:       "x-tls-fingerprint:ja3s",
	ioc.JA4:        "x-tls-fingerprint:ja4",
	ioc.Bitcoin:    "x-cryptocurrency-wallet:value",
	ioc.Ethereum:   "x-cryptocurrency-wallet:value",
	ioc.Monero:     "x-cryptocurrency-wallet:value",
}

func stixPattern(t ioc.Type, value string) (stix.Pattern, bool) {
	switch t {
	case ioc.Domain:
		return stix.DomainPattern(value), true
	case ioc.URL:
		return stix.URLPattern(value), true
	case ioc.Email:
		return stix.EmailPattern(value), true
	case ioc.IPv4, ioc.IPv6, ioc.CIDR:
		return stix.IPPattern(value), true
	case ioc.FileName, ioc.FilePath:
		return stix.FilePattern(value), true
	case ioc.RegistryKey:
		return stix.RegistryKeyPattern(value), true
	case ioc.Certificate:
		return stix.ValuePattern("x509-certificate:hashes.'"+string(stixHashes[certificateHash(value)])+"'", value), true
	}
	if path, ok := stixPaths[t]; ok {
		return stix.ValuePattern(path, value), true
	}
	hash, ok := stixHashes[t]
	return stix.HashPattern(hash, value), ok
}

// certificateHash tells the algorithm of a certificate's fingerprint by its length.
func certificateHash(hex string) ioc.Type {
	return cmp.Or(map[int]ioc.Type{32: ioc.MD5, 40: ioc.SHA1}[len(hex)], ioc.SHA256)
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
