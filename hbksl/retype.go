package hbksl

import (
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/ioc"
)

// retype settles the type of a mention whose form allows several.
func retype(text string, mentions []mention, i int) {
	switch m := &mentions[i]; {
	case m.Type.Hash():
		m.Type = digitsType(text, m)
	case m.Type == ioc.Domain && besideHash(mentions, i) && readsAsListedFile(m):
		m.Type, m.Host = ioc.FileName, ""
	case (m.Type == ioc.Domain || m.Type == ioc.FileName) && ambiguousEnding(m.Value):
		fileOrDomain(m)
	}
}

// ambiguousEnding reports whether name ends in a top-level domain that is also
// the extension of a file.
func ambiguousEnding(name string) bool {
	return among(" zip mov one pub cab java sh py pl so rs md ps ", strings.ToLower(ending(name)))
}

// fileOrDomain settles a name such as "update.zip" or "shop.pl" by what the text calls it.
func fileOrDomain(m *mention) {
	file := m.near.sense&namesFile != 0 || m.column.has(namesFile)
	host := m.near.last&namesHost != 0 || m.column.has(namesHost) && !file || m.Port != 0
	amongHosts := m.alone && m.group.hosts >= 2 || m.alone && m.key().has(namesHost) && !m.key().has(namesFile)
	if m.Type == ioc.Domain {
		// Some authors defang file names too.
		if !host && (file || among(" zip mov cab java py md ", ending(m.Value)) && !amongHosts && m.near.kind != C2 && m.near.kind != Phishing) {
			m.Type, m.Host = ioc.FileName, ""
		}
		return
	}
	host = host || !file && among(" pl rs ", ending(m.Value)) && (amongHosts || m.near.last&hostile != 0 && m.near.kind == C2)
	if name, ok := ioc.ParseDomain(m.Value); ok && host {
		m.Type, m.Value, m.Host = ioc.Domain, name, name
	}
}

// besideHash reports whether the only other values of a mention's line are hashes.
func besideHash(mentions []mention, i int) bool {
	beside := false
	for _, j := range [...]int{i - 1, i + 1} {
		if j >= 0 && j < len(mentions) && mentions[j].sentence == mentions[i].sentence {
			if !mentions[j].Type.Hash() {
				return false
			}
			beside = true
		}
	}
	return beside
}

// readsAsListedFile reports whether a live name stands where its list has the names of files.
func readsAsListedFile(m *mention) bool {
	if m.Defanged || m.Port != 0 || m.group == nil || m.column.has(namesHost) || m.near.sense&namesHost != 0 || m.near.kind == C2 {
		return false
	}
	return m.column.has(namesFile) || m.group.files >= m.group.hosts && m.group.files > 0 ||
		among(" app ax bot cat cc inc ml mm pm run sc target tf ", ending(m.Value)) && m.group.hosts < 2
}

// sectionName matches the name of a part of a program.
var sectionName = regexp.MustCompile(`(?:^|[\s|,])(?:\.(?:text|[rienps]?data|rsrc|reloc|bss|tls|CRT|gfids|vmp\d|rodata|itext|code|ndata|themida|aspack|adata)|UPX\d|CODE|DATA|BSS|header)(?:$|[\s|,:])`)

// digitsType returns what the label of some hexadecimal digits says they are.
func digitsType(text string, m *mention) ioc.Type {
	if m.InPasswordDump(text) || inSectionTable(text, m) {
		return otherDigits
	}
	t := m.near.names
	if t == "" && m.column != nil {
		t = m.column.names
	}
	if t == "" && m.alone && m.group.label != nil && m.column == nil {
		// Only a certificate has a SHA-1 of its own.
		if t = m.group.label.names; m.near.sense&namesHash != 0 && t != ioc.Certificate {
			t = ""
		}
	}
	switch {
	case t == "", t == ioc.Certificate && m.Type == ioc.SHA512:
	case t == otherDigits, t == ioc.Certificate, m.Type == ioc.MD5:
		return t
	}
	return m.Type
}

// inSectionTable reports whether a hash is that of one section of a program.
func inSectionTable(text string, m *mention) bool {
	line := m.sentence.Span
	if m.group == nil || line.End-line.Start > 2*maxLabelBytes {
		return false
	}
	if key := m.key(); key != nil && len(key.words) > 0 && len(key.words) <= 2 && key.words[len(key.words)-1].stem == "section" && !key.has(supports) {
		return true
	}
	if n := len(m.sentence.words); n == 1 || n > 12 {
		return false // the hash alone, or more than a row of numbers
	}
	name := sectionName.FindString(text[line.Start:line.End])
	return name != "" && (!strings.Contains(name, "header") || len(m.sentence.words) == 2)
}
