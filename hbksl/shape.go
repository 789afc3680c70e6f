package hbksl

import (
	"iter"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// among reports whether word is in list, whose words each stand between two spaces.
func among(list, word string) bool {
	return word != "" && strings.Contains(list, word) && strings.Contains(list, " "+word+" ") // the first search saves a copy
}

func ending(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// isIP reports whether a candidate's host is an IP address.
func isIP(host string) bool {
	return host != "" && (strings.Contains(host, ":") || strings.Trim(ending(host), "0123456789") == "")
}

// parents yields name and each domain above it.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := name != ""; more && yield(name); {
			_, name, more = strings.Cut(name, ".")
		}
	}
}

// pathOf returns what follows the host and port of a URL, without a lone slash.
func pathOf(m *mention) string {
	_, rest, _ := strings.Cut(m.Value, m.Host)
	if i := strings.IndexAny(rest, "/?#"); i >= 0 && rest[i:] != "/" {
		return rest[i:]
	}
	return ""
}

// ambiguousEnding reports whether name ends in a top-level domain that is also
// the extension of a file.
func ambiguousEnding(name string) bool {
	return among(" zip mov one pub cab java sh py pl so rs md ps ", strings.ToLower(ending(name)))
}

// institutional reports whether a host is a government's or a university's.
func institutional(host string) bool {
	last := ending(host)
	return among(" gov edu mil int ", last) ||
		len(last) == 2 && among(" gov gob gouv go edu ac mil ", ending(strings.TrimSuffix(host, "."+last)))
}

// readsAsCode reports whether a live domain is more likely a name in a program,
// or two words that lost the space after a full stop.
func readsAsCode(text string, m *mention, listed bool) bool {
	first, _, _ := strings.Cut(m.Value, ".")
	last, after := ending(m.Value), text[m.End:min(m.End+2, len(text))]
	switch {
	case among(" com org java android adodb wscript msxml2 scripting ", first) && !among(" com org ", last):
		return true
	case among(" abc app ax bot cat inc jmp ", last) && m.Value == first+"."+last && !listed && m.near.kind == "" && m.near.sense&(contacts|namesHost) == 0 && !m.column.has(namesHost) && !m.key().has(namesHost):
		return true // these also end the names of files
	case last == "android", len(first) == 2 && strings.HasPrefix(m.Value[2:], ".com.") && strings.Count(m.Value, ".") > 2 && !among(" com net org ", last) && len(last) > 2:
		return true // the name of an app
	case len(first) == 2 && strings.Count(m.Value, ".") > 1 && m.alone && amongApps(text, m):
		return true
	case m.Start > 1 && text[m.Start-1] == '\\' && isAlnum(text[m.Start-2]):
		return true // part of a path
	case m.Start > 1 && text[m.Start-1] == '/' && isAlnum(text[m.Start-2]) && len(last) == 2 && isCapitalized(text[m.Start:]) && !isLower(text[m.End-1]):
		return true // a detection name, as in "Win32/Agent.BR"
	case strings.HasPrefix(m.Value, "e.g.") || strings.HasPrefix(m.Value, "i.e."):
		return true
	case first == "www" || m.Port != 0 || among(" com net org ru cn biz xyz su onion ", last):
		return false
	case strings.HasPrefix(after, "(") || after == " =":
		return true
	case m.near.last&namesHost != 0 || m.near.kind == C2 || m.column.has(namesHost):
		return false
	case m.alone && (listed || m.group.hosts >= 3 || m.key().has(namesHost)) && !strings.ContainsAny(text[m.sentence.Start:min(m.sentence.End, m.sentence.Start+maxLabelBytes)], "={}$"):
		return false
	}
	quoted := strings.ContainsAny(after, `"'`)
	if m.code && !quoted {
		return true
	}
	word := func(s string) bool { return len(s) <= 3 || english.Has(s) }
	return word(first) && word(last) && strings.Count(m.Value, ".") == 1 || strings.Contains(m.Value, "_")
}

// amongApps reports whether the lines around a value hold the names of apps,
// which are domains in reverse.
func amongApps(text string, m *mention) bool {
	const window = 200
	return strings.Count(text[max(m.Start-window, 0):min(m.End+window, len(text))], "\ncom.") >= 2
}

// readsAsPayload reports whether a URL is shaped like that of a program to
// fetch, or of a script that malware reports to.
func readsAsPayload(m *mention) bool {
	p, _, _ := strings.Cut(strings.ToLower(pathOf(m)), "?")
	return among(" .exe .dll .bin .dat .ps1 .hta .scr .sh .rar .apk .jar .vbs .bat .msi .lnk .iso .sct .dotm ", path.Ext(p)) ||
		among(" gate.php panel.php ", path.Base(p)) || strings.HasPrefix(p, "/raw/")
}

// readsAsArticle reports whether a URL is shaped like that of something to read.
func readsAsArticle(m *mention) bool {
	p := strings.ToLower(pathOf(m))
	if m.Type != ioc.URL || readsAsPayload(m) || among(" .zip .js .doc .docx .txt .php ", path.Ext(p)) || inContentSystem(p) && path.Ext(p) != ".pdf" {
		return false
	}
	if first, _, _ := strings.Cut(m.Host, "."); among(" blog blogs research labs wiki ", first) || strings.Contains(m.Host, ".readthedocs.") ||
		among(" twitter.com x.com linkedin.com medium.com slideshare.net youtube.com youtu.be ", siteOf(m.Host)) {
		return true
	}
	if m.Host == "github.com" && (strings.Count(strings.TrimSuffix(p, "/"), "/") <= 2 || strings.Contains(p, "/tree/")) {
		return true // a project's page, not a file
	}
	for part := range strings.SplitSeq(p, "/") {
		if among(" blog blogs article articles post posts research wiki publications resources papers advisories forums documentation ", part) ||
			strings.Count(part, "-")+strings.Count(part, "_") >= 3 && wordCount(part) >= 3 {
			return true
		}
	}
	return false
}

// leadsToIndicators reports whether a URL is that of a published list of indicators.
func leadsToIndicators(m *mention) bool {
	if m.Host != "github.com" {
		return false
	}
	p := pathOf(m)
	return strings.Contains(p, "IOC") || strings.Contains(p, "IoC") ||
		slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(p), func(r rune) bool { return r < 'a' || r > 'z' }), func(word string) bool {
			return among(" ioc iocs indicators ", word)
		})
}

// isVast reports whether an IPv4 range is as large as a provider's whole network.
func isVast(cidr string) bool {
	prefix, err := netip.ParsePrefix(cidr)
	return err == nil && prefix.Addr().Is4() && prefix.Bits() <= 16
}

// wordCount returns the number of English words in a segment of a path.
func wordCount(segment string) (n int) {
	for word := range strings.FieldsFuncSeq(segment, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if len(word) > 2 && english.Has(word) {
			n++
		}
	}
	return n
}

// isRoleAddress reports whether a mailbox is one that a provider keeps for complaints.
func isRoleAddress(email string) bool {
	local, _, _ := strings.Cut(email, "@")
	return strings.Contains(local, "abuse") || among(" hostmaster postmaster noc cert csirt ", local)
}

// isOfficeAddress reports whether a mailbox is one that a business prints on its papers.
func isOfficeAddress(email string) bool {
	local, _, _ := strings.Cut(email, "@")
	return isRoleAddress(email) || among(" sales press media marketing privacy legal training ", local)
}

// isFootnote reports whether the text of a line before a URL is the mark of a note.
func isFootnote(before string) bool {
	if len(before) > 8 {
		return false
	}
	before = strings.TrimSpace(before)
	return before != "" && strings.Trim(before, "[]0123456789") == ""
}

// versionLike reports whether the numbers of an IPv4 address are as small as
// those of a version.
func versionLike(ip string) bool {
	parts := strings.Split(ip, ".")
	return len(parts[0]) <= 2 && len(parts[1]) == 1 && (len(parts[2]) == 1 || len(parts[0]) == 1 && len(parts[3]) <= 2)
}
