// Package advice says what a defender should do about one attack: which
// vulnerabilities to patch, what the report's authors recommend, which defences
// to put in place and which logs to watch. This is the last step of the K-CTIAA
// paper (section 3.5).
package advice

import "github.com/ctimill/ctimill/document"

// A Plan is the advice on one attack.
type Plan struct {
	Items    []Item           // best first; never nil
	Watch    []Watch          // the few log sources that show most of the attack, best first
	Coverage *Coverage        // nil unless the site has named its defences
	Logs     map[string][]Log // of each technique, on the platforms that are attacked
}

// An Item is one thing to do.
type Item struct {
	Kind Kind `json:"kind"`
	// ID is that of a countermeasure, a mitigation, or the one CVE of a patch.
	ID string `json:"id,omitempty"`
	// Name is the defence's, "Patch" and the CVE, or the authors' own sentence.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"` // a line on what the defence is
	URL         string `json:"url,omitempty"`         // the publisher's page on the defence or the CVE
	Why         string `json:"why"`                   // a sentence on why it is advised here

	CVEs []string `json:"cves,omitempty"` // of a patch
	// Techniques are those of the attack that a defence works against, the
	// main reason first.
	Techniques []string `json:"techniques,omitempty"`
	// Confidence is the probability that a CVE was exploited, that a sentence is
	// a concrete recommendation, or that the attack has the defence's first
	// technique and the defence works against it.
	Confidence float64          `json:"confidence"`
	Evidence   document.Passage `json:"evidence"`
}

// Kind says what an [Item] is.
type Kind string

// The kinds of item.
const (
	Patch          Kind = "patch"          // of vulnerabilities that the attack exploited
	Recommendation Kind = "recommendation" // a sentence of the report's authors
	Countermeasure Kind = "countermeasure" // of D3FEND
	Mitigation     Kind = "mitigation"     // of ATT&CK
)

// An Exploit is a vulnerability that the attack exploited.
type Exploit struct {
	CVE        string           `json:"cve"`
	Confidence float64          `json:"confidence"` // the probability that it was exploited, and not only mentioned
	Evidence   document.Passage `json:"evidence"`
}

// A Log is a log source, with the events in it that matter.
type Log struct {
	Source string `json:"source"` // as ATT&CK names it, such as "WinEventLog:Sysmon"
	// Events are event codes or names, such as "1" or "execve", and Shows are
	// ATT&CK's data components, such as "Process Creation". Both have the most
	// telling first.
	Events []string `json:"events,omitempty"`
	Shows  []string `json:"shows,omitempty"`
}

// A Watch is a log source that shows a part of the attack.
type Watch struct {
	Log
	Techniques []string `json:"techniques"` // that it shows
	// Share is the part of the attack's techniques, from 0 to 1, that this
	// source and those before it show together.
	Share float64 `json:"share"`
}

// Coverage sorts an attack's techniques by whether a site has a defence that
// works against them.
type Coverage struct {
	Covered   []Covered `json:"covered"`
	Uncovered []string  `json:"uncovered"` // techniques, the likeliest first
}

// Covered is a technique with the site's defences against it.
type Covered struct {
	Technique string   `json:"technique"`
	By        []string `json:"by"` // ids of countermeasures and mitigations
}
