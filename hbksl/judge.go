package hbksl

import (
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A judge weighs mentions in the light of their whole document.
type judge struct {
	*document.Document
	publisher publisher
	bare      bool // the document is a list of values with no prose
	defangs   bool // the author defangs indicators as a habit
	hijacks   bool // the document tells of compromised sites
}

func newJudge(d *document.Document, mentions []mention, prose bool) *judge {
	j := &judge{Document: d, bare: !prose}
	defanged, live := 0, 0
	for i := range mentions {
		m := &mentions[i]
		if m.Type != ioc.Domain && m.Type != ioc.URL {
			continue
		}
		if m.Defanged {
			defanged++
		} else if m.alone && m.section.has(indicates) && standingOf(m.Host) == unknown {
			live++
		}
		j.hijacks = j.hijacks || m.says(hijacked)
	}
	j.defangs = defanged >= 3 && defanged > 2*live
	j.publisher = findPublisher(d, mentions, j.bare)
	return j
}

// key returns the key sentence of the mention's group, or nil.
func (m *mention) key() *cue {
	if m.group == nil {
		return nil
	}
	return m.group.key
}

// says reports whether the mention's sentence, column or key sentence has the sense.
func (m *mention) says(s sense) bool { return m.sentence.has(s) || m.column.has(s) || m.key().has(s) }

func (m *mention) on(g ground) verdict { return verdict{ground: g, evidence: m.sentence} }

// kind is Algorithm 2 up to the topic words: the first-class keyword of the
// nearest text that has one.
func (m *mention) kind() Kind {
	if m.Type == ioc.CVE {
		return Vulnerability
	}
	if m.Type.Network() && (m.near.sense&hijacked != 0 || m.column.has(hijacked) || m.key().has(hijacked) && m.key().kind == "") {
		return Compromised
	}
	kind := m.near.kind
	for _, c := range [...]*cue{m.column, m.sentence, m.key(), m.section} {
		// A file that talks to a C2 server is not one.
		if c != nil && (c.kind != C2 || m.Type.Network()) {
			kind = moreTelling(kind, c.kind)
		}
	}
	if kind == C2 && !m.Type.Network() {
		return Malware
	}
	return kind
}

// weigh returns the verdict on one mention.
func (j *judge) weigh(m *mention) verdict {
	var v verdict
	switch {
	case m.Type == ioc.CVE:
		v = m.on(isCVE)
	case m.Type == ioc.FileName:
		v = m.on(isFileName)
	case m.Type.Hash():
		v = j.weighHash(m)
	case m.Type.Network():
		v = j.weighAddress(m)
	default:
		v = j.weighPath(m)
	}
	if v.kept() {
		v.kind = m.kind()
	}
	return v
}

// listing returns the verdict on a value that the author lists as an indicator.
func (j *judge) listing(m *mention) (verdict, bool) {
	switch {
	case !m.alone:
	case m.section.has(indicates):
		return verdict{ground: inSection, evidence: m.section}, true
	case m.column.has(hostile | indicates):
		return m.on(inColumn), true
	case m.key().has(indicates) && !m.key().has(cites):
		return verdict{ground: byKeySentence, evidence: m.key()}, true
	case j.bare && !m.section.has(bibliography) && !m.says(cites):
		return m.on(inBareList), true
	}
	return verdict{}, false
}

// keywords is hierarchical keyword matching: first on the value's own
// sentence, then on the key sentence of its group.
func (m *mention) keywords(s sense) (verdict, bool) {
	switch {
	case m.near.sense&hostile != 0:
		return m.on(calledHostile), true
	case m.sentence.has(s):
		return m.on(bySentence), true
	case m.column.has(s):
		return m.on(inColumn), true
	case m.key().has(s):
		return verdict{ground: byKeySentence, evidence: m.key()}, true
	}
	return verdict{}, false
}

// cleared returns the verdict on a value of which the text says one of the
// senses: next to it, in its column's header, or in a key sentence that says
// nothing hostile.
func (m *mention) cleared(s sense, g ground) (verdict, bool) {
	if m.near.sense&s != 0 || m.column.has(s) {
		return m.on(g), true
	}
	key := m.key()
	if key.has(s) && m.alone && !key.has(hostile|indicates|contacts) && !m.sentence.has(hostile) && !m.column.has(hostile) {
		return verdict{ground: g, evidence: key}, true
	}
	return verdict{}, false
}

func (j *judge) weighHash(m *mention) verdict {
	if benignHash(m.Value) {
		return m.on(wellKnown)
	}
	// A line between two hashes may describe either, so only a line that ends
	// in a colon clears the hashes after it.
	if v, ok := m.cleared(legitimate, calledBenign); ok && m.near.sense&hostile == 0 && (v.evidence == m.sentence || j.Text[v.evidence.End-1] == ':') {
		return v
	}
	named := m.near.last&namesHash != 0
	if m.near.last&namesOther != 0 || m.column.has(namesOther) && !m.column.has(namesHash) {
		return m.on(notFileHash)
	}
	if v, ok := j.listing(m); ok {
		return v
	}
	if !named && m.near.sense&(namesOther|namesHash) == namesOther || !m.says(namesHash) && inData(j.Text, m) {
		return m.on(notFileHash)
	}
	if v, ok := m.keywords(supports); ok {
		return v
	}
	return m.on(isHash)
}

// inData reports whether a string of hexadecimal digits is part of a longer
// token, such as a path or a parameter.
func inData(text string, m *mention) bool {
	before := text[max(m.Start-2, 0):m.Start]
	return before == "--" || len(before) == 2 && before[0] != ' ' && strings.Contains(`/\=`, before[1:])
}

func (j *judge) weighPath(m *mention) verdict {
	if isStockPath(m.Value) {
		return m.on(stockPath)
	}
	if m.near.sense&legitimate != 0 {
		return m.on(calledBenign)
	}
	if v, ok := j.listing(m); ok {
		return v
	}
	if m.near.sense&installs != 0 || m.sentence.has(installs) && m.sentence.has(hostile) {
		return m.on(isInstalled)
	}
	if m.alone && m.key().has(installs) {
		return verdict{ground: isInstalled, evidence: m.key()}
	}
	return m.on(unsupported)
}

func (j *judge) weighAddress(m *mention) verdict {
	if v, ok := j.exclusion(m); ok {
		return v
	}
	listing, listed := j.listing(m)
	known := standingOf(m.Host)
	if m.Type == ioc.Email && known == service {
		known = unknown // anyone can have a mailbox there
	}
	cited := j.cited(m)
	switch {
	case known == reference && !(m.Defanged && listed):
		return m.on(onKnownSite)
	case listed && (m.Defanged || !cited && !(known == service && j.defangs)):
		return listing
	case m.Defanged && known == service && !m.says(hostile|contacts|indicates):
		return m.on(onKnownSite)
	case m.Defanged:
		return m.on(isDefanged)
	case reserved(m):
		if v, ok := m.keywords(0); ok && !private(m) {
			return v
		}
		if m.alone && m.key().has(hostile) && !private(m) {
			return verdict{ground: byKeySentence, evidence: m.key()}
		}
		return m.on(isReserved)
	case m.Type == ioc.CIDR || isIP(m.Host):
		if v, ok := m.keywords(supports | contacts); ok {
			return v
		}
		if m.Type == ioc.IPv4 && m.Port == 0 && versionLike(m.Value) {
			return m.on(isVersion)
		}
		return m.on(isPublicIP)
	case cited:
		return m.on(isReference)
	case known == service && (j.defangs || m.near.sense&contacts == 0 && !m.key().has(contacts) || !m.says(hostile)):
		return m.on(onKnownSite)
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
	if m.Type == ioc.IPv4 && !m.Defanged && (m.near.last&namesRelease != 0 || m.column.has(namesRelease) || afterProduct(j.Text, m) ||
		m.near.sense&(namesRelease|supports|contacts) == namesRelease) {
		return m.on(isVersion), true
	}
	if m.Type == ioc.URL && !whole && (m.Defanged || m.says(hostile|hijacked|indicates) || m.section.has(indicates)) {
		return verdict{}, false // a malicious page may sit on a legitimate site
	}
	if v, ok := m.cleared(legitimate, calledBenign); ok {
		return v, true
	}
	s := victim
	if whole && !isIP(m.Host) && !m.section.has(indicates) {
		s |= hijacked
	}
	if v, ok := m.cleared(s, calledVictim); ok && (m.near.sense&hostile == 0 || m.near.sense&hijacked != 0) {
		return v, true
	}
	if m.near.sense&imitates != 0 && !isIP(m.Host) || m.column.has(imitates) {
		return m.on(isImitated), true
	}
	return verdict{}, false
}

// weighLiveName weighs a domain, URL or e-mail address that is neither
// defanged, listed nor known.
func (j *judge) weighLiveName(m *mention) verdict {
	if m.Type == ioc.Domain && readsAsCode(j.Text, m) {
		return m.on(isCodeName)
	}
	inList := m.alone && m.Type == ioc.Domain && m.group.hosts >= 3
	if j.defangs && m.near.kind == "" && !m.code && !inList {
		return m.on(leftLive)
	}
	s := hostile | indicates | contacts | namesHost
	if m.Type == ioc.URL && readsAsArticle(m) || institutional(m.Host) {
		if m.near.kind == "" || m.Type == ioc.URL && m.near.sense&contacts == 0 {
			return m.on(isReference)
		}
	} else if m.alone || m.Type == ioc.Email {
		s |= enumerates
	}
	if v, ok := m.keywords(s); ok {
		return v
	}
	if inList {
		return m.on(amongHosts)
	}
	return m.on(unsupported)
}

// cited reports whether the author offers the address as something to read or
// to write to.
func (j *judge) cited(m *mention) bool {
	if m.near.kind != "" && m.near.sense&cites == 0 && !m.section.has(bibliography) {
		return false
	}
	if m.section.has(bibliography) && m.Type != ioc.Domain || m.near.sense&cites != 0 || m.column.has(cites|bibliography) {
		return true
	}
	if m.section.has(indicates) && m.alone {
		return m.Type == ioc.URL && m.key().has(cites) && readsAsArticle(m)
	}
	if m.Type != ioc.Domain && (m.sentence.has(cites) && !m.sentence.has(contacts) || m.key().has(cites|bibliography) && !m.key().has(hostile|contacts)) {
		return true
	}
	return m.Type == ioc.URL && isFootnote(j.Text[m.sentence.Start:max(m.sentence.Start, m.Start)]) || j.linked(m)
}

// linked reports whether the author of a web page made the value a live link to itself.
func (j *judge) linked(m *mention) bool {
	i := sort.Search(len(j.Links), func(i int) bool { return j.Links[i].End > m.Start })
	return j.Format == document.HTML && i < len(j.Links) && j.Links[i].Start <= m.Start && !m.says(hostile) &&
		strings.Contains(j.Links[i].Target, "//"+m.Host)
}
