package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/tfidf"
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

const summaryColumns = "n, reports.id, source, url, title, publisher, date, tlp, threat, indicators, techniques, reports.digest, revised, " +
	"EXISTS (SELECT 1 FROM verdicts WHERE verdicts.report = n)"

func (s *Summary) fields() []any {
	return []any{&s.n, &s.ID, &s.Source, &s.URL, &s.Title, &s.Publisher, instant{&s.Date}, &s.TLP, &s.Threat,
		&s.Indicators, &s.Techniques, &s.Digest, instant{&s.Revised}, &s.Reviewed}
}

func (t tx) summary(n int64) (s Summary, err error) {
	err = t.row("SELECT "+summaryColumns+" FROM reports WHERE n = ?", n).Scan(s.fields()...)
	return s, err
}

// A Hit is a report with the reason why a search found it.
type Hit struct {
	Summary
	Matches []Match `json:"matches,omitempty"`
	// Evidence is that of the first match, or the words around those searched for.
	Evidence document.Passage `json:"evidence,omitzero"`
	// At is where the text has that match or those words, and Line the part of
	// its line around them. The evidence of an indicator is often a heading.
	At   document.Span    `json:"at,omitzero"`
	Line document.Passage `json:"line,omitzero"`
}

// A Match is an indicator, technique, entity or target that a search found.
type Match struct {
	// Type is an [ioc.Type], a [ctimill.EntityType], a [ctimill.TargetType] or "technique".
	Type     string       `json:"type"`
	Value    string       `json:"value"` // an indicator's or a target's value, or an id
	Name     string       `json:"name,omitempty"`
	Role     ctimill.Role `json:"role,omitempty"`
	Rejected bool         `json:"rejected,omitempty"`
	Reason   string       `json:"reason,omitempty"` // why it is rejected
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
	query, args := p.page(summaryColumns, q)
	return collect(t, (*Summary).fields, query, args...)
}

// Count returns the number of selected reports, without Limit and Offset.
func (s *Store) Count(ctx context.Context, q Query) (int, error) {
	return view(ctx, s, func(t tx) (int, error) {
		p, err := t.plan(q)
		if err != nil {
			return 0, err
		}
		return t.count(p)
	})
}

func (t tx) count(p *plan) (total int, err error) {
	err = t.row("SELECT count(*) FROM reports WHERE "+p.where, p.args...).Scan(&total)
	return total, err
}

// Search is [Store.List] with what matched in each report, and with
// [Store.Count]. For the evidence it reads each report that it returns, unless
// the query looks for nothing in them.
func (s *Store) Search(ctx context.Context, q Query) (hits []Hit, total int, err error) {
	err = s.read(ctx, func(t tx) error {
		p, err := t.plan(q)
		if err != nil {
			return err
		}
		hits, total, err = t.hits(p, q)
		return err
	})
	return hits, total, err
}

func (t tx) hits(p *plan, q Query) (hits []Hit, total int, err error) {
	query, args := p.page(summaryColumns, q)
	if hits, err = collect(t, (*Hit).fields, query, args...); err != nil {
		return nil, 0, err
	}
	for i := 0; i < len(hits) && len(p.values)+len(p.ids)+len(p.phrases) > 0; i++ {
		review, err := t.stored(hits[i].n)
		if err != nil {
			return nil, 0, err
		}
		hits[i] = p.hit(review)
	}
	if total = len(hits); q.Offset > 0 || total == q.Limit {
		total, err = t.count(p)
	}
	return hits, total, err
}

// hit finds in one report what a plan looks for.
func (p *plan) hit(review *Review) Hit {
	hit, r := Hit{Summary: review.Summary}, review.Report
	add := func(m Match, evidence document.Passage, at document.Span) {
		hit.Matches = append(hit.Matches, m)
		if hit.Evidence.Text == "" && hit.At.End == 0 {
			hit.Evidence, hit.At = evidence, cmp.Or(at, evidence.Span)
		}
	}
	for in, rejected := range values(r) {
		if len(p.values) == 0 {
			break
		}
		host := hostKey(in.Type, in.Value)
		if slices.ContainsFunc(p.values, func(s sought) bool {
			return (!rejected || s.rejectedToo) && (s.covers(in.Value, host) || in.Type == ioc.CIDR && slices.Contains(s.wider(), host))
		}) {
			m := Match{Type: string(in.Type), Value: in.Value, Rejected: rejected}
			if rejected {
				m.Reason = in.Reason
			}
			add(m, in.Evidence, first(in.Places))
		}
	}
	for _, t := range r.Techniques {
		if slices.Contains(p.ids, t.ID) {
			add(Match{Type: techniqueType, Value: t.ID, Name: t.Name}, first(t.Evidence), document.Span{})
		}
	}
	for _, e := range r.Entities {
		if slices.Contains(p.ids, e.ID) {
			inEvidence := max(0, slices.IndexFunc(e.Mentions, func(s document.Span) bool { return s.Start >= e.Evidence.Start }))
			add(Match{Type: string(e.Type), Value: e.ID, Name: e.Name, Role: e.Role}, e.Evidence, first(e.Mentions[inEvidence:]))
		}
	}
	for _, t := range r.Targets {
		if slices.Contains(p.ids, t.Value) {
			add(Match{Type: string(t.Type), Value: t.Value, Name: t.Name}, t.Evidence, document.Span{})
		}
	}
	for _, phrase := range p.phrases {
		if hit.At.End == 0 {
			hit.At = findPhrase(r.Text, phrase)
		}
	}
	hit.Line = around(r, hit.At)
	hit.Evidence = cmp.Or(hit.Evidence, hit.Line)
	// A passage that is part of the text would keep all of it in memory.
	hit.Evidence.Text, hit.Line.Text = strings.Clone(hit.Evidence.Text), strings.Clone(hit.Line.Text)
	return hit
}

// findPhrase returns the first place that has the words of a phrase as they are
// written or, if there is none, in any inflection.
func findPhrase(text, phrase string) (inflected document.Span) {
	var words, stems []string
	for s := range segment.Words(phrase) {
		word := segment.Fold(phrase[s.Start:s.End])
		words, stems = append(words, word), append(stems, tfidf.Stem(word))
	}
	var window []document.Span
	for s := range segment.Words(text) {
		if window = append(window, s); len(window) < len(words) {
			continue
		}
		exact, similar := true, true
		for i := 0; i < len(words) && similar; i++ {
			word := segment.Fold(text[window[i].Start:window[i].End])
			isPrefix := i == len(words)-1 && strings.HasSuffix(phrase, "*")
			if word != words[i] && (!isPrefix || !strings.HasPrefix(word, words[i])) {
				exact, similar = false, !isPrefix && word != "" && strings.HasPrefix(stems[i], word[:1]) && tfidf.Stem(word) == stems[i]
			}
		}
		at := document.Span{Start: window[0].Start, End: s.End}
		if exact {
			return at
		} else if similar {
			inflected = cmp.Or(inflected, at)
		}
		window = slices.Delete(window, 0, 1)
	}
	return inflected
}
