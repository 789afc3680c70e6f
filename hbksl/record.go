package hbksl

import (
	"net/netip"
	"strings"

	"github.com/ctimill/ctimill/ioc"
)

// fieldName returns, in lower case, the words before the colon that a value follows.
func fieldName(text string, m *mention) string {
	name, ok := strings.CutSuffix(strings.TrimRight(textBefore(text, m, 60), " \t"), ":")
	if !ok {
		return ""
	}
	return strings.ToLower(strings.TrimSpace(name[strings.LastIndexAny(name, ":.,;\t")+1:]))
}

// ofRegistry reports whether a value in pasted WHOIS or DNS output belongs to a
// registry, registrar or network operator. The domain that was looked up, its
// addresses and its registrant do not.
func ofRegistry(text string, m *mention, listed bool) bool {
	if strings.HasSuffix(m.Host, ".arpa") || m.Type == ioc.IPv4 && boundsBlock(text, m) {
		return true
	}
	if listed && m.Defanged {
		return false
	}
	line := strings.TrimRight(textBefore(text, m, 80), " \t")
	if strings.HasPrefix(m.Host, "whois.") && !m.says(hostile) && (m.group == nil || m.group.hosts < 3) || strings.HasPrefix(line, "% ") && !m.code && !m.sentence.has(hostile) && !readsAsPayload(m) && m.near.last&contacts == 0 || strings.HasPrefix(line, "remarks:") {
		return true
	}
	if !m.Defanged && (m.Type == ioc.Email && isRoleAddress(m.Value) && !m.says(indicates) && m.near.kind != Phishing ||
		strings.HasSuffix(line, "IN NS") || strings.HasSuffix(line, "IN SOA")) {
		return true
	}
	field := fieldName(text, m)
	if field == "" {
		return false
	}
	words := strings.Fields(field)
	last, pair := words[len(words)-1], strings.Join(words[max(len(words)-2, 0):], " ")
	switch {
	case among(" netrange inetnum inet6num registrar reseller abuse-mailbox notify changed ", last),
		strings.HasPrefix(last, "org") && strings.HasSuffix(last, "email"),
		pair == "whois server", pair == "referral url", pair == "registrar url":
		return true
	}
	// An author who defangs a name server means it.
	return !m.Defanged && len(words) <= 3 && m.near.sense&hostile == 0 && (among(" nserver nameserver nameservers ", last) || pair == "name server" || pair == "name servers")
}

// boundsBlock reports whether an address is an end of an allocated block,
// written as "first - last".
func boundsBlock(text string, m *mention) bool {
	const chars = ".0123456789"
	first, last := m.Value, m.Value
	if before, ok := strings.CutSuffix(textBefore(text, m, 20), " - "); ok {
		first = before[len(strings.TrimRight(before, chars)):]
	} else if after, ok := strings.CutPrefix(text[m.End:min(m.End+20, len(text))], " - "); ok {
		last = strings.TrimSuffix(after[:len(after)-len(strings.TrimLeft(after, chars))], ".")
	} else {
		return false
	}
	from, _ := netip.ParseAddr(first)
	to, _ := netip.ParseAddr(last)
	return from.Is4() && to.Is4() && from.Less(to) && from.As4()[0] == to.As4()[0] && from.As4()[3]%8 == 0 && to.As4()[3]%8 == 7
}
