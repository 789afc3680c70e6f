package ioc

import (
	"net/netip"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
)

// HostOf returns the [Candidate.Host] of a value in the form that [Scan] gives.
func HostOf(t Type, value string) string {
	switch t {
	case Domain, IPv4, IPv6:
		return value
	case URL, Email:
		if found := Scan(value); len(found) > 0 {
			return found[0].Host
		}
	}
	return ""
}

// HostType returns [Domain], [IPv4] or [IPv6] for a [Candidate.Host], and "" for none.
func HostType(host string) Type {
	switch {
	case host == "":
		return ""
	case strings.Contains(host, ":"):
		return IPv6
	case all(host[strings.LastIndexByte(host, '.')+1:], ascii.IsDigit):
		return IPv4
	}
	return Domain
}

// PathOf returns what follows the host and port of a URL, without a lone slash.
func PathOf(url, host string) string {
	_, rest, _ := strings.Cut(url, host)
	if i := strings.IndexAny(rest, "/?#"); i >= 0 && rest[i:] != "/" {
		return rest[i:]
	}
	return ""
}

// ParseRange reads a range, or an address as the range of itself.
func ParseRange(s string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(s)
	return prefix.Masked(), err == nil
}
