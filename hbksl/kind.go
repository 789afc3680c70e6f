package hbksl

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/ioc"
)

// kind returns the part that the report gives to a value: the first-class
// keyword of the nearest text that is about this value.
func (e *entry) kind() Kind {
	if e.typ == ioc.CVE {
		return Vulnerability
	}
	var kind Kind
	for _, m := range e.all() {
		if e.typ.Network() {
			kind = cmp.Or(kind, m.addressKind())
		} else if e.typ.Hash() && m.Type.Hash() {
			kind = moreTelling(kind, m.fileKind())
		}
	}
	return cmp.Or(kind, General)
}

// addressKind returns what an address is for. The malware that a sentence or a
// list's introduction names is only what uses it, as in "the backdoor connects to".
func (m *mention) addressKind() Kind {
	heading := m.heading()
	if m.near.sense&hijacked != 0 || m.column.has(hijacked) || heading != nil && heading.qualifies&hijacked != 0 {
		return Compromised
	}
	own := cmp.Or(m.near.kind, m.column.soleKind())
	switch {
	case own == Ransomware && m.Type == ioc.Email, own == Downloader && m.Type == ioc.URL:
		return own
	case own != "" && among(" c2 phishing miner proxy exfiltration scanner spam ", string(own)):
		return own
	case m.sentence.mentions(C2) && (m.company.values == 1 || !m.sentence.mixed || own != "" && own != Downloader) && !m.sentence.mentions(Phishing):
		return C2
	case m.sentence.kind != "" && m.sentence.kind != Malware:
	case heading.mentions(C2) && !heading.mentions(Phishing):
		return C2
	case heading.soleKind() == Phishing && heading.has(announces):
		return Phishing
	}
	return ""
}

// fileKind returns what a file is. One that talks to a C2 server is none.
func (m *mention) fileKind() (kind Kind) {
	label := m.heading()
	if label != nil && label != m.group.label {
		label = nil
	}
	for _, k := range [...]Kind{m.near.kind, m.column.soleKind(), m.sentence.soleKind(), label.soleKind()} {
		if k != C2 && k != Phishing {
			kind = moreTelling(kind, k)
		}
	}
	return kind
}

// heading returns the key sentence of a mention's list, unless it may as well
// describe the value before, as in a table that has lost its columns.
func (m *mention) heading() *cue {
	if m.group == nil || m.group.between && m.company.values < 3 {
		return nil
	}
	return m.group.key
}

// soleKind returns the kind of a passage that names no other, but for Malware.
func (c *cue) soleKind() Kind {
	if c == nil || c.mixed {
		return ""
	}
	return c.kind
}

func (c *cue) mentions(kind Kind) bool {
	if c == nil || c.kind == kind {
		return c != nil
	}
	return c.mixed && slices.ContainsFunc(c.words[max(len(c.words)-maxWords, 0):], func(t token) bool { return t.kind == kind })
}
