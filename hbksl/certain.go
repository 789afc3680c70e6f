package hbksl

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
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
	case !slices.ContainsFunc(e.all(), func(m *mention) bool { return !m.Masked(s.Text) }):
		return reject(NoAddress, "the end of a name that the author masked")
	case numeric && sites.Resolver(e.host):
		return reject(Benign, "a public name server")
	case numeric && !sites.OfHost(addresses.Addr()), strings.HasSuffix(e.host, ".arpa"):
		return reject(NoAddress, "not the address of a host")
	case e.whole() && e.known.Standing == sites.Shared:
		return reject(Benign, "a shared host, not a name under it")
	case e.whole() && e.known.Standing != sites.Unknown:
		return reject(Benign, "a well-known site")
	case e.known.Site != "" && e.known.Site == s.publisher && e.kin().defanged == 0:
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
		case !ok || said.Reason != document.MailHeader:
			v, ok = verdict{rejection: Benign, reason: said.Reason, mention: m}, true
		}
	}
	return v, ok && (!elsewhere || v.reason != document.MailHeader)
}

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

// reserved reports whether a value is set aside for examples and tests.
func (e *entry) reserved() bool {
	addresses, ok := e.addresses()
	return ok && sites.ForExamples(addresses) || among(" example test invalid ", ending(e.host))
}

// collateral says whom else a block of the value would hit, or returns "".
func (e *entry) collateral() string {
	addresses, numeric := e.addresses()
	site := e.known.Site
	switch {
	case !e.typ.Network():
	case numeric && sites.Private(addresses.Addr()):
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
