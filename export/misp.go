package export

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/ioc/rules"
	"github.com/ctimill/ctimill/stix"
)

// A mispHead is what a feed's manifest says of an event.
type mispHead struct {
	Info        string    `json:"info"`
	Date        string    `json:"date"`
	Timestamp   int64     `json:"timestamp,string"`
	ThreatLevel string    `json:"threat_level_id"`
	Analysis    string    `json:"analysis"`
	Creator     mispOrg   `json:"Orgc"`
	Tags        []mispTag `json:"Tag"`
}

type mispEvent struct {
	UUID string `json:"uuid"`
	mispHead
	Published    bool   `json:"published"`
	Distribution string `json:"distribution"`

	attributes iter.Seq[mispAttribute]
}

type mispOrg struct {
	Name string `json:"name"`
	UUID string `json:"uuid"`
}

var mispCreator = mispOrg{"ctimill", stixAuthor.UUID()}

type mispAttribute struct {
	UUID string `json:"uuid"`
	mispType
	Value         string `json:"value"`
	Comment       string `json:"comment,omitempty"`
	Alerts        bool   `json:"to_ids"`
	Deleted       bool   `json:"deleted"`
	NoCorrelation bool   `json:"disable_correlation,omitempty"`
	Distribution  string `json:"distribution"`
	Timestamp     int64  `json:"timestamp,string"`
}

type mispType struct {
	Category string `json:"category"`
	Type     string `json:"type"`
}

// The codes of MISP's core format, and the size in bytes of its longest value.
const (
	mispOwnOrganisation = "0"
	mispAsEvent         = "5"
	mispLevelUndefined  = "4"
	mispInitialAnalysis = "0"
	mispMaxValue        = 65535
)

var mispTypes = map[ioc.Type]mispType{
	ioc.Domain:      {"Network activity", "domain"},
	ioc.URL:         {"Network activity", "url"},
	ioc.IPv4:        {"Network activity", "ip-dst"},
	ioc.IPv6:        {"Network activity", "ip-dst"},
	ioc.CIDR:        {"Network activity", "ip-dst"},
	ioc.Email:       {"Network activity", "email"},
	ioc.JA3:         {"Network activity", "ja3-fingerprint-md5"},
	ioc.JA3S:        {"Network activity", "text"},
	ioc.JA4:         {"Network activity", "text"},
	ioc.MD5:         {"Payload delivery", "md5"},
	ioc.SHA1:        {"Payload delivery", "sha1"},
	ioc.SHA256:      {"Payload delivery", "sha256"},
	ioc.SHA512:      {"Payload delivery", "sha512"},
	ioc.ImportHash:  {"Payload delivery", "imphash"},
	ioc.CVE:         {"External analysis", "vulnerability"},
	ioc.RegistryKey: {"Artifacts dropped", "regkey"},
	ioc.FilePath:    {"Artifacts dropped", "filename"},
	ioc.FileName:    {"Artifacts dropped", "filename"},
	ioc.Mutex:       {"Artifacts dropped", "mutex"},
	ioc.Bitcoin:     {"Financial fraud", "btc"},
	ioc.Monero:      {"Financial fraud", "xmr"},
	ioc.Ethereum:    {"Financial fraud", "text"},
}

func mispTypeOf(t ioc.Type, value string) mispType {
	if t == ioc.Certificate {
		return mispType{"Network activity", "x509-fingerprint-" + string(certificateHash(value))}
	}
	return cmp.Or(mispTypes[t], mispType{"Other", "other"})
}

var mispRuleTypes = map[rules.Language]mispType{
	rules.YARA:  {"Payload installation", "yara"},
	rules.Sigma: {"Payload installation", "sigma"},
	rules.Snort: {"Network activity", "snort"},
}

func newEvent(origin string, date, changed time.Time) *mispEvent {
	return &mispEvent{
		UUID: stix.NewID(stix.TypeReport, origin).UUID(), Distribution: mispOwnOrganisation,
		mispHead: mispHead{Date: view.Date(date), Timestamp: changed.Unix(), ThreatLevel: mispLevelUndefined, Analysis: mispInitialAnalysis, Creator: mispCreator},
	}
}

// attributeID returns the UUID of the attribute that has a key in the event.
func (e *mispEvent) attributeID(key string) string {
	return stix.NewID("attribute", e.UUID, key).UUID()
}

// The keys of the attributes that are no findings.
const (
	mispSummary = "summary"
	mispLink    = "link"
)

// deleted returns the attribute that takes back the one with a key. The value can be unknown.
func (e *mispEvent) deleted(key string, t ioc.Type, value string) mispAttribute {
	a := mispAttribute{UUID: e.attributeID(key), mispType: mispTypeOf(t, value), Value: mispValue(t, value), Deleted: true, NoCorrelation: true}
	if value == "" {
		a.mispType, a.Value = mispType{"Other", "text"}, "Withdrawn "+a.UUID
	}
	return a
}

// write writes the event an attribute at a time, without a line feed.
func (e *mispEvent) write(w io.Writer) error {
	var line bytes.Buffer
	write := func(before string, v any, cut string) error {
		line.Reset()
		line.WriteString(before)
		err := terminal.WriteJSON(&line, v)
		_, writeErr := w.Write(bytes.TrimSuffix(line.Bytes(), []byte(cut)))
		return cmp.Or(err, writeErr)
	}
	if err := write(`{"Event":`, e, "}\n"); err != nil {
		return err
	}
	_, _ = io.WriteString(w, `,"Attribute":[`) // the last write returns its error
	comma := ""
	for a := range e.attributes {
		a.Distribution, a.Timestamp = mispAsEvent, e.Timestamp
		if err := write(comma, a, "\n"); err != nil {
			return err
		}
		comma = ","
	}
	_, err := io.WriteString(w, "]}}")
	return err
}

// mispEvents makes events of reports, for a file or a feed.
type mispEvents struct {
	*Writer
	seen      map[string]bool // by origin
	standings map[standing]int
	tooLong   int // rules
}

func newMISPEvents(w *Writer) mispEvents {
	return mispEvents{Writer: w, seen: map[string]bool{}, standings: map[standing]int{}}
}

// event returns nil for a report that it has had before.
func (e *mispEvents) event(r *ctimill.Report) *mispEvent {
	if e.seen[origin(r)] {
		return nil
	}
	e.seen[origin(r)] = true
	// MISP takes only an event whose time is newer, and an expiry is a change too.
	changed, gone := cmp.Or(r.Analyzed, e.opts.Now), []ctimill.Withdrawal(nil)
	if r.History != nil {
		changed, gone = r.History.Modified, e.gone(r.History.Withdrawn, r.History.Revoked)
	}
	for _, in := range r.Indicators {
		s := e.standing(r, in)
		if e.standings[s]++; s == lapsed && e.validUntil(r, in).After(changed) {
			changed = e.validUntil(r, in)
		}
	}
	keys := r.Keys(origin(r))
	ruleOf := map[string]hbksl.Rule{}
	for i, rule := range r.Rules {
		if ruleOf[string(keys.Rules[i])] = rule; len(rule.Text) > mispMaxValue {
			e.tooLong++
		}
	}
	event := newEvent(origin(r), r.Published(), changed)
	event.Info, event.Tags = narrowText(view.Title(r)), mispTags(r)
	event.attributes = func(yield func(mispAttribute) bool) {
		// What is deleted comes first, since MISP refuses a value that the event still has.
		for _, w := range gone {
			if _, back := ruleOf[w.Key]; !back && !yield(event.deleted(w.Key, w.Type, w.Value)) {
				return
			}
		}
		for key, a := range e.findings(r, keys) {
			if a.UUID, a.Comment = event.attributeID(key), narrowText(a.Comment); !yield(a) {
				return
			}
		}
	}
	return event
}

// gone returns the values and the rules that a report no longer has, each once.
func (e *mispEvents) gone(withdrawn []ctimill.Withdrawal, revoked []ctimill.Revocation) []ctimill.Withdrawal {
	all := without(withdrawn, func(w ctimill.Withdrawal) bool { return !e.opts.wants(w.Type) || !e.gate.admitTrace(w.TLP) })
	for _, r := range revoked {
		isRule := r.Key.Type() == stix.TypeIndicator && r.Type == ""
		if isRule && r.Generation == 0 && e.gate.admitTrace(r.TLP) {
			all = append(all, ctimill.Withdrawal{Key: string(r.Key)})
		}
	}
	return all
}

// findings yields the attributes of a report by their keys, its brief first.
func (e *mispEvents) findings(r *ctimill.Report, keys ctimill.RecordKeys) iter.Seq2[string, mispAttribute] {
	return func(yield func(string, mispAttribute) bool) {
		if text := narrowText(view.Shorten(description(r), mispMaxValue/4)); text != "" &&
			!yield(mispSummary, mispAttribute{mispType: mispType{"External analysis", "text"}, Value: text, Comment: view.Join(" of the report by ", "Summary", view.Line(r.Publisher)), NoCorrelation: true}) {
			return
		}
		if address := ownAddress(r); address != "" && !yield(mispLink, mispAttribute{mispType: mispType{"External analysis", "link"}, Value: address, Comment: "The report"}) {
			return
		}
		indicated := view.Indicated(r)
		for _, list := range [][]hbksl.Indicator{r.Indicators, r.Fingerprints} {
			for _, in := range list {
				if !yield(ctimill.IndicatorKey(in.Type, in.Value, r.TLP), e.attribute(r, in, indicated[in.Value])) {
					return
				}
			}
		}
		sent := map[stix.ID]bool{}
		for i, rule := range r.Rules {
			a := mispAttribute{mispType: mispRuleTypes[rule.Language], Value: narrowText(rule.Text), Comment: view.Line(rule.Name), Alerts: e.opts.IncludeHeld, NoCorrelation: true}
			if len(rule.Text) <= mispMaxValue && !sent[keys.Rules[i]] && !yield(string(keys.Rules[i]), a) {
				return
			}
			sent[keys.Rules[i]] = true
		}
	}
}

func (e *mispEvents) attribute(r *ctimill.Report, in hbksl.Indicator, indicates string) mispAttribute {
	a := mispAttribute{mispType: mispTypeOf(in.Type, in.Value), Value: mispValue(in.Type, in.Value)}
	kind := string(in.Kind)
	if a.Type == "text" {
		kind = string(in.Type)
	}
	a.Comment = view.Join(": ", view.Join(", ", kind, indicates, view.Ports(in)), view.Line(in.FileName), view.Quote(in.Evidence.Text))
	switch e.standing(r, in) {
	case active:
		a.Alerts = true
	case lapsed:
		a.Comment += " (expired " + view.Date(e.validUntil(r, in)) + ")"
	case held:
		a.Comment += " (" + view.Join(": ", "review before blocking", view.Line(in.Caution)) + ")"
	}
	return a
}

// isWide reports whether a character takes four bytes, which MISP's database cannot hold.
func isWide(c rune) bool { return c > 0xFFFF }

func narrowText(s string) string {
	return strings.Map(func(c rune) rune {
		if isWide(c) {
			return unicode.ReplacementChar
		}
		return c
	}, s)
}

// mispValue returns a value without wide characters. A URL keeps its meaning.
func mispValue(t ioc.Type, value string) string {
	if !strings.ContainsFunc(value, isWide) {
		return value
	}
	var b strings.Builder
	for _, c := range value {
		switch {
		case !isWide(c):
			b.WriteRune(c)
		case t == ioc.URL:
			b.WriteString(url.PathEscape(string(c)))
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return b.String()
}

func (e *mispEvents) tell() {
	e.noteUndated()
	if n := e.standings[lapsed]; n > 0 {
		e.notice("to_ids is off for %s; --include-expired or a longer --lifetime keeps it on", view.Count(n, "expired address"))
	}
	if n := e.standings[held]; n > 0 {
		e.notice("to_ids is off for %s held back for review; --include-held turns it on", view.Count(n, "value"))
	}
	if e.tooLong > 0 {
		e.notice("left out %s too long for MISP", view.Count(e.tooLong, "rule"))
	}
}

// A mispEncoder writes one event as it is, and any other number as a list.
type mispEncoder struct {
	mispEvents
	buffered *bufio.Writer // it keeps the first error for Flush
	first    *mispEvent    // held until it is known whether it is alone
}

func newMISP(w *Writer) encoder {
	return &mispEncoder{mispEvents: newMISPEvents(w), buffered: bufio.NewWriter(w.out)}
}

func (e *mispEncoder) add(r *ctimill.Report) error {
	event := e.event(r)
	if event == nil {
		return nil
	}
	if len(e.seen) == 1 {
		e.first = event
		return nil
	}
	if e.first != nil {
		_, _ = e.buffered.WriteString(`{"response":[`)
		_, e.first = e.first.write(e.buffered), nil
	}
	_ = e.buffered.WriteByte(',')
	return event.write(e.buffered)
}

func (e *mispEncoder) close() error {
	e.tell()
	switch len(e.seen) {
	case 0:
		_, _ = e.buffered.WriteString(`{"response":[]}`)
	case 1:
		_ = e.first.write(e.buffered)
	default:
		_, _ = e.buffered.WriteString("]}")
	}
	_ = e.buffered.WriteByte('\n')
	return e.buffered.Flush()
}
