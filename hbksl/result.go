// Package hbksl decides which of the values in a document are indicators of
// compromise, by HTML-based key sentence location (HBKSL).
//
// [Extract] does the whole job, and an [Allowlist] holds a user's exclusions.
// The package follows section 4.4 of the GCO paper, and expects English.
package hbksl

import (
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A Result holds the verdict on every value of a document, in order of first
// appearance. A value appears once.
type Result struct {
	Indicators []Indicator `json:"indicators"`
	Rejected   []Indicator `json:"rejected"`
}

// An Indicator is a value with the grounds on which it was kept or rejected.
type Indicator struct {
	Type  ioc.Type `json:"type"`
	Value string   `json:"value"` // refanged, with hosts and hashes in lower case

	Kind       Kind    `json:"kind,omitempty"`
	Confidence float64 `json:"confidence"` // that the value is an indicator, from 0 to 1
	Reason     string  `json:"reason"`

	// Evidence is the sentence, heading or column header that decided.
	Evidence document.Passage `json:"evidence"`
	// Places are the value's occurrences, as written, in the document's text.
	Places []document.Span `json:"places"`
	// FileName is the name that the report gives to the file with this hash.
	FileName string `json:"file_name,omitempty"`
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
