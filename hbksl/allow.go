package hbksl

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/internal/sites"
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
	spans      [][2]netip.Addr // each from its first address to its last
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
// and mailboxes under it, a range, as in "192.0.2.0/24" or "192.0.2.1-192.0.2.20", covers its addresses, and "#" begins a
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
		empty := l.empty()
		line, spanned, err := l.addSpans(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
		if l.addLine(line) || spanned {
			continue
		}
		if !empty || header > 0 {
			return fmt.Errorf("line %d: no domain, address, URL, hash, CVE or path in %.60q", i+1, line)
		}
		header = i + 1
	}
	if header > 0 && l.empty() {
		return fmt.Errorf("line %d: no domain, address, URL, hash, CVE or path in it", header)
	}
	return nil
}

func (l *list) empty() bool { return len(l.values)+len(l.domains)+len(l.ranges)+len(l.spans) == 0 }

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

// addressSpan matches the first and the last of some addresses. Of an IPv4
// address, the last may be only its last number.
var addressSpan = regexp.MustCompile(`(?:^|[\s,;"])(\d+(?:\.\d+){3}|[0-9a-fA-F]*:[0-9a-fA-F:]+)\s*(?:[-–—]|\.\.|\sto\s)\s*(\d+(?:\.\d+){3}|[0-9a-fA-F]*:[0-9a-fA-F:]+|\d{1,3})(?:$|[\s,;"])`)

// addSpans adds the addresses that a line gives as "first-last", and returns the rest of it.
func (l *list) addSpans(line string) (rest string, found bool, err error) {
	if !strings.ContainsAny(line, "-–—") && !strings.Contains(line, "..") && !strings.Contains(line, " to ") {
		return line, false, nil
	}
	for line = ioc.Refang(line); ; {
		m := addressSpan.FindStringSubmatchIndex(line)
		if m == nil {
			return rest + line, found, nil
		}
		from, to := line[m[2]:m[3]], line[m[4]:m[5]]
		if !strings.ContainsAny(to, ".:") {
			to = from[:strings.LastIndexByte(from, '.')+1] + to
		}
		first, _ := netip.ParseAddr(from)
		last, _ := netip.ParseAddr(to)
		if !first.IsValid() && !last.IsValid() { // times of day, perhaps
			rest, line = rest+line[:m[5]], line[m[5]:]
			continue
		}
		if first.BitLen() != last.BitLen() || last.Less(first) {
			return "", false, fmt.Errorf("%.60q is no range from one address up to another", line[m[2]:m[5]])
		}
		l.spans = append(l.spans, [2]netip.Addr{first, last})
		rest, line, found = rest+line[:m[2]], line[m[5]:], true
	}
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

// Match returns the name of the first list that covers a value, which is in
// the form that [ioc.Scan] gives.
func (a *Allowlist) Match(t ioc.Type, value string) (name string, ok bool) {
	if a == nil || len(a.lists) == 0 {
		return "", false
	}
	key, host := matchKey(t, value), hostOf(t, value)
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
		return slices.ContainsFunc(l.spans, func(s [2]netip.Addr) bool {
			beyond := s[1].Next()
			return s[0].Compare(prefix.Addr()) <= 0 && prefix.Addr().Compare(s[1]) <= 0 && !prefix.Contains(beyond)
		})
	}
	for name := range sites.Parents(host) {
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
