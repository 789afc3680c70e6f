package ioc

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
)

// parseIPv4 reads four decimal octets. Logs pad them with zeros to three digits.
func parseIPv4(s string) (netip.Addr, bool) {
	var octets [4]byte
	for i := range octets {
		part, rest, more := strings.Cut(s, ".")
		if more != (i < 3) || part == "" || len(part) > 3 || !all(part, ascii.IsDigit) || len(part) == 2 && part[0] == '0' {
			return netip.Addr{}, false
		}
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil {
			return netip.Addr{}, false
		}
		octets[i], s = byte(n), rest
	}
	return netip.AddrFrom4(octets), true
}

// ipv4s reads the IPv4 addresses in the word at [i, end), which may be a range
// or touch a word, as in "IP192.0.2.1". A fifth number is a port, as netstat and
// tcpdump write it. Other dotted series are no address, nor are the numbers after a "v".
func (sc *scanner) ipv4s(i, end int) int {
	s, word, last := sc.text, i, 0
	for i < end {
		if !ascii.IsDigit(s[i]) {
			i++
			continue
		}
		next := skip(s[:end], i, func(c byte) bool { return ascii.IsDigit(c) || c == '.' })
		stop := next
		if s[stop-1] == '.' {
			stop--
		}
		addr, ok := parseIPv4(s[i:stop])
		touches := i > word && !oneOf(s[i-1], "-_") || stop < end && ascii.IsAlnum(s[stop])
		versioned := at(s, i-1)|0x20 == 'v' && !ascii.IsLetter(at(s, i-2))
		if ok && (!touches || sc.defanged(i, stop) || !versioned && unlikeVersion(addr)) {
			sc.identifiers(max(word, last), i)
			last = sc.address(Candidate{Type: IPv4, Value: addr.String()}, addr, i, stop)
		} else if dot := i + strings.LastIndexByte(s[i:stop], '.'); !touches && dot > i {
			addr, ok := parseIPv4(s[i:dot])
			if number, err := strconv.ParseUint(s[dot+1:stop], 10, 16); ok && err == nil && number > 20 && unlikeVersion(addr) {
				sc.identifiers(max(word, last), i)
				sc.add(Candidate{Type: IPv4, Value: addr.String(), Host: addr.String(), Port: int(number)}, i, dot)
				last = stop
			}
		}
		i = max(next, last)
	}
	if last > 0 {
		last = max(last, sc.identifiers(last, end))
	}
	return last
}

// unlikeVersion reports whether an address has numbers that are too large for
// the usual version or object identifier.
func unlikeVersion(addr netip.Addr) bool {
	octets := addr.As4()
	return octets[0] > 2 && (octets[0] > 20 || octets[1] > 20) && max(octets[1], octets[2]) > 9
}

// socket reads the host and port after "/dev/tcp/", by which a shell connects.
func (sc *scanner) socket(i int) int {
	s := sc.text
	host, end := sc.hostName(i)
	c := Candidate{Type: Domain, Value: host, Host: host}
	if host == "" {
		var addr netip.Addr
		if addr, end = literal(s, i); !addr.Is4() {
			return i
		}
		c = Candidate{Type: IPv4, Value: addr.String(), Host: addr.String()}
	}
	if at(s, end) == '/' {
		if number, err := strconv.ParseUint(s[end+1:skip(s, end+1, ascii.IsDigit)], 10, 16); err == nil {
			c.Port = int(number)
		}
	}
	return sc.add(c, i, end)
}

// address records the IP address at [i, end), or the range or URL that it begins.
func (sc *scanner) address(c Candidate, addr netip.Addr, i, end int) int {
	s := sc.text
	if at(s, end) == '/' {
		stop := skip(s, end+1, ascii.IsDigit)
		bits, err := strconv.Atoi(s[end+1 : stop])
		isPath := ascii.IsLetter(at(s, stop)) || at(s, stop) == '/' || at(s, stop) == '.' && ascii.IsAlnum(at(s, stop+1))
		if err == nil && bits <= addr.BitLen() && (!isPath || bits >= 16 && bits <= 24 && netip.PrefixFrom(addr, bits).Masked().Addr() == addr) {
			if bits < addr.BitLen() {
				c = Candidate{Type: CIDR, Value: netip.PrefixFrom(addr, bits).Masked().String()}
			} else {
				c.Host = c.Value
			}
			return sc.add(c, i, stop)
		}
	}
	return sc.host(c, i, end)
}

// ipv6 reads a global or unique local IPv6 address. Other series of hexadecimal
// numbers and colons are times, fingerprints and scoped names.
func (sc *scanner) ipv6(i int) int {
	s := sc.text
	if skip(s, i, ascii.IsHex) != i+4 || at(s, i-1) == ':' && ascii.IsHex(at(s, i-2)) && ascii.IsHex(at(s, i-3)) {
		return 0
	}
	end := skip(s[:min(i+48, len(s))], i, func(c byte) bool { return ascii.IsHex(c) || c == ':' })
	if ascii.IsAlnum(at(s, end)) || end <= i+6 && at(s, end) != '/' {
		return 0
	}
	if s[end-1] == ':' && s[end-2] != ':' {
		end--
	}
	addr, err := netip.ParseAddr(s[i:end])
	if err != nil || !oneOf(s[i], "23") && !addr.IsPrivate() && !addr.IsLinkLocalUnicast() {
		return 0
	}
	c := Candidate{Type: IPv6, Value: addr.String(), Host: addr.String()}
	if at(s, i-1) == '[' && at(s, end) == ']' {
		c.Port, _ = port(s, end+1)
		return sc.add(c, i, end)
	}
	return sc.address(c, addr, i, end)
}

// port reads ":443" at i and returns the number and its end, or 0 and i.
func port(s string, i int) (number, end int) {
	if at(s, i) != ':' {
		return 0, i
	}
	end = skip(s, i+1, ascii.IsDigit)
	n, err := strconv.ParseUint(s[i+1:end], 10, 16)
	if err != nil || n == 0 || ascii.IsLetter(at(s, end)) || at(s, end) == '.' && ascii.IsDigit(at(s, end+1)) {
		return 0, i
	}
	return int(n), end
}
