package hbksl

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/ioc"
)

// An Allowlist holds values that are never indicators. The zero value and nil
// are empty. Once filled it is safe for concurrent use.
type Allowlist struct {
	lists []*list
	sum   [sha256.Size]byte // of the lists' contents, chained
}

// A list is one file of an Allowlist.
type list struct {
	name       string
	types      map[ioc.Type]bool // that it applies to; nil for all
	values     map[string]bool   // in lower case
	domains    map[string]bool   // each with the names under it
	ranges     map[netip.Prefix]bool
	substrings []string
	patterns   []*regexp.Regexp
}

// maxListSize is the most bytes in one file of an Allowlist, after gzip.
const maxListSize = 256 << 20

// ReadAllowlist reads files as [Allowlist.Add] does. A folder stands for the
// MISP warning lists in it: the files named list.json or list.json.gz, at any depth.
func ReadAllowlist(paths ...string) (*Allowlist, error) {
	a := new(Allowlist)
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		before := len(a.lists)
		err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || path != root && strings.TrimSuffix(d.Name(), ".gz") != "list.json" {
				return err
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return a.Add(path, file)
		})
		if err != nil {
			return nil, err
		}
		if len(a.lists) == before {
			return nil, fmt.Errorf("%s: no list.json in the folder", root)
		}
	}
	return a, nil
}

// Add reads one list, gzipped or not: a MISP warning list, or text with values,
// defanged or not, one or more a line. There a domain covers the names, URLs
// and mailboxes under it, a range covers its addresses, and "#" begins a
// comment. Name stands for the list in errors and reasons.
func (a *Allowlist) Add(name string, r io.Reader) error {
	l := &list{name: filepath.Base(name), values: map[string]bool{}, domains: map[string]bool{}, ranges: map[netip.Prefix]bool{}}
	data, err := readList(r)
	switch {
	case err != nil:
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		err = l.parseMISP(data)
	default:
		err = l.parseText(string(data))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	a.lists = append(a.lists, l)
	a.sum = sha256.Sum256(append(data, a.sum[:]...))
	return nil
}

// Sum returns twelve hexadecimal digits that change with the content of the
// lists, or "" if there is none.
func (a *Allowlist) Sum() string {
	if a == nil || len(a.lists) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", a.sum[:6])
}

func readList(r io.Reader) ([]byte, error) {
	r, err := plaintext.Gunzip(r)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxListSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxListSize {
		return nil, fmt.Errorf("over the limit of %d MiB", maxListSize>>20)
	}
	return plaintext.Decode(data, "")
}

func (l *list) parseText(text string) error {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	header := 0 // the number of a first line without a value, which is a title if values follow
	for i, line := range lines {
		line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
		if line = strings.Trim(line, ` ,;"`); line == "" {
			continue
		}
		empty := len(l.values)+len(l.domains)+len(l.ranges) == 0
		if l.addLine(line) {
			continue
		}
		if !empty || header > 0 {
			return fmt.Errorf("line %d: no domain, address, URL, hash, CVE or path in %.60q", i+1, line)
		}
		header = i + 1
	}
	if header > 0 && len(l.values)+len(l.domains)+len(l.ranges) == 0 {
		return fmt.Errorf("line %d: no domain, address, URL, hash, CVE or path in it", header)
	}
	return nil
}

// addLine adds the values of a line and reports whether it has any.
func (l *list) addLine(line string) bool {
	if name, ok := ioc.ParseDomain(strings.Trim(ioc.Refang(line), "*.")); ok {
		l.domains[name] = true
		return true
	}
	if l.addRange(line) {
		return true
	}
	found := ioc.Scan(line)
	for _, c := range found {
		if c.Type == ioc.Domain {
			l.domains[c.Value] = true
		} else if !l.addRange(c.Value) {
			l.values[matchKey(c.Type, c.Value)] = true
		}
	}
	return len(found) > 0
}

func (l *list) addRange(s string) bool {
	prefix, ok := parseRange(s)
	if ok {
		l.ranges[prefix] = true
	}
	return ok
}

// parseRange reads a range, or an address as the range of itself.
func parseRange(s string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(s)
	return prefix.Masked(), err == nil
}

// matchKey returns a value in lower case, and a URL without its scheme and last slash.
func matchKey(t ioc.Type, value string) string {
	if t == ioc.URL {
		if scheme, rest, ok := strings.Cut(value, "://"); ok && !strings.Contains(scheme, "/") {
			value = rest
		}
		value = strings.TrimSuffix(value, "/")
	}
	return strings.ToLower(value)
}

// mispTypes maps the parts of MISP's attribute types to ours.
var mispTypes = map[string][]ioc.Type{
	"domain": {ioc.Domain}, "hostname": {ioc.Domain}, "url": {ioc.URL}, "uri": {ioc.URL}, "link": {ioc.URL},
	"ip": {ioc.IPv4, ioc.IPv6, ioc.CIDR}, "ip-src": {ioc.IPv4, ioc.IPv6, ioc.CIDR}, "ip-dst": {ioc.IPv4, ioc.IPv6, ioc.CIDR},
	"email": {ioc.Email}, "email-src": {ioc.Email}, "email-dst": {ioc.Email},
	"md5": {ioc.MD5}, "sha1": {ioc.SHA1}, "sha256": {ioc.SHA256}, "sha512": {ioc.SHA512},
	"vulnerability": {ioc.CVE}, "regkey": {ioc.RegistryKey}, "filename": {ioc.FilePath},
}

func (l *list) parseMISP(data []byte) error {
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
	if misp.Name != "" {
		l.name = misp.Name
	}
	if len(misp.Attributes) > 0 {
		l.types = make(map[ioc.Type]bool)
	}
	for _, attribute := range misp.Attributes {
		for part := range strings.SplitSeq(attribute, "|") {
			for _, t := range mispTypes[part] {
				l.types[t] = true
			}
		}
	}
	for _, entry := range misp.List {
		if err := l.addMISP(misp.Type, entry); err != nil {
			return err
		}
	}
	return nil
}

func (l *list) addMISP(listType, entry string) error {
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
		if !l.addRange(strings.TrimSpace(entry)) {
			return fmt.Errorf("%.60q is no address or range", entry)
		}
	case "regex":
		// PHP's form: /pattern/flags.
		if end := strings.LastIndexByte(entry, '/'); end > 0 && entry[0] == '/' {
			entry = "(?" + entry[end+1:] + ":" + entry[1:end] + ")"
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

// Match returns the name of the first list that covers a value, which is in
// the form that [ioc.Scan] gives.
func (a *Allowlist) Match(t ioc.Type, value string) (name string, ok bool) {
	if a == nil || len(a.lists) == 0 {
		return "", false
	}
	key, host := matchKey(t, value), ""
	if t == ioc.URL || t == ioc.Email {
		if found := ioc.Scan(value); len(found) > 0 {
			host = found[0].Host
		}
	} else if t.Network() {
		host = value
	}
	for _, l := range a.lists {
		if (l.types == nil || l.types[t]) && (l.coversHost(host) || l.coversText(key, value)) {
			return l.name, true
		}
	}
	return "", false
}

func (l *list) coversHost(host string) bool {
	if prefix, ok := parseRange(host); ok {
		for bits := prefix.Bits(); bits >= 0 && len(l.ranges) > 0; bits-- {
			if l.ranges[netip.PrefixFrom(prefix.Addr(), bits).Masked()] {
				return true
			}
		}
		return false
	}
	for name := range parents(host) {
		if l.domains[name] {
			return true
		}
	}
	return false
}

func (l *list) coversText(key, value string) bool {
	for _, s := range l.substrings {
		if strings.Contains(key, s) {
			return true
		}
	}
	for _, pattern := range l.patterns {
		if pattern.MatchString(value) {
			return true
		}
	}
	return l.values[key]
}
