package valuelist

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/ioc"
)

// mispTypes maps the parts of MISP's attribute types to ours.
var mispTypes = map[string][]ioc.Type{
	"domain": {ioc.Domain}, "hostname": {ioc.Domain}, "url": {ioc.URL}, "uri": {ioc.URL}, "link": {ioc.URL},
	"ip": {ioc.IPv4, ioc.IPv6, ioc.CIDR}, "ip-src": {ioc.IPv4, ioc.IPv6, ioc.CIDR}, "ip-dst": {ioc.IPv4, ioc.IPv6, ioc.CIDR},
	"email": {ioc.Email}, "email-src": {ioc.Email}, "email-dst": {ioc.Email},
	"md5": {ioc.MD5}, "sha1": {ioc.SHA1}, "sha256": {ioc.SHA256}, "sha512": {ioc.SHA512},
	"imphash": {ioc.ImportHash}, "ja3-fingerprint-md5": {ioc.JA3}, "mutex": {ioc.Mutex}, "btc": {ioc.Bitcoin}, "xmr": {ioc.Monero},
	"x509-fingerprint-md5": {ioc.Certificate}, "x509-fingerprint-sha1": {ioc.Certificate}, "x509-fingerprint-sha256": {ioc.Certificate},
	"vulnerability": {ioc.CVE}, "regkey": {ioc.RegistryKey}, "filename": {ioc.FilePath},
}

func (l *List) parseMISP(data []byte) error {
	var misp struct {
		Name, Type string
		List       []string
		Attributes []string `json:"matching_attributes"`
	}
	if err := json.Unmarshal(data, &misp); err != nil {
		return fmt.Errorf("not a MISP warning list: %w", err)
	}
	if misp.List == nil {
		return errors.New(`not a MISP warning list: it has no "list"`)
	}
	l.Name = misp.Name
	if len(misp.Attributes) > 0 {
		l.types = make(map[ioc.Type]bool)
	}
	for _, attribute := range misp.Attributes {
		// A pair such as "domain|ip" is no lone value, but a port or a file's name only goes with one.
		for _, t := range mispTypes[strings.TrimPrefix(strings.TrimSuffix(attribute, "|port"), "filename|")] {
			l.types[t] = true
		}
	}
	if l.types != nil && len(l.types) == 0 {
		return nil // it concerns none of our types
	}
	for _, entry := range misp.List {
		if err := l.addMISP(misp.Type, entry); err != nil {
			return err
		}
	}
	return nil
}

func (l *List) addMISP(listType, entry string) error {
	lower := strings.ToLower(entry)
	switch listType {
	case "string", "":
		l.values[matchKey(ioc.URL, entry)] = true
	case "substring":
		if entry != "" {
			l.substrings = append(l.substrings, lower)
		}
	case "hostname":
		l.domains[strings.Trim(lower, ".")] = true
	case "cidr":
		if _, spanned, err := l.addSpans(entry); spanned || err != nil {
			return err
		}
		if !l.addRange(strings.TrimSpace(entry)) {
			return fmt.Errorf("%.60q is no address or range", entry)
		}
	case "regex":
		// PHP's form: /pattern/flags.
		if end := strings.LastIndexByte(entry, '/'); end > 0 && entry[0] == '/' {
			// Neither "find all" nor "Unicode" changes whether a pattern matches.
			entry = "(?" + strings.NewReplacer("g", "", "u", "").Replace(entry[end+1:]) + ":" + entry[1:end] + ")"
		}
		pattern, err := regexp.Compile(entry)
		if err != nil {
			return err
		}
		l.patterns = append(l.patterns, pattern)
	default:
		return fmt.Errorf("unknown type of warning list %.60q", listType)
	}
	return nil
}
