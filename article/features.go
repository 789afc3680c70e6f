package article

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/tfidf"
)

// Features are what a classifier may know of an article. They depend on no
// other article.
type Features struct {
	// The numbers of distinct indicator candidates.
	IPs, Domains, URLs, Hashes, CVEs int
	// Terms are the words outside the candidates, without stop words, in the
	// order in which they first occur.
	Terms []Term
	// Words is the length of the article.
	Words int
	// Dictionary is the share of the words that are ordinary English. Actions
	// and Targets are the shares that ATT&CK, CWE and STIX use as verbs, and as
	// the heads of noun phrases.
	Dictionary, Actions, Targets float64
}

// A Term is a stem of an article.
type Term struct {
	Stem  string
	Count int
	First int // the number of words before its first use
}

var (
	//go:embed actions.txt
	actionStems string
	//go:embed targets.txt
	targetStems string

	actions = sync.OnceValue(func() map[string]bool { return setOf(actionStems) })
	targets = sync.OnceValue(func() map[string]bool { return setOf(targetStems) })
)

func setOf(words string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Extract returns the features of d, in time linear in its length. The title
// counts as the start of the text, unless the text starts with it.
func Extract(d *document.Document) Features {
	text := d.Text
	if !strings.Contains(text[:min(len(text), 2*len(d.Title))], d.Title) {
		text = d.Title + "\n" + text
	}
	var f Features
	values := ioc.Scan(text)
	f.countCandidates(values)

	type word struct {
		term       int // in f.Terms, or -1
		dictionary bool
	}
	words, terms := make(map[string]word), make(map[string]int)
	for spelling := range tfidf.Words(withoutValues(text, values)) {
		if !strings.ContainsFunc(spelling, unicode.IsLetter) {
			continue
		}
		w, ok := words[spelling]
		if !ok {
			w = word{-1, english.Has(spelling)}
			for _, stem := range tfidf.Terms(spelling) {
				if w.term, ok = terms[stem]; !ok {
					w.term, terms[stem] = len(f.Terms), len(f.Terms)
					f.Terms = append(f.Terms, Term{Stem: strings.Clone(stem), First: f.Words})
				}
			}
			words[spelling] = w
		}
		f.Words++
		if w.dictionary {
			f.Dictionary++
		}
		if w.term >= 0 {
			f.Terms[w.term].Count++
		}
	}
	for _, t := range f.Terms {
		if actions()[t.Stem] {
			f.Actions += float64(t.Count)
		}
		if targets()[t.Stem] {
			f.Targets += float64(t.Count)
		}
	}
	f.Words += len(values)
	length := float64(max(f.Words, 1))
	f.Dictionary, f.Actions, f.Targets = f.Dictionary/length, f.Actions/length, f.Targets/length
	return f
}

func (f *Features) countCandidates(values []ioc.Candidate) {
	seen := make(map[string]bool)
	for _, v := range values {
		if seen[v.Value] {
			continue
		}
		seen[v.Value] = true
		switch {
		case v.Type == ioc.IPv4 || v.Type == ioc.IPv6 || v.Type == ioc.CIDR:
			f.IPs++
		case v.Type == ioc.Domain:
			f.Domains++
		case v.Type == ioc.URL:
			f.URLs++
		case v.Type == ioc.CVE:
			f.CVEs++
		case v.Type.Hash():
			f.Hashes++
		}
	}
}
