package hbksl

import (
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A judge weighs mentions in the light of their whole document.
type judge struct {
	*document.Document
	publisher publisher
	bare      bool        // the document is a list of values with no prose
	defangs   bool        // the author defangs indicators as a habit
	hijacks   bool        // the document tells of compromised sites
	calm      func() bool // reports whether the document is about no threat
}

func newJudge(d *document.Document, mentions []mention, bare bool) *judge {
	j := &judge{Document: d, bare: bare}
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
	j.calm = sync.OnceValue(func() bool { return defanged == 0 && !bare && isCalm(d.Text) })
	markCompany(d.Text, mentions)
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
	if _, ok := m.cleared(hijacked, calledVictim); ok && m.Type.Network() {
		return Compromised
	}
	kind := m.near.kind
	for _, c := range [...]*cue{m.column, m.sentence, m.key(), m.section} {
		// A file that talks to a C2 server is not one.
		if c != nil && (c.kind != C2 || m.Type.Network()) {
			kind = moreTelling(kind, c.kind)
		}
	}
	return suited(kind, m.Type)
}

// suited returns the kind for a value of the type: only an address is a C2
// server, and what is installed on a host is past the phishing.
func suited(kind Kind, t ioc.Type) Kind {
	if kind == C2 && !t.Network() || kind == Phishing && (t == ioc.FilePath || t == ioc.RegistryKey) {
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
		if v.kept() && !m.Defanged && !m.says(hostile|indicates) && !m.section.has(indicates) && j.calm() {
			v = m.on(noThreat)
		}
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
	case m.section.has(indicates) && m.sentence.has(hostile):
		return m.on(inSection), true // its own line says more than the heading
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
// senses: next to it, in its column's header, or in a key sentence that
// announces its list.
func (m *mention) cleared(s sense, g ground) (verdict, bool) {
	if m.near.sense&s != 0 || m.column.has(s) {
		return m.on(g), true
	}
	key := m.key()
	if !key.has(s) || !key.has(announces) || !m.alone || m.sentence.has(hostile) || m.column.has(hostile) {
		return verdict{}, false
	}
	if key.qualifies&s != 0 || !key.has(hostile|indicates|contacts) {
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
	if !named && (m.near.sense&(namesOther|namesHash) == namesOther || hashesNames(j.Text, m.key())) || !m.says(namesHash) && inData(j.Text, m) {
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
	if m.Type == ioc.SHA256 && (strings.HasSuffix(before, "/") || strings.HasSuffix(before, `\`)) {
		return false // samples are stored under this hash
	}
	return before == "--" || before == "{ " || len(before) == 2 && before[0] != ' ' && strings.Contains(`/\=`, before[1:])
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
