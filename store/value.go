package store

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/ctimill/ctimill/ioc"
)

// A pattern is a value that a user typed, with the indicators that it covers:
// a domain covers its subdomains, a network its addresses, and any host the
// URLs and e-mail addresses on it.
type pattern struct {
	value string   // canonical
	typ   ioc.Type // empty if it is of no known type
	// The covered hosts have keys from low up to, but not including, high.
	low, high string
	network   netip.Prefix
}

var dottedName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*\.[a-z][a-z0-9-]+$`)

// parsePattern reads a value, defanged or not.
func parsePattern(text string) pattern {
	text = strings.TrimSpace(text)
	p := pattern{value: text}
	plain := ioc.Refang(text)
	name := strings.ToLower(strings.Trim(strings.TrimPrefix(plain, "*."), "."))
	if network, ok := parseNetwork(plain); ok {
		p.value, p.typ, p.network = network.String(), ioc.CIDR, network
		if network.IsSingleIP() {
			p.value, p.typ = network.Addr().String(), ioc.IPv6
			if network.Addr().Is4() {
				p.typ = ioc.IPv4
			}
		}
		last := network.Addr().AsSlice()
		for bit := network.Bits(); bit < 8*len(last); bit++ {
			last[bit/8] |= 0x80 >> (bit % 8)
		}
		p.low, p.high = networkKey(network), addressKey(last)+"~"
		return p
	}
	if domain, ok := ioc.ParseDomain(name); ok {
		p.value, p.typ = domain, ioc.Domain
	} else if found := ioc.Scan(text); len(found) == 1 && found[0].Start == 0 && strings.Trim(text[found[0].End:], ":0123456789/") == "" {
		if found[0].Value == found[0].Host && found[0].Value != text { // it had a port
			return parsePattern(found[0].Value)
		}
		p.value, p.typ = found[0].Value, found[0].Type
	} else if dottedName.MatchString(name) {
		p.value = name
	}
	if dottedName.MatchString(p.value) {
		p.low = domainKey(p.value)
		p.high = p.low[:len(p.low)-1] + "/" // the character after the dot
	}
	return p
}

// The shortest prefixes of networks that one party can own.
const widestIPv4, widestIPv6 = 8, 16

// ParseValue reads what a user typed as one indicator, defanged or not, and
// returns it as reports have it. An error says why it is not exactly one value,
// or that it would cover much of the internet.
func ParseValue(text string) (ioc.Type, string, error) {
	p := parsePattern(text)
	suffix, registered := publicsuffix.PublicSuffix(p.value)
	problem := ""
	switch tooWide := p.network.Bits() < widestIPv4 || p.network.Addr().Is6() && p.network.Bits() < widestIPv6; {
	case p.network.IsValid() && tooWide:
		problem = "that network is much of the internet"
	case registered && suffix == p.value:
		problem = "that is the ending of everybody's domains"
	case p.typ != "":
		return p.typ, p.value, nil
	case len(ioc.Scan(text)) > 1:
		problem = "give one value at a time, and a range as a network such as 192.0.2.0/24"
	case strings.Contains(text, "*"):
		problem = "there are no wildcards; a domain covers its subdomains, and a network such as 192.0.2.0/24 its addresses"
	default:
		problem = "it is no address, hash, CVE, file name, path or registry key"
	}
	return "", p.value, fmt.Errorf("%w value %q: %s", ErrInvalid, strings.TrimSpace(text), problem)
}

// parseNetwork reads a network, or an address as a network of one.
func parseNetwork(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	network, err := netip.ParsePrefix(text)
	return network.Masked(), err == nil
}

// isValue reports whether the pattern can be nothing but an indicator. A file's
// name can be a word of the text too.
func (p pattern) isValue() bool { return p.typ.Network() || p.typ.Hash() || p.typ == ioc.CVE }

// spellings returns the values that equal the pattern, letter case aside.
func (p pattern) spellings() []string {
	if p.typ != ioc.URL {
		return []string{p.value}
	}
	bare := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(p.value, "http://"), "https://"), "/")
	return []string{bare, bare + "/", "http://" + bare, "http://" + bare + "/", "https://" + bare, "https://" + bare + "/"}
}

// wider returns the keys of the networks that contain the pattern's.
func (p pattern) wider() (keys []string) {
	for bits := p.network.Bits() - 1; bits >= 0; bits-- {
		keys = append(keys, networkKey(netip.PrefixFrom(p.network.Addr(), bits).Masked()))
	}
	return keys
}

// covered returns a query for columns of the indicators that the pattern covers
// or, if orWider, that are networks around it. The condition narrows it.
func (p pattern) covered(columns, condition string, orWider bool) (query string, args []any) {
	from := "SELECT " + columns + " FROM indicators INDEXED BY "
	query = from + "indicators_by_value WHERE value COLLATE NOCASE IN (SELECT value FROM json_each(?)) AND " + condition
	args = []any{asJSON{p.spellings()}}
	if p.low != "" {
		query += " UNION " + from + "indicators_by_host WHERE host >= ? AND host < ? AND " + condition
		args = append(args, p.low, p.high)
	}
	if keys := p.wider(); orWider && len(keys) > 0 {
		query += " UNION " + from + "indicators_by_host WHERE host IN (SELECT value FROM json_each(?)) AND host IS NOT NULL AND " + condition
		args = append(args, asJSON{keys})
	}
	return query, args
}

// covers reports whether the pattern covers a value whose host has a key.
func (p pattern) covers(value, host string) bool {
	return host != "" && p.low <= host && host < p.high ||
		slices.ContainsFunc(p.spellings(), func(s string) bool { return strings.EqualFold(s, value) })
}

// hostKey returns the key of the host that an indicator names, or "". Keys sort
// so that a domain with its subdomains, or a network with its parts, is a range.
func hostKey(typ ioc.Type, value string) string {
	host := value
	switch typ {
	case ioc.Domain, ioc.IPv4, ioc.IPv6, ioc.CIDR:
	case ioc.Email:
		host = value[strings.LastIndex(value, "@")+1:]
	case ioc.URL:
		found := ioc.Scan(value)
		if len(found) == 0 || found[0].Host == "" {
			return ""
		}
		host = found[0].Host
	default:
		return ""
	}
	if network, ok := parseNetwork(host); ok {
		return networkKey(network)
	}
	return domainKey(host)
}

// domainKey turns "a.example.com" into "com.example.a.".
func domainKey(name string) string {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

// networkKey turns 192.0.2.0/24 into "#04c0000200/024".
func networkKey(network netip.Prefix) string {
	return fmt.Sprintf("%s/%03d", addressKey(network.Addr().AsSlice()), network.Bits())
}

func addressKey(address []byte) string {
	return fmt.Sprintf("#%02d%s", len(address), hex.EncodeToString(address))
}

// firstUnspaced is the first character of the scripts that have no spaces.
const firstUnspaced = 0x2e80

var unspaced = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]`)

// spaced makes a word of each character of the scripts that have no spaces, so
// that any run of them can be found as a phrase.
func spaced(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= firstUnspaced }) {
		return text
	}
	return unspaced.ReplaceAllString(text, " $0 ")
}
