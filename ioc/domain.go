package ioc

import (
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	// commonTLDs are no English words, file extensions or names in programs.
	commonTLDs = " com net org info biz ru cn su xyz edu gov tk ua uk kr jp ir br eu pw onion example "
	// otherRoots are outside the public suffix list: those of blockchains and
	// overlay networks, reserved ones, and retired ones that old reports name.
	otherRoots = " bit bazar coin emc i2p example test invalid an tp yu "
	// libraries are programming platforms that are spelt like domains.
	libraries = " asp.net vb.net ado.net dot.net microsoft.net system.net json.net java.net java.io system.io socket.io "
)

// ParseDomain returns name in lower case and Punycode, and reports whether it
// is a well-formed domain name under a known top-level domain.
func ParseDomain(name string) (string, bool) {
	if len(name) > 4*253 || nameEnd(name, 0) != len(name) {
		return "", false
	}
	name = strings.ToLower(name)
	if utf8.RuneCountInString(name) != len(name) {
		var err error
		if name, err = idna.Lookup.ToASCII(name); err != nil {
			return "", false
		}
	}
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || len(name) > 253 || !ascii.IsLetter(at(name, dot+1)) {
		return "", false
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || label[0] == '-' || label[len(label)-1] == '-' {
			return "", false
		}
	}
	if suffix, icann := publicsuffix.PublicSuffix(name); !icann && !strings.Contains(suffix, ".") && !listed(otherRoots, suffix) {
		return "", false
	}
	return name, true
}

// domain reads the domain, or the URL without a scheme, that begins with the
// word at [i, end).
func (sc *scanner) domain(i, end int) int {
	s := sc.text
	defanged := sc.defanged(i, end)
	end = i + trimGlued(s[i:end], defanged)
	word := s[i:end]
	if !defanged && !spelledAsDomain(word, at(s, end) == '/') {
		return 0
	}
	name, ok := ParseDomain(word)
	if !ok {
		return 0
	}
	return sc.host(Candidate{Type: Domain, Value: name}, i, end)
}

// trimGlued returns the length of word without what touches its top-level
// domain: a footnote mark, a dash and a word, or the next sentence.
func trimGlued(word string, defanged bool) int {
	dot := strings.LastIndexByte(word, '.')
	tail := word[dot+1:]
	if n := skip(tail, 0, ascii.IsLower); n >= 2 && n < len(tail) && !strings.HasPrefix(tail, "xn--") &&
		(defanged || listed(commonTLDs, tail[:n]) && (tail[n] == '-' || ascii.IsUpper(tail[n]))) && !isExtension(tail) {
		return dot + 1 + n
	}
	if before := strings.LastIndexByte(word[:dot], '.'); before > 0 && ascii.IsUpper(at(tail, 0)) && all(tail[1:], ascii.IsLower) &&
		listed(commonTLDs, word[before+1:dot]) && (defanged || word[before+1:dot] != "net") {
		return dot
	}
	return len(word)
}

// spelledAsDomain reports whether a dotted word that nobody defanged is written
// like a domain, not like a file, a name in a program or a detection name.
func spelledAsDomain(word string, path bool) bool {
	dot := strings.LastIndexByte(word, '.')
	lower, tld := strings.ToLower(word), word[dot+1:]
	switch {
	case hasPrefixFold(word, "www."):
		return true
	case len(word) < 4 || listed(libraries, lower) || all(word[:dot], ascii.IsDigit) && dot < 3:
		return false
	case isExtension(strings.ToLower(tld)):
		return path && word == lower
	case word == lower:
		return true
	}
	common := listed(commonTLDs, strings.ToLower(tld))
	if word == strings.ToUpper(word) {
		return common || dot > 5
	}
	capitals := 0
	for label := range strings.SplitSeq(word, ".") {
		if ascii.IsUpper(at(label, 0)) {
			capitals++
		}
	}
	if ascii.IsUpper(at(tld, 0)) {
		return common && !strings.EqualFold(tld, "net") && !strings.EqualFold(tld, "info") && strings.Count(word, ".") == 1
	}
	return capitals < 2 || common && len(tld) > 2
}

// email reads an e-mail address.
func (sc *scanner) email(i int) int {
	s := sc.text
	for oneOf(at(s, i), ".-") {
		i++
	}
	sign := skip(s[:min(i+64, len(s))], i, func(c byte) bool { return ascii.IsAlnum(c) || oneOf(c, "._-+") })
	if sign == i || at(s, sign) != '@' {
		return 0
	}
	host, end := sc.hostName(sign + 1)
	if host == "" {
		return 0
	}
	return sc.add(Candidate{Type: Email, Value: strings.ToLower(s[i:sign]) + "@" + host, Host: host}, i, end)
}

// hostName reads the domain after "://" or "@" and returns it with its end.
func (sc *scanner) hostName(i int) (string, int) {
	s := sc.text
	word, _, _ := strings.Cut(s[i:nameEnd(s, i)], "..")
	word = strings.TrimRight(word, ".-_")
	if !strings.Contains(word, ".") {
		return "", 0
	}
	word = word[:trimGlued(word, true)]
	name, _ := ParseDomain(word)
	return name, i + len(word)
}
