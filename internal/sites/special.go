package sites

import (
	"net/netip"
	"slices"
	"strings"
)

var resolvers = strings.Fields(`8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 149.112.112.112 208.67.222.222 208.67.220.220
	4.2.2.1 4.2.2.2 4.2.2.4 114.114.114.114 223.5.5.5 77.88.8.8
	2001:4860:4860::8888 2001:4860:4860::8844 2606:4700:4700::1111 2606:4700:4700::1001 2620:fe::fe`)

// Resolver reports whether a host is the address of a public name server.
func Resolver(host string) bool { return slices.Contains(resolvers, host) }

// OfHost reports whether a host can have the address, as none has a loopback,
// multicast or unassigned one.
func OfHost(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && (!addr.Is4() || addr.As4()[0] > 0 && addr.As4()[0] < 240)
}

var carriers = netip.MustParsePrefix("100.64.0.0/10")

// Private reports whether an address is inside some network.
func Private(addr netip.Addr) bool { return addr.IsPrivate() || carriers.Contains(addr) }

var forExamples = []netip.Prefix{
	netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32"),
}

// ForExamples reports whether any of the addresses is set aside for documentation.
func ForExamples(addresses netip.Prefix) bool {
	return slices.ContainsFunc(forExamples, addresses.Overlaps)
}

// Institutional reports whether a name is a government's or a university's.
func Institutional(name string) bool {
	labels := strings.Split(name, ".")
	last, second := labels[len(labels)-1], labels[max(len(labels)-2, 0)]
	if len(last) == 2 {
		return slices.Contains([]string{"gov", "gob", "gouv", "go", "edu", "ac", "mil"}, second)
	}
	return slices.Contains([]string{"gov", "edu", "mil", "int"}, last)
}
