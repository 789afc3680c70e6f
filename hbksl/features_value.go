package hbksl

import (
	"math"
	"net/netip"
	"path"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/internal/sites"
	"github.com/ctimill/ctimill/ioc"
)

// ownSite is the family of features by which a user's model learns particular sites.
const ownSite = "own site"

// value describes a value by itself.
func (d *describer) value(e *entry) {
	d.ground = byType
	switch {
	case e.typ.Hash() || e.typ.Wallet():
		d.add("type", "hash")
		d.addIf(e.typ == ioc.MD5, "type", "md5")
		d.ground = byName
		d.addIf(strings.Contains(e.value, "00000000") || strings.Contains(e.value, "0123456"), "hash", "regular")
		d.addIf(len(e.mentions) == 0, "hash", "of a linked sample")
		return
	case !e.typ.Network():
		d.add("type", "path")
		d.add("type", string(e.typ))
		d.path(strings.ToLower(e.value))
		return
	}
	role := string(e.typ) // in which the host's own features count
	switch {
	case len(e.mentions) == 0:
		role = "host of URL"
	case e.whole() && e.typ == ioc.URL:
		role = "domain"
		d.add("type", "URL without path")
	}
	d.add("type", role)
	if addresses, ok := e.addresses(); ok {
		d.address(e, addresses)
		d.add("numeric", role)
	} else {
		d.name(e, role)
	}
	switch {
	case e.typ == ioc.Email:
		local, _, _ := strings.Cut(e.value, "@")
		d.add("mailbox", local)
		d.addIf(strings.ContainsAny(local, "0123456789"), "mailbox", "with digits")
	case e.typ == ioc.URL:
		d.url("url", e.value, e.host)
	case len(e.inURLs) > 0 && !isIP(e.host):
		d.ground = byURL
		d.url("its url", e.inURLs[0].Value, e.host)
	}
}

func (d *describer) address(e *entry, addresses netip.Prefix) {
	d.ground = byRange
	addr := addresses.Addr()
	d.addIf(sites.Private(addr), "address", "private")
	d.addIf(sites.InSharedRange(addresses), "address", "shared")
	d.addIf(e.reserved() && d.unmarked(e), "address", "reserved")
	if !addr.Is4() {
		return
	}
	d.ground = byName
	octets, small := addr.As4(), 0
	for _, octet := range octets {
		if octet < 10 {
			small++
		}
	}
	d.add("small octets", strconv.Itoa(small))
	d.addIf(octets[0] < 21 && octets[1] < 10, "address", "like a version")
	d.addIf(octets[1] == 0 || octets[2] == 0, "address", "zero inside")
	d.addIf(e.typ != ioc.CIDR && (octets[3] == 0 || octets[3] == 255), "address", "bound")
}

func (d *describer) name(e *entry, role string) {
	site, host := e.known.Site, strings.TrimPrefix(e.host, "www.")
	label, suffix, _ := strings.Cut(site, ".")
	d.ground = byPopularity
	switch {
	case e.known.Standing != sites.Unknown:
		d.add(string(e.known.Standing), role)
		d.addIf(e.typ != ioc.Email, "site", site)
		d.add(ownSite, site)
		return // the provider chose the name
	case e.known.Tenant:
		d.add("tenant", role)
		d.add("tenant", "")
	case sites.Ranked(site):
		d.add("ranked", role)
		d.addIf(host == site, "ranked itself", role)
		d.addIf(host == site && e.typ != ioc.Email, "ranked", "itself")
		d.addIf(sites.Popular(site), "popular", role)
	default:
		d.add("unranked", role)
	}
	d.ground = byName
	d.add(ownSite, site)
	d.addIf(sites.Institutional(e.host), "name", "institution")
	if e.reserved() {
		// Made-up reports use these names for real ones.
		d.addIf(d.unmarked(e), "address", "reserved")
		d.add("suffix", "com")
		d.addIf(standsIn(label), "name", "placeholder")
		return
	}
	d.add("suffix", suffix)
	d.addIf(host != e.host, "name", "www")
	if first, _, _ := strings.Cut(host, "."); host != site {
		d.add("first label", first)
		d.addCount("labels", strings.Count(host, ".")-strings.Count(site, "."))
	}
	d.addIf(strings.Contains(host, "xxx"), "name", "crossed out")
	d.addIf(len(suffix) == 2 || strings.Contains(suffix, "."), "country", role)
	d.addIf(host != e.host, "www", role)
	d.addIf(host != site, "subdomain", role)
	d.addIf(inReverse(e.host), "name", "reversed")
	d.addIf(standsIn(label), "name", "placeholder")
	d.addIf(len(label) <= 2, "name", "two letters")
	d.addIf(len(label) <= 4, "name", "short")
	d.addIf(len(label) >= 12, "name", "long")
	d.addIf(strings.ContainsAny(label, "0123456789"), "name", "digits")
	d.addIf(strings.Contains(label, "-"), "name", "hyphen")
	d.addIf(strings.Contains(host, "_"), "name", "underscore")
	// Outside a list of addresses, such a name may be code or two words.
	if m := e.first(); len(m.sentence.words) > 1 || !d.bare && !m.listed() {
		word, oddEnding := english.Has(label), !among(" com net org ru cn info biz ", suffix) && !strings.Contains(suffix, ".")
		d.addIf(word, "name", "a word")
		d.addIf(oddEnding && len(suffix) > 2 && english.Has(suffix), "name", "ends in a word")
		d.addIf(oddEnding && word, "name", "a word with an odd ending")
	}
	letters := "^" + label[:min(len(label), 24)] + "$"
	for i := range len(letters) - 2 {
		d.addWeighted("letters", letters[i:i+3], 1.5/math.Sqrt(float64(len(letters))), nil)
	}
}

// url describes a URL's path, as a feature of the URL or of its host.
func (d *describer) url(family, url, host string) {
	rest := ioc.PathOf(url, host)
	p, query, _ := strings.Cut(strings.ToLower(rest[:min(len(rest), 200)]), "?")
	if scheme, _, ok := strings.Cut(url, "://"); ok && len(scheme) < 8 {
		d.add(family, scheme+":")
	}
	if rest == "" {
		d.add(family, "no path")
		return
	}
	extension := path.Ext(p)
	d.add(family, "extension "+extension[:min(len(extension), 6)])
	d.addIf(among(" .exe .dll .bin .dat .ps1 .hta .scr .sh .rar .apk .jar .vbs .bat .msi .lnk .iso .sct .dotm ", extension), family, "a program")
	d.addIf(titleWords(p) >= 3, family, "a title")
	d.addIf(inContentSystem(p), family, "content system")
	d.addIf(strings.Count(p, "/") == 1, family, "shallow")
	d.addIf(strings.Count(p, "/") > 2, family, "deep")
	d.addIf(strings.HasSuffix(p, "/"), family, "folder")
	d.addIf(isTemplate(rest), family+" shape", "placeholder")
	d.addIf(strings.ContainsAny(rest[len(rest)-1:], "-_=&%"), family+" shape", "cut")
	d.addIf(query != "", family, "query")
	d.addIf(d.paths[rest] > 1, family, "path on several hosts")
	for word := range strings.FieldsFuncSeq(p, notLetter) {
		if len(word) > 1 {
			d.addWeighted(family, word, 0.5, nil)
		}
	}
}

// path describes a file's path or a registry key, in lower case.
func (d *describer) path(value string) {
	d.ground = byPath
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '/' || r == '\\' })
	name := parts[len(parts)-1]
	d.addIf(isStockPath(value), "path", "stock")
	d.addIf(english.Has(name), "path", "ends in a word")
	d.addIf(strings.ContainsAny(name, "0123456789"), "path", "digits")
	d.addIf(strings.Contains(name, "."), "path", "extension")
	d.add("path extension", path.Ext(name))
	d.addCount("path depth", len(parts))
	for _, part := range parts {
		d.addWeighted("path part", part, 0.5, nil)
	}
}

// unmarked reports whether the author neither defangs a value nor gives a keyword for it.
func (d *describer) unmarked(e *entry) bool {
	m := e.first()
	return e.kin() == kin{values: 1} && !d.bare && !m.sentence.has(hostile) && !m.key().has(supports)
}
