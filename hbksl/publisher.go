package hbksl

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A publisher is known by its sites and by its name.
type publisher struct {
	sites map[string]bool
	name  string // in lower case, letters and digits only
}

// mastheadBytes is how far into a document its own address may be printed.
const mastheadBytes = 300

// findPublisher takes the publisher's sites from the document's address, from
// a live address under the title, from one in a running footer or a copyright
// line, and from one that is printed again and again after a vendor's.
func findPublisher(d *document.Document, mentions []mention, bare bool) publisher {
	p := publisher{sites: make(map[string]bool)}
	p.name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, d.Publisher)
	add := func(host string) {
		if standingOf(host) != service {
			p.sites[siteOf(host)] = true
		}
	}
	if u, err := url.Parse(d.URL); err == nil && u.Hostname() != "" {
		add(strings.ToLower(u.Hostname()))
	}
	repeats := make(map[string]int)
	for i := range mentions {
		m := &mentions[i]
		if bare && !m.margin || m.Defanged || m.Type != ioc.URL && m.Type != ioc.Domain || isIP(m.Host) {
			continue
		}
		if before := &mentions[max(i-1, 0)]; i > 0 && strings.HasPrefix(m.Value, "www.") && m.Start-before.End <= 3 &&
			strings.HasPrefix(before.Value, "www.") && standingOf(before.Host) == reference {
			if repeats[m.Host]++; repeats[m.Host] == 3 {
				add(m.Host)
			}
		}
		masthead := i == 0 && m.Start < mastheadBytes && m.Type == ioc.URL && m.section == nil && m.near.sense&(contacts|supports) == 0 &&
			readsAsArticle(m) && !strings.HasSuffix(strings.TrimSpace(d.Text[:m.Start]), ":")
		line := d.Text[max(m.sentence.Start, m.Start-maxLabelBytes):max(m.sentence.Start, m.Start)]
		if masthead || (m.margin && m.near.sense&supports == 0 || strings.ContainsAny(line, "©®")) && !m.sentence.has(hostile|contacts) {
			add(m.Host)
		}
	}
	return p
}

func (p publisher) owns(host string) bool {
	if host == "" || isIP(host) {
		return false
	}
	site := siteOf(host)
	return p.sites[site] || len(p.name) > 3 && site == p.name+".com"
}
