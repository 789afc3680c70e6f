package hbksl

import (
	"strings"

	"github.com/ctimill/ctimill/ioc"
)

// weighRelatives keeps the addresses that lack evidence of their own but are on
// a site of the attacker's.
func (j *judge) weighRelatives(values *ledger) {
	sites := make(map[string]*entry)
	for _, e := range values.entries {
		if e.typ == ioc.Domain && e.confidence >= byKeySentence.confidence && e.kind != Compromised {
			sites[e.value] = e
		}
	}
	for _, e := range values.entries {
		if e.ground != unsupported && e.ground != leftLive && e.ground != isCodeName || e.typ != ioc.Domain && e.typ != ioc.URL {
			continue
		}
		for name := range parents(e.mention.Host) {
			if site := sites[name]; site != nil {
				e.ground, e.kind = byRelative, site.kind
				break
			}
		}
	}
}

// weighHosts gives a verdict on the host of each malicious URL. It is an
// indicator only on evidence about the host itself.
func (j *judge) weighHosts(values *ledger) {
	for _, e := range values.entries {
		m := e.mention
		if e.typ != ioc.URL || !e.kept() {
			continue
		}
		typ, v := ioc.Domain, m.on(onlyHost)
		if isIP(m.Host) {
			if typ = ioc.IPv4; strings.Contains(m.Host, ":") {
				typ = ioc.IPv6
			}
		}
		if g, ok := benignAddress(m, true); ok {
			v.ground = g
		} else if typ == ioc.Domain && e.kind == Compromised {
			v = verdict{ground: calledVictim, evidence: e.evidence}
		} else if j.ownedByAttacker(e) {
			v = verdict{hostOfURL, e.evidence, e.kind}
		}
		values.enter(typ, m.Host, m, v)
	}
}

// weighSampleLinks keeps the hash in a link to a sample, which may be the only
// place where the author gives it.
func weighSampleLinks(values *ledger) {
	const services = " virustotal.com abuse.ch hybrid-analysis.com malshare.com "
	for _, e := range values.entries {
		m := e.mention
		if e.typ != ioc.URL || !among(services, siteOf(m.Host)) {
			continue
		}
		for _, c := range ioc.Scan(strings.NewReplacer("/", " ", "=", " ").Replace(pathOf(m))) {
			if c.Type.Hash() && !benignHash(c.Value) && !strings.Contains(m.Value, "/url/") {
				values.enter(c.Type, c.Value, m, m.on(inSampleLink))
			}
		}
	}
}

// ownedByAttacker reports whether the evidence on a URL is about its host too.
func (j *judge) ownedByAttacker(url *entry) bool {
	m := url.mention
	path := pathOf(m)
	switch {
	case path == "" || isIP(m.Host) || strings.HasSuffix(m.Host, ".onion"):
		return true
	case m.says(opposes) || institutional(m.Host) || inContentSystem(path):
		return false
	}
	return url.kind == C2 && !j.hijacks || m.near.sense&(hostile|namesHost) == hostile|namesHost && m.near.last&namesHost != 0
}

// inContentSystem reports whether a path lies in the folders of a content
// management system, where intruders put their files on other people's sites.
func inContentSystem(path string) bool {
	for _, folder := range [...]string{"/wp-", "/wordpress/", "/components/", "/modules/", "/plugins/", "/templates/", "/themes/", "/sites/", "/administrator/"} {
		if strings.Contains(path, folder) {
			return true
		}
	}
	return false
}
