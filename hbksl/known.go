package hbksl

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/ctimill/ctimill/ioc"
)

// A standing is what is known of a host before any report is read.
type standing int

const (
	unknown   standing = iota
	reference          // its owner writes all its pages
	service            // anyone can put a page or a file on it
	shared             // anyone can have a name under it
)

//go:embed known.txt
var knownText string

var knownHosts = sync.OnceValue(func() map[string]standing {
	hosts := make(map[string]standing, strings.Count(knownText, "."))
	var current standing
	for line := range strings.Lines(knownText) {
		switch line = strings.TrimSpace(line); {
		case line == "[reference]":
			current = reference
		case line == "[service]":
			current = service
		case line == "[shared]":
			current = shared
		case !strings.HasPrefix(line, "#"):
			for name := range strings.FieldsSeq(line) {
				hosts[name] = current
			}
		}
	}
	return hosts
})

// standingOf returns the standing of a host. A name under a shared host is unknown.
func standingOf(host string) standing {
	host = strings.TrimPrefix(host, "www.")
	if host == "" || isIP(host) {
		return unknown
	}
	suffix, icann := publicsuffix.PublicSuffix(host)
	for name := range parents(host) {
		s := knownHosts()[name]
		if s == unknown && name == suffix && (!icann || name == host) && strings.Contains(name, ".") {
			s = shared
		}
		if s == shared && name != host {
			return unknown
		}
		if s != unknown {
			return s
		}
	}
	return unknown
}

// siteOf returns the part of a host name that one owner holds.
func siteOf(host string) string {
	below := host
	for name := range parents(host) {
		if knownHosts()[name] == shared {
			return below
		}
		below = name
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

const resolvers = " 8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 149.112.112.112 208.67.222.222 208.67.220.220 4.2.2.1 4.2.2.2 4.2.2.4" +
	" 114.114.114.114 223.5.5.5 77.88.8.8 2001:4860:4860::8888 2001:4860:4860::8844 2606:4700:4700::1111 2606:4700:4700::1001 2620:fe::fe "

// benignAddress returns the ground on which an address is harmless in any
// report. Whole says that it stands for all of its host.
func benignAddress(m *mention, whole bool) (ground, bool) {
	if addr, ok := addressOf(m); ok {
		switch first := addr.AsSlice()[0]; {
		case among(resolvers, m.Host):
			return wellKnown, true
		case !addr.IsGlobalUnicast() || addr.Is4() && (first == 0 || first >= 240):
			return notRoutable, true
		case m.Host == "1.2.3.4", m.Host == "5.6.7.8", len(m.Host) == 7 && strings.Count(m.Host, m.Host[:1]) == 4:
			return isPlaceholder, true
		}
		return ground{}, false
	}
	site := siteOf(m.Host)
	if name, _, _ := strings.Cut(site, "."); standsIn(name) && ending(site) != "example" {
		return isPlaceholder, true
	}
	switch s := standingOf(m.Host); {
	case !whole || s == unknown:
		return ground{}, false
	case s == shared:
		return sharedHost, true
	}
	return wellKnown, true
}

// standsIn reports whether the label of a site is one that authors make up.
func standsIn(label string) bool {
	const names = " redacted victim domain mydomain company companyname target attacker contoso "
	if n := len(label) - 1; n > 0 && '1' <= label[n] && label[n] <= '9' {
		label = label[:n]
	}
	for _, thing := range [...]string{"domain", "site", "server", "host"} {
		if whose, ok := strings.CutSuffix(label, thing); ok && among(" attacker target victim malicious your some ", whose) {
			return true
		}
	}
	return among(names, label) || len(label) >= 3 && strings.Trim(label, "x") == ""
}

// addressOf returns the IP address that a value names, or the first of its range.
func addressOf(m *mention) (netip.Addr, bool) {
	host := m.Host
	if m.Type == ioc.CIDR {
		host, _, _ = strings.Cut(m.Value, "/")
	}
	if !isIP(host) {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(host)
	return addr, err == nil
}

func inAny(addr netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(addr) })
}

// private reports whether a value is an address inside some network.
func private(m *mention) bool {
	addr, ok := addressOf(m)
	return ok && (addr.IsPrivate() || inAny(addr, "100.64.0.0/10"))
}

// reserved reports whether a value is private, or set aside for examples and tests.
func reserved(m *mention) bool {
	if addr, ok := addressOf(m); ok {
		return private(m) || inAny(addr, "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15", "2001:db8::/32")
	}
	return among(" example test invalid ", ending(m.Host)) || among(" example.com example.net example.org ", siteOf(m.Host))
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

// benignHash reports whether a hash is that of an empty file, or too regular to be one.
func benignHash(hash string) bool {
	return emptyHashes()[hash] || strings.Contains(hash, "0000000000") || strings.Contains(hash, "0123456789")
}

// stockNames end the paths and keys that every system has.
const stockNames = " windows system system32 syswow64 drivers tasks temp tmp users public appdata local roaming locallow microsoft programdata program files" +
	" desktop documents downloads startup programs start software currentversion run runonce services currentcontrolset control winlogon explorer policies" +
	" classes clsid parameters environment lsa sam security shell userinit command default uninstall cryptography machineguid" +
	" cmd.exe powershell.exe rundll32.exe regsvr32.exe mshta.exe wscript.exe cscript.exe msiexec.exe schtasks.exe wmic.exe certutil.exe notepad.exe" +
	" reg.exe net.exe sc.exe ping.exe calc.exe ntdll.dll kernel32.dll comsvcs.dll ntds.dit hosts" +
	" bin sbin lib etc var log sh bash env python perl null passwd shadow crontab rc.local init.d cron.d resolv.conf .bashrc .ssh authorized_keys" +
	" library launchagents launchdaemons application "

// isStockPath reports whether a path or registry key exists on clean systems too.
func isStockPath(path string) bool {
	path = strings.ToLower(path)
	cut := strings.LastIndexAny(path, `\/`)
	folder, name := path[:max(cut, 0)], path[cut+1:]
	// Malware takes these names in other folders.
	if among(" svchost.exe explorer.exe lsass.exe services.exe winlogon.exe dllhost.exe conhost.exe ", name) {
		return strings.HasSuffix(folder, `\system32`) || name == "explorer.exe" && strings.HasSuffix(folder, `\windows`)
	}
	return among(stockNames, name) || strings.HasPrefix(path, "/proc/")
}

// collateral says whom else a block of the value would hit, or returns "".
func collateral(t ioc.Type, value string) string {
	if t == ioc.Domain && standingOf(value) != unknown {
		return "a popular site"
	}
	return ""
}
