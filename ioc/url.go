package ioc

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// schemes are in an order in which none ends a later one.
var schemes = [...]string{"https", "http", "sftp", "tftp", "ftps", "ftp", "wss", "ws", "tcp", "udp", "tls", "ssl", "ssh", "smb", "ldaps", "ldap", "rmi", "irc", "socks5", "socks4", "file"}

func isScheme(word string) bool { return word != "" && schemeStart(word, 0, len(word)) == 0 }

// schemeStart returns the start of the scheme that ends s[i:end], or end.
func schemeStart(s string, i, end int) int {
	for _, scheme := range schemes {
		if start := end - len(scheme); start >= i && strings.EqualFold(s[start:end], scheme) {
			return start
		}
	}
	return end
}

// url reads the URL whose scheme begins at start and whose authority at i.
func (sc *scanner) url(start, i int) int {
	s := sc.text
	if start+3 == i {
		return 0
	}
	scheme := strings.ToLower(s[start:i])
	if at(s, i) == ' ' && sc.defanged(start, i) {
		i++
	}
	user := skip(s[:min(i+128, len(s))], i, func(c byte) bool { return ascii.IsAlnum(c) || oneOf(c, "._-+%:!$~") })
	if at(s, user) == '@' {
		scheme, i = scheme+s[i:user+1], user+1
	}
	host, end := sc.hostName(i)
	authority := host
	if host == "" {
		var addr netip.Addr
		if addr, end = literal(s, i); !addr.IsValid() {
			return 0
		}
		host, authority = addr.String(), addr.String()
		if addr.Is6() {
			authority = "[" + host + "]"
		}
	}
	number, rest := port(s, end)
	if n := sc.wrapped(host, start, rest); n > 0 {
		return n
	}
	stop := sc.urlEnd(start, rest)
	return sc.add(Candidate{Type: URL, Value: scheme + authority + s[end:stop], Host: host, Port: number}, start, stop)
}

// literal reads the IP address that is a URL's host.
func literal(s string, i int) (netip.Addr, int) {
	if at(s, i) == '[' {
		end := skip(s, i+1, func(c byte) bool { return ascii.IsHex(c) || c == ':' })
		if at(s, end) != ']' {
			return netip.Addr{}, 0
		}
		addr, _ := netip.ParseAddr(s[i+1 : end])
		return addr, end + 1
	}
	word := strings.TrimRight(s[i:skip(s, i, func(c byte) bool { return ascii.IsDigit(c) || c == '.' })], ".")
	addr, _ := parseIPv4(word)
	return addr, i + len(word)
}

// host records the domain or IP address c at [i, end) or, if a path follows,
// the URL without a scheme.
func (sc *scanner) host(c Candidate, i, end int) int {
	s := sc.text
	c.Host = c.Value
	var rest int
	c.Port, rest = port(s, end)
	if at(s, rest) == '/' && c.Type != IPv6 && !sc.alternative(rest+1) {
		if stop := sc.urlEnd(i, rest); stop > rest+1 {
			c.Type, c.Value = URL, c.Host+s[end:stop]
			return sc.add(c, i, stop)
		}
	}
	return sc.add(c, i, end)
}

// alternative reports whether the word at i, after a slash, is another address,
// as in "one.example/two.example", or a port, as in "192.0.2.1/443".
func (sc *scanner) alternative(i int) bool {
	s := sc.text
	end := nameEnd(s, i)
	word := strings.TrimRight(s[i:end], ".")
	if _, ok := parseIPv4(word); ok {
		return true
	}
	if at(s, end) != '/' && at(s, end) != '?' && listed(" 21 22 25 53 80 443 8080 8443 tcp udp ", strings.ToLower(word)) {
		return true
	}
	_, ok := ParseDomain(word)
	return ok && listed(commonTLDs, word[strings.LastIndexByte(word, '.')+1:])
}

// pageNumber matches a page's number, as in "9/11", that touches a file's extension.
var pageNumber = regexp.MustCompile(`\.(?:php|aspx?|jsp|html?|exe|dll|bin|txt|zip|rar|docx?|xlsx?|pdf|js|jpg|png|gif|dat|hta|vbs)(\d{1,3}/\d{1,3})$`)

// urlEnd returns the end of the URL that begins at start and has its path at i.
// Marks of emphasis that opened before it close after it.
func (sc *scanner) urlEnd(start, i int) int {
	s := sc.text
	end := sc.pathEnd(i)
	opened := start
	for opened > 0 && start-opened < 4 && oneOf(s[opened-1], "+_~=$") {
		opened--
	}
	if ascii.IsAlnum(at(s, opened-1)) {
		opened = start // "url=", no mark
	}
	for mark := opened; mark < start && end > i && s[end-1] == s[mark]; mark++ {
		end--
	}
	if tail := max(i, end-16); end > i && ascii.IsDigit(s[end-1]) {
		if m := pageNumber.FindStringSubmatchIndex(s[tail:end]); m != nil {
			return tail + m[2]
		}
	}
	return end
}

// maxBracketed is the most bytes that brackets within a URL may enclose.
const maxBracketed = 256

// pathEnd returns the end of the path, query and fragment at i, without the
// punctuation of the sentence around them.
func (sc *scanner) pathEnd(i int) int {
	s := sc.text
	if !oneOf(at(s, i), "/?#") {
		return i
	}
	end, depth, opened := i, 0, 0
scan:
	for end < len(s) {
		c, size := s[end], 1
		switch {
		case depth > 0 && end-opened > maxBracketed:
			break scan
		case c >= utf8.RuneSelf:
			var r rune
			if r, size = utf8.DecodeRuneInString(s[end:]); !spacedScript(r) {
				break scan
			}
		case c <= ' ' || c == 0x7F || oneOf(c, "\"<>`|\\^"):
			break scan
		case c == '\'' && !ascii.IsAlnum(at(s, end+1)):
			break scan
		case oneOf(c, "([{"):
			if depth++; depth == 1 {
				opened = end
			}
		case oneOf(c, ")]}"):
			if depth--; depth < 0 {
				break scan
			}
			// A footnote mark.
			if c == ']' && depth == 0 && all(s[opened+1:end], ascii.IsDigit) && !ascii.IsAlnum(at(s, end+1)) && !oneOf(at(s, end+1), "=/[") {
				end = opened
				break scan
			}
		case c == ',' || c == ';':
			if nextField(s, i, end) {
				break scan
			}
		case c == ':' && strings.HasPrefix(s[end:], "://"):
			// Another URL, unless it is a parameter or part of the path.
			if start := schemeStart(s, i, end); start < end && !oneOf(s[start-1], "=/?#") {
				end = start
				break scan
			}
		}
		end += size
	}
	if depth > 0 && opened < end {
		end = opened
	}
	for end > i && oneOf(s[end-1], ".,;:!?*'#") {
		end--
	}
	return end
}

// nextField reports whether the comma or semicolon at sep ends the URL whose
// path begins at i. Within a query it does so only before another value.
func nextField(s string, i, sep int) bool {
	next := s[sep+1 : nameEnd(s[:min(sep+256, len(s))], sep+1)]
	if next == "" || hashType(len(next)) != "" && all(next, ascii.IsHex) {
		return true
	}
	if _, ok := parseIPv4(next); ok {
		return true
	}
	after := at(s, sep+1+len(next))
	return !oneOf(after, "=/&") && !strings.ContainsAny(s[max(i, sep-256):sep], "?=")
}
