package hbksl

import (
	"net/url"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/sites"
	"github.com/ctimill/ctimill/ioc"
)

// A survey is a document with its values, and what they show together.
type survey struct {
	*document.Document
	*ledger
	reader
	structure bool // whether to look beyond a value's own sentence
	title     []token
	mentions  []mention
	bare      bool           // the document is a list of values with no prose
	publisher string         // the site of the document's own address
	all       company        // its distinct values
	hijacks   bool           // it tells of compromised sites beside some address
	sites     map[string]kin // by site
	paths     map[string]int // how many URLs have each path
	tone      func() tone
}

// A company counts the values of a list, a sentence or a document.
type company struct {
	document.Span
	values, names, defanged, ranked, addresses, hashes, files, apps int
}

// kin counts the distinct values on one site.
type kin struct{ values, defanged, marked int32 }

func (c *company) count(m *mention, e *entry) {
	add := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	name := m.Type == ioc.Domain || m.Type == ioc.URL && !isIP(m.Host)
	c.values++
	add(&c.names, name)
	add(&c.defanged, name && m.Defanged)
	add(&c.ranked, name && (e.known.Standing != sites.Unknown || !e.known.Tenant && sites.Ranked(e.known.Site)))
	add(&c.addresses, isIP(m.Host))
	add(&c.hashes, m.Type.Hash())
	add(&c.files, m.Type == ioc.FileName || m.Type == ioc.FilePath)
	add(&c.apps, m.Type == ioc.Domain && inReverse(m.Value))
}

func newSurvey(d *document.Document, structure bool) *survey {
	r := newReader(d.Text)
	s := &survey{Document: d, reader: r, structure: structure, sites: make(map[string]kin), paths: make(map[string]int)}
	s.mentions, s.bare = locate(d, r, structure)
	for i := range s.mentions {
		retype(d.Text, s.mentions, i)
	}
	s.ledger = newLedger(s.mentions)
	s.title = r.plainWords(nil, d.Title[:min(len(d.Title), nearBefore)])
	s.tone = sync.OnceValue(r.sampleTone)
	if u, err := url.Parse(d.URL); err == nil && u.Hostname() != "" {
		if own := sites.Of(strings.ToLower(u.Hostname())); own.Standing != sites.Service {
			s.publisher = own.Site
		}
	}
	for i := range s.mentions {
		m, before := &s.mentions[i], &s.mentions[max(i-1, 0)]
		if m.company = before.company; i == 0 || before.sentence != m.sentence && (m.group == nil || m.group != before.group) {
			m.company = &company{Span: spanOf(m.Candidate)}
		}
		m.company.End = m.End
		m.company.count(m, s.index[identity{m.Type, m.Value}])
		s.hijacks = s.hijacks || m.Type.Network() && (m.sentence.has(hijacked) || m.key().has(hijacked))
	}
	for _, e := range s.entries {
		if len(e.mentions) > 0 {
			s.count(e)
		}
	}
	return s
}

func (s *survey) count(e *entry) {
	s.all.count(e.first(), e)
	if e.typ == ioc.URL {
		s.paths[ioc.PathOf(e.value, e.host)]++
	}
	if e.typ == ioc.Domain || e.typ == ioc.URL {
		k, own := s.sites[e.site()], e.kin()
		s.sites[e.site()] = kin{k.values + 1, k.defanged + own.defanged, k.marked + own.marked}
	}
}

// site returns the site of the value's host, or its IP address.
func (e *entry) site() string {
	if e.known.Site == "" {
		return e.host
	}
	return e.known.Site
}

// kin returns what the value itself adds to the kin of its site.
func (e *entry) kin() (k kin) {
	for _, m := range e.mentions {
		k.values = 1
		if m.Defanged {
			k.defanged = 1
		}
		if m.listed() || m.near.sense&hostile != 0 {
			k.marked = 1
		}
	}
	return k
}

// listed reports whether the author gives the mention in a list of indicators.
func (m *mention) listed() bool {
	return m.alone && (m.section.has(indicates) || m.column.has(hostile|indicates) || m.key().has(indicates))
}

// A tone counts the words in a sample of a text.
type tone struct{ words, fillers, hostile int }

// toneBytes is how much of a text its tone is taken from.
const toneBytes = 4000

// sampleTone says whether the text is English, and how much it speaks of attacks.
func (r reader) sampleTone() (t tone) {
	for _, word := range r.tokens(make([]token, 0, toneBytes/5), r.text[:min(toneBytes, len(r.text))], 0, nil) {
		t.words++
		if word.sense&filler != 0 {
			t.fillers++
		} else if word.sense&(hostile|indicates|hijacked) != 0 {
			t.hostile++
		}
	}
	return t
}
