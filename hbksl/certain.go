package hbksl

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/internal/sites"
	"github.com/ctimill/ctimill/ioc"
)

// A verdict says whether a value is an indicator.
type verdict struct {
	confidence float64
	rejection  Rejection // empty if it is one
	reason     string
	mention    *mention // that weighed most
	evidence   *cue     // nil for the mention's sentence
}

// certain returns the verdict on a value that needs no judgement.
func (s *survey) certain(e *entry) (verdict, bool) {
	keep := func(reason string) (verdict, bool) {
		return verdict{confidence: 1, reason: reason, mention: e.first()}, true
	}
	reject := func(r Rejection, reason string) (verdict, bool) {
		return verdict{rejection: r, reason: reason, mention: e.first()}, true
	}
	if v, ok := s.declared(e); ok {
		return v, true
	}
	addresses, numeric := e.addresses()
	addr, defanged := addresses.Addr(), e.kin().defanged > 0
	switch {
	case e.typ == ioc.CVE:
		return keep("a CVE identifier")
	case e.typ == ioc.Mutex:
		return keep("the report names it as a mutex")
	case e.typ.Fingerprint():
		return keep("the report gives it as a fingerprint")
	case e.typ == ioc.FileName:
		return reject(NoAddress, "a file name, which alone identifies nothing")
	case e.typ == otherDigits:
		return reject(NoAddress, "labelled as a key, an identifier or the hash of something other than a file")
	case e.typ.Hash() && emptyHashes()[e.value]:
		return reject(Benign, "the hash of an empty file")
	case !e.typ.Network():
	case !slices.ContainsFunc(e.all(), func(m *mention) bool { return !isStump(s.Text, m) }):
		return reject(NoAddress, "the end of a name that the author masked")
	case numeric && among(resolvers, e.host):
		return reject(Benign, "a public name server")
	case numeric && (!addr.IsGlobalUnicast() || addr.Is4() && (addr.As4()[0] == 0 || addr.As4()[0] >= 240)), strings.HasSuffix(e.host, ".arpa"):
		return reject(NoAddress, "not the address of a host")
	case e.whole() && e.known.Standing == sites.Shared:
		return reject(Benign, "a shared host, not a name under it")
	case e.whole() && e.known.Standing != sites.Unknown:
		return reject(Benign, "a well-known site")
	case !defanged && e.known.Site != "" && e.known.Site == s.publisher:
		return reject(Benign, "the publisher's own address")
	}
	return verdict{}, false
}

// declared returns what a structured file says of a value. A mail's own header
// says nothing of a value that stands elsewhere too.
func (s *survey) declared(e *entry) (v verdict, ok bool) {
	elsewhere := false
	for _, m := range e.mentions {
		said, found := s.Declared(m.Start)
		switch {
		case !found:
			elsewhere = true
		case said.Indicator:
			return verdict{confidence: 1, reason: said.Reason, mention: m}, true
		case !ok || !strings.HasPrefix(said.Reason, mailHeader):
			v, ok = verdict{rejection: Benign, reason: said.Reason, mention: m}, true
		}
	}
	return v, ok && (!elsewhere || !strings.HasPrefix(v.reason, mailHeader))
}

// mailHeader begins the reason that a mail gives for its own addresses.
const mailHeader = "a mail's"

const resolvers = " 8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 149.112.112.112 208.67.222.222 208.67.220.220 4.2.2.1 4.2.2.2 4.2.2.4" +
	" 114.114.114.114 223.5.5.5 77.88.8.8 2001:4860:4860::8888 2001:4860:4860::8844 2606:4700:4700::1111 2606:4700:4700::1001 2620:fe::fe "

// emptyHashes are the hashes of a file with nothing in it but white space.
var emptyHashes = sync.OnceValue(func() map[string]bool {
	hashes := make(map[string]bool)
	for _, content := range [...]string{"", "\n", "\r\n", " "} {
		b := []byte(content)
		for _, sum := range [...]any{md5.Sum(b), sha1.Sum(b), sha256.Sum256(b), sha512.Sum512(b)} {
			hashes[fmt.Sprintf("%x", sum)] = true
		}
	}
	return hashes
})

// private reports whether an address is inside some network.
func private(addr netip.Addr) bool {
	return addr.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(addr)
}

// forExamples are the ranges that are set aside for documentation.
var forExamples = []netip.Prefix{
	netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32"),
}

// reserved reports whether a value is set aside for examples and tests.
func (e *entry) reserved() bool {
	addresses, ok := e.addresses()
	return ok && slices.ContainsFunc(forExamples, addresses.Overlaps) || among(" example test invalid ", ending(e.host))
}

// collateral says whom else a block of the value would hit, or returns "".
func collateral(t ioc.Type, value string) string {
	e := entry{identity: identity{t, value}}
	if t != ioc.CIDR {
		e.host = hostOf(t, value)
	}
	if e.host != "" && !isIP(e.host) {
		e.known = sites.Of(e.host)
	}
	return e.collateral()
}

func (e *entry) collateral() string {
	addresses, numeric := e.addresses()
	site := e.known.Site
	switch {
	case !e.typ.Network():
	case numeric && private(addresses.Addr()):
		return "a private address, which may be in use on your network"
	case !e.whole():
	case numeric && sites.InSharedRange(addresses):
		return "in a range that the customers of a cloud or content delivery network share"
	case numeric && (addresses.Bits() <= 16 || addresses.Addr().Is6() && addresses.Bits() <= 32):
		return "a range as large as a provider's network"
	case numeric:
	case e.known.Standing != sites.Unknown, !e.known.Tenant && sites.Popular(site), strings.TrimPrefix(e.host, "www.") == site && sites.Ranked(site):
		return "a popular site"
	}
	return ""
}

// hostOf returns the host of a value in the form that [ioc.Scan] gives, or "".
func hostOf(t ioc.Type, value string) string {
	if t == ioc.URL || t == ioc.Email {
		if found := ioc.Scan(value); len(found) > 0 {
			return found[0].Host
		}
	} else if t.Network() {
		return value
	}
	return ""
}

// isStump reports whether a name follows what stands for the start of its first
// label, as "ab***", "ab[redacted]" and "<name>-" do. It is someone else's domain.
func isStump(text string, m *mention) bool {
	if m.Host == "" || isIP(m.Host) || strings.Contains(text[m.Start:min(m.Start+12, m.End)], "//") {
		return false
	}
	before, hyphen := strings.CutSuffix(textBefore(text, m, 40), "-")
	if stem := strings.TrimRight(strings.TrimSuffix(before, "."), "*"); strings.Contains(before[len(stem):], "**") {
		// Asterisks that are emphasis open and close it.
		word := stem[strings.LastIndexAny(stem, " \t")+1:]
		return (word != "" || len(before)-len(stem) > 3) && !strings.Contains(word, "**") && !strings.HasPrefix(text[m.End:], "**")
	}
	if strings.HasSuffix(before, ".") && sites.Of(m.Host).Standing == sites.Shared {
		before = before[:len(before)-1] // only a suffix is left
	}
	open := strings.LastIndexAny(before, "([{<")
	if open < 0 || !strings.ContainsAny(before[len(before)-1:], ")]}>") {
		return false
	}
	inner := strings.ToLower(before[open+1 : len(before)-1])
	return hyphen && !strings.Contains(inner, ".") || len(inner) > 2 && strings.Trim(inner, "x*.…") == "" || among(" redacted blocked masked removed censored random ", inner)
}
