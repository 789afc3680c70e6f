// Package hbksl decides which of the values in a document are indicators of
// compromise, by HTML-based key sentence location (HBKSL).
//
// [Extract] does the whole job, and an [Allowlist] holds a user's exclusions.
// The groups, key sentences and keywords of section 4.4 of the GCO paper are
// features of a [Model], which [Train] fits; [ByKeywords] is the paper's method
// alone. The package expects English.
package hbksl

import (
	"time"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/ioc/rules"
)

// A Result holds the verdict on every value of a document, in order of first
// appearance. A value appears once.
type Result struct {
	Indicators []Indicator `json:"indicators"`
	Rejected   []Indicator `json:"rejected"`
	// Fingerprints are the import hashes and the fingerprints of certificates
	// and TLS programs. They look like file hashes, and harmless software can
	// share them, so they stand apart: they are for hunting, not for blocking.
	Fingerprints []Indicator `json:"fingerprints,omitempty"`
	Rules        []Rule      `json:"rules,omitempty"`
}

// An Indicator is a value with the grounds on which it was kept or rejected.
type Indicator struct {
	Type  ioc.Type `json:"type"`
	Value string   `json:"value"` // refanged, with hosts and hashes in lower case
	// Ports are those written after a domain or an IP address, in rising order.
	Ports []int `json:"ports,omitempty"`

	Kind       Kind      `json:"kind,omitempty"`      // of a kept value
	Rejection  Rejection `json:"rejection,omitempty"` // of a rejected one
	Confidence float64   `json:"confidence"`          // the probability that the value is an indicator
	Reason     string    `json:"reason"`              // what weighed most, in plain words

	// Handling is set for a kept address or file hash, and Caution says why
	// one needs review. Ask [Indicator.SafeToBlock].
	Handling Handling `json:"handling,omitempty"`
	Caution  string   `json:"caution,omitempty"`

	// Evidence is the sentence, heading or column header that decided.
	Evidence document.Passage `json:"evidence"`
	// Places are the value's occurrences, as written, in the document's text.
	Places []document.Span `json:"places"`
	// LastSeen is the latest date that a table gives for the value, if any does.
	LastSeen time.Time `json:"last_seen,omitzero"`
	// FileName is the name that the report gives to the file with this hash.
	FileName string `json:"file_name,omitempty"`
}

// Handling says whether a value can be blocked before anyone has read its report.
type Handling string

// The ways to handle a kept address or file hash.
const (
	Block  Handling = "block"
	Review Handling = "review"
)

// rankedSure is the confidence from which a value without a Handling is safe.
// In stored reports of that kind it ranks what the author defanged or listed.
const rankedSure = 0.9

// SafeToBlock reports whether a kept value can go unread to a blocklist or an
// intrusion detection system. Only addresses and file hashes can.
func (in Indicator) SafeToBlock() bool {
	if in.Handling != "" {
		return in.Handling == Block
	}
	e := newEntry(in.Type, in.Value, ioc.HostOf(in.Type, in.Value))
	return (in.Type.Network() || in.Type.Hash()) && in.Confidence >= rankedSure && e.collateral() == ""
}

// Rejection says what a rejected value is. It is empty in a stored report whose
// analysis did not say.
type Rejection string

// The rejections.
const (
	Victim    Rejection = "victim"     // attacked, imitated, or a compromised site as a whole
	Benign    Rejection = "benign"     // a service, reference, tool or example
	NoAddress Rejection = "no-address" // code, a version, a fragment or another thing that only looks like one
)

// A Rule is a detection rule that a report prints.
type Rule struct {
	Language rules.Language `json:"language"`
	Name     string         `json:"name"` // YARA's identifier, Sigma's title or Snort's message
	// Passage is the whole rule, and its place in the document. Its text leaves out
	// running headers, and has straight quotation marks and the imports it needs.
	document.Passage
}

// Kind is the part that an indicator plays, such as "phishing", "backdoor" or
// "c2".
type Kind string

// The kinds of indicator. General is for one whose part the report does not
// say, and Vulnerability for every CVE.
const (
	General       Kind = "indicator"
	Backdoor      Kind = "backdoor"
	Botnet        Kind = "botnet"
	C2            Kind = "c2"
	Compromised   Kind = "compromised"
	Downloader    Kind = "downloader"
	Exfiltration  Kind = "exfiltration"
	Exploit       Kind = "exploit"
	Malware       Kind = "malware"
	Miner         Kind = "miner"
	Phishing      Kind = "phishing"
	Proxy         Kind = "proxy"
	Ransomware    Kind = "ransomware"
	Scanner       Kind = "scanner"
	Spam          Kind = "spam"
	Stealer       Kind = "stealer"
	Vulnerability Kind = "vulnerability"
)
