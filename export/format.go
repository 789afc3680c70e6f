package export

import (
	"fmt"
	"slices"
	"strings"
)

// A Format is a way to write reports.
type Format string

// The formats.
const (
	Text      Format = "text"      // for a terminal
	JSON      Format = "json"      // a [ctimill.Report] a line
	STIX      Format = "stix"      // one bundle of STIX 2.1
	STIX20    Format = "stix20"    // one bundle of STIX 2.0
	MISP      Format = "misp"      // an event for each report
	Navigator Format = "navigator" // one layer of the ATT&CK Navigator
	CSV       Format = "csv"       // a finding a row
	Blocklist Format = "blocklist" // an address or a hash a line
	HTML      Format = "html"      // one page that loads nothing
)

// Formats returns every format.
func Formats() []Format {
	return []Format{Text, JSON, STIX, STIX20, MISP, Navigator, CSV, Blocklist, HTML}
}

var formatFacts = map[Format]struct{ title, extension, mediaType string }{
	Text:      {"Text", ".txt", "text/plain; charset=utf-8"},
	JSON:      {"JSON", ".jsonl", "application/jsonl"},
	STIX:      {"STIX 2.1", ".stix.json", "application/stix+json;version=2.1"},
	STIX20:    {"STIX 2.0", ".stix20.json", "application/vnd.oasis.stix+json;version=2.0"},
	MISP:      {"MISP event", ".misp.json", "application/json"},
	Navigator: {"Navigator layer", ".layer.json", "application/json"},
	CSV:       {"CSV", ".csv", "text/csv; charset=utf-8"},
	Blocklist: {"Blocklist", ".blocklist.txt", "text/plain; charset=utf-8"},
	HTML:      {"HTML report", ".html", "text/html; charset=utf-8"},
}

// ParseFormat returns the format that has a name, in any letter case.
func ParseFormat(name string) (Format, error) {
	if f := Format(strings.ToLower(name)); slices.Contains(Formats(), f) {
		return f, nil
	}
	var names []string
	for _, f := range Formats() {
		names = append(names, string(f))
	}
	return "", fmt.Errorf("unknown format %q: use %s", name, strings.Join(names, ", "))
}

// Title returns the format's name for a menu.
func (f Format) Title() string { return formatFacts[f].title }

// Extension returns the ending of a file in the format, such as ".stix.json".
func (f Format) Extension() string { return formatFacts[f].extension }

// MediaType returns the format's Content-Type.
func (f Format) MediaType() string { return formatFacts[f].mediaType }
