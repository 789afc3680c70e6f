package export

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
)

// This file holds what STIX and MISP both say of a report.

func description(r *ctimill.Report) string {
	return view.Join("\n\n", view.Describe(r), ageCaveat(r))
}

// notInURI matches what RFC 3986 allows nowhere in a path or a query.
var notInURI = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/?%]`)

// ownAddress returns the report's URL, if it is a web address, without
// credentials or fragment.
func ownAddress(r *ctimill.Report) string {
	u, err := url.Parse(r.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return ""
	}
	if _, err := url.QueryUnescape(u.RawQuery); err != nil {
		return ""
	}
	origin := url.URL{Scheme: u.Scheme, Host: u.Host}
	return origin.String() + notInURI.ReplaceAllStringFunc(u.RequestURI(), url.PathEscape)
}

var (
	attackID       = regexp.MustCompile(`^[TGSCM]\d{4}(\.\d{3})?$`)
	attackSections = map[byte]string{'T': "techniques", 'G': "groups", 'S': "software", 'C': "campaigns", 'M': "mitigations"}
)

// attackURL returns the page of an ATT&CK id, and "" for any other id.
func attackURL(id string) string {
	if !attackID.MatchString(id) {
		return ""
	}
	return fmt.Sprintf("https://attack.mitre.org/%s/%s", attackSections[id[0]], strings.Replace(id, ".", "/", 1))
}
