package hbksl

import (
	"path"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/ioc"
)

// bystander returns the verdict on a live, unlisted address that stands near
// words about malware but belongs to someone else.
func (j *judge) bystander(m *mention) (verdict, bool) {
	name := m.Type == ioc.Domain || m.Type == ioc.URL && !isIP(m.Host)
	switch {
	case m.inGoodCompany:
		return m.on(amongKnown), true
	case !name:
	case fieldName(j.Text, m) == "referer" && m.near.sense&hostile == 0:
		return m.on(unsupported), true
	case strings.HasSuffix(strings.TrimRight(textBefore(j.Text, m, 20), " \t"), "127.0.0.1") && m.column == nil && m.near.kind == "" && !m.sentence.has(contacts):
		return m.on(isSilenced), true
	case m.near.sense&disguises != 0 && m.near.kind != C2, m.alone && m.key().has(disguises) && m.key().kind != C2:
		return m.on(isImitated), true
	case m.alone && m.key().has(namesBanks) && !m.key().has(hostile|imitates|indicates) && !m.sentence.has(hostile):
		return verdict{ground: calledVictim, evidence: m.key()}, true
	case m.near.last&(hostile|namesHost) != 0:
	case followsItsName(j.Text, m):
		return m.on(isBrand), true
	case m.group == nil && m.sentence.kind != C2 && m.near.kind != Phishing && m.near.last&contacts == 0 && !m.sentence.has(namesHost) && speltAsBrand(j.Text, m):
		return m.on(isBrand), true
	}
	return verdict{}, false
}

// wordsBeforeBracket returns the words before a value that stands alone in parentheses.
func wordsBeforeBracket(text string, m *mention) []string {
	before, ok := strings.CutSuffix(textBefore(text, m, 70), "(")
	if !ok || !strings.HasPrefix(text[m.End:], ")") {
		return nil
	}
	return strings.Fields(before)
}

// followsItsName reports whether an address glosses a proper name, as in "the
// Harbor Forum (harborforum.org)".
func followsItsName(text string, m *mention) bool {
	words := wordsBeforeBracket(text, m)
	if words == nil {
		return false
	}
	label, _, _ := strings.Cut(siteOf(m.Host), ".")
	if standingOf(m.Host) == service {
		label = strings.ToLower(path.Base(pathOf(m)))
	}
	var names strings.Builder
	for _, word := range words {
		if word = strings.TrimLeft(word, `("“`); isCapitalized(word) && !strings.Contains(word, ".") {
			names.WriteString(strings.ReplaceAll(strings.ToLower(word), "-", ""))
		}
	}
	return len(label) >= 4 && strings.Contains(names.String(), strings.ReplaceAll(label, "-", ""))
}

// abbreviatesItsOwner reports whether a site is named by the initials of the
// organisation before it, as in "the Harbor Pilots Association (hpa.org)".
func abbreviatesItsOwner(text string, m *mention) bool {
	var initials []byte
	for _, word := range wordsBeforeBracket(text, m) {
		if isCapitalized(word) {
			initials = append(initials, word[0]|0x20)
		}
	}
	if len(initials) < 3 {
		return false
	}
	label, _, _ := strings.Cut(siteOf(m.Host), ".")
	return len(label) >= 3 && strings.HasSuffix(string(initials), label)
}

// speltAsBrand reports whether a domain has a capital inside a sentence, as the
// name of a business has.
func speltAsBrand(text string, m *mention) bool {
	written := text[m.Start:m.End]
	return m.Type == ioc.Domain && m.Start > m.sentence.Start && isCapitalized(written) &&
		strings.Count(written, ".") == 1 && strings.ContainsFunc(written, unicode.IsLower)
}

// markCompany marks the values that stand with well-known hosts: the names in a
// list or sentence that is full of them, such as a trojan's targets or decoys,
// and the IP address in parentheses after one.
func markCompany(text string, mentions []mention) {
	for start, end := 0, 0; start < len(mentions); start = end {
		first := &mentions[start]
		names, known := 0, map[string]bool{}
		for end = start; end < len(mentions) && (mentions[end].sentence == first.sentence || first.group != nil && mentions[end].group == first.group); end++ {
			m := &mentions[end]
			// A table may pair each attacker's name with the one it imitates.
			if m.Type != ioc.Domain || m.Defanged || m.column != nil {
				continue
			}
			names++
			if s := standingOf(m.Host); s == reference || s == service {
				known[siteOf(m.Host)] = true
				if end+1 < len(mentions) && mentions[end+1].Type == ioc.IPv4 && mentions[end+1].Start == m.End+2 && text[m.End:m.End+2] == " (" {
					mentions[end+1].inGoodCompany = true
				}
			}
		}
		if len(known) < 3 || 5*len(known) < names || first.says(imitates) {
			continue
		}
		for i := start; i < end; i++ {
			if m := &mentions[i]; m.Type == ioc.Domain && m.near.kind == "" && m.kind() != C2 && m.kind() != Phishing {
				m.inGoodCompany = true
			}
		}
	}
}

// Limits of what counts as a text about no threat.
const (
	minCalmWords    = 250
	maxAlarmedWords = 2
)

// isCalm reports whether text is an English article that hardly speaks of
// attacks, such as a manual, whose downloads and servers are ordinary ones.
func isCalm(text string) bool {
	r := reader{text, make(map[string]term)}
	var tokens []token
	words, fillers, alarms := 0, 0, 0
	for part := range strings.SplitSeq(text, ".") {
		tokens = r.tokens(tokens[:0], part, 0, nil)
		words += len(tokens)
		for _, t := range tokens {
			if t.sense&filler != 0 {
				fillers++
			} else if t.sense&(hostile|indicates|hijacked) != 0 || among(" attack threat infect intrus intrud incid victim campaign apt ", t.stem) {
				alarms++
			}
		}
		if alarms > maxAlarmedWords {
			return false
		}
	}
	return words >= minCalmWords && 20*fillers >= words
}

// hashesNames reports whether a key sentence tells of hashed names, by which
// malware looks for products, processes and functions.
func hashesNames(text string, key *cue) bool {
	if !key.has(namesHash) || !key.has(namesProgram) || key.has(hostile|indicates|namesFile) || key.End-key.Start > maxEvidence {
		return false
	}
	sentence := strings.ToLower(text[key.Start:key.End])
	return strings.Contains(sentence, "names") && !strings.Contains(sentence, "sample") && !strings.Contains(sentence, "detect")
}
