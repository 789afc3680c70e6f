// Package valuelist parses lists of domains, addresses, hashes and other values,
// as people write them and as MISP's warning lists, and says what they cover.
package valuelist

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/sites"
	"github.com/ctimill/ctimill/ioc"
)

// A List covers values. It is safe for concurrent use.
type List struct {
	Name       string            // that a MISP warning list gives itself
	types      map[ioc.Type]bool // that it applies to; nil for all
	values     map[string]bool   // in lower case
	domains    map[string]bool   // each with the names under it
	ranges     map[netip.Prefix]bool
	spans      [][2]netip.Addr // each from its first address to its last
	substrings []string
	patterns   []*regexp.Regexp
}

// Parse reads a MISP warning list, or text with values, defanged or not, one or
// more a line. There a domain covers the names, URLs and mailboxes under it, a
// range, as in "192.0.2.0/24" or "192.0.2.1-192.0.2.20", covers its addresses,
// and "#" begins a comment.
func Parse(data []byte) (l *List, err error) {
	l = &List{values: map[string]bool{}, domains: map[string]bool{}, ranges: map[netip.Prefix]bool{}}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		err = l.parseMISP(data)
	} else {
		err = l.parseText(string(data))
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Covers reports whether the list covers a value, by its Type, Value and Host.
func (l *List) Covers(c ioc.Candidate) bool {
	if l.types != nil && !l.types[c.Type] {
		return false
	}
	return c.Type.Network() && l.coversHost(cmp.Or(c.Host, c.Value)) || l.coversText(matchKey(c.Type, c.Value), c.Value)
}

func (l *List) parseText(text string) error {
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

func (l *List) empty() bool { return len(l.values)+len(l.domains)+len(l.ranges)+len(l.spans) == 0 }

// addLine adds the values of a line and reports whether it has any.
func (l *List) addLine(line string) bool {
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
func (l *List) addSpans(line string) (rest string, found bool, err error) {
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

func (l *List) addRange(s string) bool {
	prefix, ok := ioc.ParseRange(s)
	if ok {
		l.ranges[prefix] = true
	}
	return ok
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

func (l *List) coversHost(host string) bool {
	if prefix, ok := ioc.ParseRange(host); ok {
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

func (l *List) coversText(key, value string) bool {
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
