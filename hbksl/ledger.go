package hbksl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/sites"
	"github.com/ctimill/ctimill/ioc"
)

// An entry is a distinct value of a document.
type entry struct {
	identity
	host     string     // of a network value
	known    sites.Host // of a host that is a name
	mentions []*mention // of the value itself
	inURLs   []*mention // of the URLs that hold it: as their host, or as the hash of a sample
	fileName string
}

type identity struct {
	typ   ioc.Type
	value string
}

func newEntry(typ ioc.Type, value, host string) *entry {
	e := &entry{identity: identity{typ, value}, host: host}
	if ioc.HostType(host) == ioc.Domain {
		e.known = sites.Of(host)
	}
	return e
}

// first returns the first mention of the value, or else of a URL that holds it.
func (e *entry) first() *mention {
	if len(e.mentions) > 0 {
		return e.mentions[0]
	}
	return e.inURLs[0]
}

// all returns the mentions of the value, and then those of the URLs that hold it.
func (e *entry) all() []*mention {
	if len(e.inURLs) == 0 {
		return e.mentions
	}
	return slices.Concat(e.mentions, e.inURLs)
}

// whole reports whether the value stands for all of its host.
func (e *entry) whole() bool {
	return e.typ != ioc.Email && (e.typ != ioc.URL || ioc.PathOf(e.value, e.host) == "")
}

func (e *entry) places() []document.Span {
	places := make([]document.Span, 0, len(e.mentions)+len(e.inURLs))
	for _, m := range e.all() {
		places = append(places, spanOf(m.Candidate))
	}
	slices.SortFunc(places, func(a, b document.Span) int { return cmp.Compare(a.Start, b.Start) })
	return places
}

// A ledger holds the entries of a document, in order of first appearance.
type ledger struct {
	entries []*entry
	index   map[identity]*entry
}

// newLedger gathers mentions by value, and adds the values that URLs hold.
func newLedger(mentions []mention) *ledger {
	l := &ledger{index: make(map[identity]*entry, len(mentions))}
	for i := range mentions {
		m := &mentions[i]
		e := l.entry(m.Type, m.Value, m.Host)
		e.mentions = append(e.mentions, m)
		if m.Type != ioc.URL {
			continue
		}
		host := l.entry(ioc.HostType(m.Host), m.Host, m.Host)
		host.inURLs = append(host.inURLs, m)
		// A link to a sample may be the only place where the author gives its hash.
		if among(" virustotal.com abuse.ch hybrid-analysis.com malshare.com ", e.known.Site) && !strings.Contains(m.Value, "/url/") {
			for _, c := range ioc.Scan(strings.NewReplacer("/", " ", "=", " ").Replace(ioc.PathOf(m.Value, m.Host))) {
				if c.Type.Hash() {
					sample := l.entry(c.Type, c.Value, "")
					sample.inURLs = append(sample.inURLs, m)
				}
			}
		}
	}
	return l
}

func (l *ledger) entry(typ ioc.Type, value, host string) *entry {
	e := l.index[identity{typ, value}]
	if e == nil {
		e = newEntry(typ, value, host)
		l.index[e.identity], l.entries = e, append(l.entries, e)
	}
	return e
}
