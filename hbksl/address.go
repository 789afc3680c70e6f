package hbksl

import (
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// weighAddress returns the verdict on a mention of a network value.
func (j *judge) weighAddress(m *mention) verdict {
	if v, ok := j.exclusion(m); ok {
		return v
	}
	if readsAsFragment(j.Text, m) {
		return m.on(isFragment)
	}
	known := standingOf(m.Host)
	if m.Type == ioc.Email && known == service {
		known = unknown // anyone can have a mailbox there
	}
	listing, listed := j.listing(m)
	if ofRegistry(j.Text, m, listed) {
		return m.on(inRecord)
	}
	if !listed && !m.Defanged {
		if v, ok := j.bystander(m); ok {
			return v
		}
	}
	switch {
	case m.Defanged && listed:
		return listing
	case known == reference, m.Defanged && known == service && !m.says(hostile|contacts|indicates) && !readsAsPayload(m):
		return m.on(onKnownSite)
	case m.Type == ioc.Domain && !m.alone && institutional(m.Host) && m.near.sense&(hostile|contacts) == 0:
		return m.on(isInstitution)
	case m.Defanged && (!private(m) || !m.says(victim)):
		return m.on(isDefanged)
	case m.Type == ioc.CIDR || isIP(m.Host):
		if listed {
			return listing
		}
		return weighLiveIP(m)
	case m.Type == ioc.Domain && readsAsCode(j.Text, m, listed):
		return m.on(isCodeName)
	case j.cited(m, known):
		return m.on(isReference)
	case listed && (!j.defangs || known == unknown && !readsAsArticle(m)):
		return listing
	case known == service:
		return j.weighServiceURL(m)
	}
	return j.weighLiveName(m)
}

// exclusion returns the verdict on an address that is no indicator even if the
// author defanged or listed it.
func (j *judge) exclusion(m *mention) (verdict, bool) {
	whole := m.Type == ioc.Domain || m.Type == ioc.URL && pathOf(m) == "" // it stands for all of a host
	if g, ok := benignAddress(m, whole); ok {
		return m.on(g), true
	}
	if !m.Defanged && j.publisher.owns(m.Host) {
		return m.on(isPublisher), true
	}
	if !m.Defanged && standingOf(m.Host) == reference {
		return m.on(onKnownSite), true
	}
	if m.Type == ioc.IPv4 && !m.Defanged && calledVersion(j.Text, m) {
		return m.on(isVersion), true
	}
	if m.Type == ioc.URL && !whole && (m.Defanged || m.says(hostile|hijacked|indicates) || m.section.has(indicates)) {
		return verdict{}, false // a malicious page may sit on a legitimate site
	}
	if v, ok := m.cleared(legitimate, calledBenign); ok {
		return v, true
	}
	// A compromised router is the attacker's machine; a compromised site still
	// serves its owner's visitors.
	name := whole && !isIP(m.Host)
	if v, ok := m.cleared(hijacked, calledVictim); ok && name {
		return v, true
	}
	if name && !m.Defanged && m.column.has(namesOwner) && !m.column.has(supports) {
		return m.on(calledBenign), true
	}
	if name && m.near.sense&hostile == 0 && (abbreviatesItsOwner(j.Text, m) || strings.HasPrefix(fieldName(j.Text, m), "real ")) {
		return m.on(calledBenign), true
	}
	if m.near.sense&hostile != 0 && m.near.last&(imitates|victim|probes) == 0 {
		return verdict{}, false
	}
	if v, ok := m.cleared(victim, calledVictim); ok {
		return v, true
	}
	switch {
	case name && m.near.sense&provides != 0 && strings.TrimPrefix(m.Host, "www.") == siteOf(m.Host) && !m.section.has(indicates) && !m.says(hostile):
		return m.on(calledBenign), true
	// In "a domain that mimics Acme (X)", the name in between is the one imitated.
	case name && m.near.sense&imitates != 0 && (!m.Defanged || m.near.last&(imitates|namesSite|namesHost|filler) != 0), m.column.has(imitates):
		return m.on(isImitated), true
	case !m.Defanged && (m.near.sense&probes != 0 || name && m.key().has(probes) && m.key().has(announces)),
		name && !m.Defanged && m.sentence.has(probes) && !m.sentence.has(hostile) && m.Start-m.sentence.Start < maxLabelBytes:
		return m.on(isProbed), true
	}
	return verdict{}, false
}

// calledVersion reports whether the text presents four numbers as a version.
func calledVersion(text string, m *mention) bool {
	before, after := text[max(m.Start-2, 0):m.Start], text[m.End:]
	for _, phrase := range [...]string{" and earlier", " and later", " and prior", " or earlier", " or later"} {
		if strings.HasPrefix(after, phrase) && !strings.HasPrefix(after[len(phrase):], " ") {
			return true
		}
	}
	inUserAgent := len(before) == 2 && before[1] == '/' && (before[0]|0x20)-'a' < 26
	return inUserAgent || strings.HasSuffix(m.Value, ".0.0") || m.near.last&namesRelease != 0 || m.column.has(namesRelease) ||
		m.near.sense&(namesRelease|supports|contacts) == namesRelease
}

// weighLiveIP weighs an IP address, a range or a URL on an IP address that is
// neither defanged nor listed.
func weighLiveIP(m *mention) verdict {
	// Blocking a range or a reserved address by mistake costs more.
	if m.Type == ioc.CIDR || reserved(m) {
		v, ok := m.keywords(hostile)
		switch {
		case private(m) || reserved(m) && (!ok || v.ground == bySentence):
			return m.on(isReserved)
		case m.Type == ioc.CIDR && isVast(m.Value):
		case ok && (v.ground != byKeySentence || m.key().has(announces)):
			return v
		}
		return m.on(unsupported)
	}
	if m.Type == ioc.IPv4 && m.Port == 0 && versionLike(m.Value) && m.near.kind != C2 && m.near.sense&(enumerates|contacts) == 0 && (!m.alone || m.group.hosts < 2) {
		return m.on(isVersion)
	}
	if v, ok := m.keywords(supports | contacts); ok {
		return v
	}
	if m.Port == 0 && (strings.HasSuffix(m.Value, ".0") || strings.HasSuffix(m.Value, ".255")) && (m.group == nil || m.group.hosts < 3 || m.code) {
		return m.on(unsupported) // more likely the bound of a network
	}
	return m.on(isPublicIP)
}

// weighServiceURL weighs a live URL on a site where anyone can publish.
func (j *judge) weighServiceURL(m *mention) verdict {
	shortC2 := m.alone && m.key().has(hostile) && m.key().kind == C2 && m.key().End-m.key().Start < maxLabelBytes/2
	if shortC2 && m.key().has(enumerates) && !m.says(cites) && !readsAsArticle(m) {
		return verdict{ground: byKeySentence, evidence: m.key()}
	}
	if j.defangs || readsAsArticle(m) && m.near.kind != C2 && (!shortC2 || !m.key().has(announces)) {
		return m.on(onKnownSite)
	}
	if v, ok := m.keywords(hostile); ok && (m.near.kind == C2 || m.near.sense&contacts != 0 || v.ground != bySentence && m.alone && m.says(announces)) {
		return v
	}
	if m.code && readsAsPayload(m) {
		return m.on(isPayload)
	}
	return m.on(onKnownSite)
}

// weighLiveName weighs a domain, URL or e-mail address that is neither
// defanged, listed nor known.
func (j *judge) weighLiveName(m *mention) verdict {
	inList := m.alone && m.Type == ioc.Domain && m.group.hosts >= 3
	payload := m.Type == ioc.URL && readsAsPayload(m)
	v, ok := m.support()
	switch {
	case reserved(m) && (!ok || v.ground == bySentence):
		return m.on(isReserved)
	case readsAsArticle(m) || institutional(m.Host) || m.Type == ioc.Email && isOfficeAddress(m.Value):
		if m.near.kind == "" || m.Type == ioc.URL && m.near.sense&contacts == 0 {
			return m.on(isReference)
		}
	case j.defangs && m.near.kind == "" && !m.code && !inList && !payload && m.near.last&contacts == 0:
		return m.on(leftLive)
	}
	switch {
	case ok:
		return v
	case payload || strings.HasSuffix(m.Host, ".onion"):
		return m.on(isPayload)
	case inList:
		return m.on(amongHosts)
	}
	return m.on(unsupported)
}

// support returns the keyword match for a live name. Reports name many harmless
// sites, so a second-class keyword counts only next to the name or above its list.
func (m *mention) support() (verdict, bool) {
	const network = contacts | namesHost
	switch {
	case m.near.sense&hostile != 0:
		return m.on(calledHostile), true
	case m.near.sense&(network|indicates) != 0, m.sentence.has(hostile) && (m.sentence.has(network|enumerates) || m.group != nil || m.Type == ioc.Email),
		m.alone && m.sentence.has(enumerates), m.Type == ioc.Email && m.sentence.has(contacts|enumerates):
		return m.on(bySentence), true
	case m.alone && m.column.has(supports|contacts):
		return m.on(inColumn), true
	case m.key().has(supports|contacts) && (m.alone || m.code) && (m.key().has(announces|contacts) || m.Type == ioc.Domain && !m.signsOff()):
		return verdict{ground: byKeySentence, evidence: m.key()}, true
	}
	return verdict{}, false
}

// signsOff reports whether a name stands alone after a paragraph as a site's
// signature or footer does.
func (m *mention) signsOff() bool {
	return m.group.values == 1 && (strings.HasPrefix(m.Host, "www.") || strings.HasPrefix(m.Host, "blog.")) && !m.key().has(hostile)
}

// cited reports whether the author offers the address as something to read or
// to write to.
func (j *judge) cited(m *mention, known standing) bool {
	switch {
	case m.Type != ioc.Domain && m.section.has(bibliography), m.Type == ioc.URL && leadsToIndicators(m):
		return true
	case m.near.kind != "" && m.near.last&cites == 0 && m.near.sense&(cites|contacts) != cites:
		return false
	case m.near.sense&cites != 0 && m.near.sense&namesHost == 0, m.column.has(cites | bibliography):
		return true
	case m.section.has(indicates) && m.alone:
		note := j.Text[m.sentence.Start:max(m.sentence.Start, m.Start)]
		return m.key().has(cites) && (known == service || readsAsArticle(m)) ||
			m.Type == ioc.URL && strings.HasPrefix(note, "[") && isFootnote(note) && !readsAsPayload(m) && !isIP(m.Host)
	case m.Type != ioc.Domain && (m.sentence.has(cites) && !m.sentence.has(contacts) || m.key().has(cites|bibliography) && !m.key().has(hostile|contacts)):
		return true
	case m.Type == ioc.URL && isFootnote(j.Text[m.sentence.Start:max(m.sentence.Start, m.Start)]) && !readsAsPayload(m) && !j.bare:
		return true
	}
	return j.linked(m)
}

// linked reports whether the author of a web page made the value a live link to itself.
func (j *judge) linked(m *mention) bool {
	i := sort.Search(len(j.Links), func(i int) bool { return j.Links[i].End > m.Start })
	return j.Format == document.HTML && i < len(j.Links) && j.Links[i].Start <= m.Start && !m.says(hostile|indicates) &&
		strings.Contains(j.Links[i].Target, "//"+m.Host)
}
