package store

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A Summary is what a list shows of a report.
type Summary struct {
	ID         string       `json:"id"`
	Source     string       `json:"source"`
	URL        string       `json:"url,omitempty"`
	Title      string       `json:"title"`
	Publisher  string       `json:"publisher,omitempty"`
	Date       time.Time    `json:"date,omitzero"`
	TLP        document.TLP `json:"tlp,omitempty"`
	Threat     bool         `json:"threat"`
	Indicators int          `json:"indicators"`
	Techniques int          `json:"techniques"`
	Reviewed   bool         `json:"reviewed,omitempty"` // it has verdicts

	// Digest changes whenever the report, with its verdicts applied, does.
	Digest string `json:"-"`
	// Revised is the time of the analysis or of the latest verdict.
	Revised time.Time `json:"-"`

	n int64
}

const summaryColumns = "n, id, source, url, title, publisher, date, tlp, threat, indicators, techniques, digest, revised, " +
	"EXISTS (SELECT 1 FROM verdicts WHERE verdicts.report = n)"

func (s *Summary) fields() []any {
	return []any{&s.n, &s.ID, &s.Source, &s.URL, &s.Title, &s.Publisher, instant{&s.Date}, &s.TLP, &s.Threat,
		&s.Indicators, &s.Techniques, &s.Digest, instant{&s.Revised}, &s.Reviewed}
}

// A Hit is a report with the reason why a search found it.
type Hit struct {
	Summary
	Matches []Match `json:"matches,omitempty"`
	// Evidence is the passage of the first match, or around the words searched for.
	Evidence document.Passage `json:"evidence,omitzero"`
}

// A Match is an indicator, technique or entity that a search found.
type Match struct {
	Type     string `json:"type"`  // an [ioc.Type], a [ctimill.EntityType] or "technique"
	Value    string `json:"value"` // an indicator's value, or an id
	Name     string `json:"name,omitempty"`
	Rejected bool   `json:"rejected,omitempty"`
}

// List returns the selected reports, newest first. It reads no report's text.
func (s *Store) List(ctx context.Context, q Query) ([]Summary, error) {
	return view(ctx, s, func(t tx) ([]Summary, error) { return t.search(q) })
}

func (t tx) search(q Query) ([]Summary, error) {
	p, err := t.plan(q)
	if err != nil {
		return nil, err
	}
	return t.page(p, q)
}

func (t tx) page(p *plan, q Query) ([]Summary, error) {
	if q.Limit <= 0 {
		q.Limit = -1
	}
	return collect(t, (*Summary).fields, "SELECT "+summaryColumns+" FROM reports WHERE "+p.where+" ORDER BY date DESC, id LIMIT ? OFFSET ?",
		append(slices.Clip(p.args), q.Limit, q.Offset)...)
}

// Search is [Store.List] with what matched in each report, and the number of
// reports that there are without Limit and Offset. For the evidence it reads
// each report that it returns, unless the query looks for nothing in them.
func (s *Store) Search(ctx context.Context, q Query) (hits []Hit, total int, err error) {
	err = s.read(ctx, func(t tx) error {
		p, err := t.plan(q)
		if err != nil {
			return err
		}
		page, err := t.page(p, q)
		if err != nil {
			return err
		}
		hits = make([]Hit, len(page))
		for i, summary := range page {
			if hits[i], err = t.hit(p, summary, q.Rejected); err != nil {
				return err
			}
		}
		if total = len(page); q.Offset > 0 || total == q.Limit {
			return t.row("SELECT count(*) FROM reports WHERE "+p.where, p.args...).Scan(&total)
		}
		return nil
	})
	return hits, total, err
}

// hit finds in one report what a plan looks for.
func (t tx) hit(p *plan, summary Summary, rejected bool) (Hit, error) {
	hit := Hit{Summary: summary}
	if len(p.patterns)+len(p.names)+len(p.phrases) == 0 {
		return hit, nil
	}
	review, err := t.stored(summary.n)
	if err != nil {
		return hit, err
	}
	r := review.Report
	add := func(m Match, evidence ...document.Passage) {
		hit.Matches = append(hit.Matches, m)
		if hit.Evidence.Text == "" && len(evidence) > 0 {
			hit.Evidence = evidence[0]
		}
	}
	for i, in := range slices.Concat(r.Indicators, r.Rejected) {
		if len(p.patterns) == 0 || i >= len(r.Indicators) && !rejected {
			break
		}
		host := hostKey(in.Type, in.Value)
		if slices.ContainsFunc(p.patterns, func(p pattern) bool {
			return p.covers(in.Value, host) || in.Type == ioc.CIDR && slices.Contains(p.wider(), host)
		}) {
			add(Match{Type: string(in.Type), Value: in.Value, Rejected: i >= len(r.Indicators)}, in.Evidence)
		}
	}
	var ids []string
	for _, name := range p.names {
		more, err := column[string](t, named, nameRange(name)...)
		if err != nil {
			return hit, err
		}
		ids = append(ids, more...)
	}
	for _, technique := range r.Techniques {
		if slices.Contains(ids, technique.ID) {
			add(Match{Type: techniqueType, Value: technique.ID, Name: technique.Name}, technique.Evidence...)
		}
	}
	for _, e := range r.Entities {
		if slices.Contains(ids, e.ID) {
			add(Match{Type: string(e.Type), Value: e.ID, Name: e.Name}, e.Evidence)
		}
	}
	if hit.Evidence.Text == "" {
		hit.Evidence = snippet(r, p.phrases)
	}
	return hit, nil
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// snippet returns the words around the first phrase that the text has. The
// index matches any inflection, so a long word is also tried without its end.
func snippet(r *ctimill.Report, phrases []string) document.Passage {
	const margin, ending = 90, 3
	for _, cut := range []int{0, ending} {
		for _, phrase := range phrases {
			words := word.FindAllString(phrase, maxTerms)
			for i, w := range words {
				if letters := []rune(w); len(letters) > 2*ending {
					words[i] = string(letters[:len(letters)-cut])
				}
			}
			at := regexp.MustCompile(`(?i)(?:^|[^a-z])` + strings.Join(words, `\pL*[^\pL\pN]+`)).FindStringIndex(r.Text)
			if at == nil {
				continue
			}
			start, end := max(0, at[0]-margin), min(len(r.Text), at[1]+margin)
			if i := strings.IndexAny(r.Text[start:at[0]+1], " \n"); start > 0 && i >= 0 {
				start += i + 1
			}
			if i := strings.LastIndexAny(r.Text[at[1]:end], " \n"); end < len(r.Text) && i >= 0 {
				end = at[1] + i
			}
			for !utf8.RuneStart(r.Text[start]) {
				start++
			}
			for end < len(r.Text) && !utf8.RuneStart(r.Text[end]) {
				end--
			}
			return passage(r, start, end)
		}
	}
	return document.Passage{}
}

// Each calls f on the selected reports, newest first, and stops at its first
// error. All are read from one state of the store, one at a time.
func (s *Store) Each(ctx context.Context, q Query, f func(Summary, *Review) error) error {
	return s.read(ctx, func(t tx) error {
		page, err := t.search(q)
		for _, summary := range page {
			review, err := t.stored(summary.n)
			if err != nil {
				return err
			}
			if err := f(summary, review); err != nil {
				return err
			}
		}
		return err
	})
}

// A Tally is a technique or an entity with the number of reports that have it.
type Tally struct {
	Type    string `json:"type"` // a [ctimill.EntityType] or "technique"
	ID      string `json:"id"`
	Name    string `json:"name"`
	Reports int    `json:"reports"`
}

// Tallies returns the store's techniques and entities, those of most reports first.
func (s *Store) Tallies(ctx context.Context) ([]Tally, error) {
	return view(ctx, s, func(t tx) ([]Tally, error) {
		return collect(t, func(c *Tally) []any { return []any{&c.Type, &c.ID, &c.Name, &c.Reports} },
			"SELECT min(type), id, min(name), count(*) FROM mentions GROUP BY id ORDER BY 4 DESC, id")
	})
}
