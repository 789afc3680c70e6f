package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store/internal/linking"
)

// A Neighbor is a stored report that resembles another, with what the two
// share. Each list has what counts most first.
type Neighbor struct {
	Summary
	// Score orders the neighbours of one report. It is no probability.
	Score float64 `json:"score"`
	// Weak says that they share so little that it may well be chance.
	Weak       bool     `json:"weak"`
	Indicators []Match  `json:"shared_indicators"`
	Names      []Match  `json:"shared_names"`
	CVEs       []Match  `json:"shared_cves"`
	Techniques []Match  `json:"shared_techniques"`
	Words      []string `json:"shared_words"`
}

// What each kind of resemblance adds to a score at most, beside the wording's 1.
// The numbers were chosen on the development half of BenchmarkRelated.
const (
	indicatorShare = 0.3
	nameShare      = 0.25
	techniqueShare = 0.05
	cveShare       = 0.02

	mentionedWeight = 0.3 // of a name that is only mentioned
	weakScore       = 0.05
)

// These bound the work of [Store.Related], whatever the size of the store.
const (
	maxPostings   = 100 // reports that one trait leads to: those stored last
	maxTraits     = 500 // of one kind
	maxCandidates = 100 // that are compared in full
)

// DefaultRelatedLimit is the number of neighbours, unless the query sets a Limit.
const DefaultRelatedLimit = 10

// Related returns the selected reports that are nearest to one, which need not be
// in the store. They are ranked by the indicators, names, CVEs, techniques and
// words that they share with it, each weighed by how rare it is in the store.
func (s *Store) Related(ctx context.Context, r *ctimill.Report, q Query) ([]Neighbor, error) {
	keywords, spellings := keywordsOf(r)
	return view(ctx, s, func(t tx) ([]Neighbor, error) {
		p, err := t.plan(q)
		if err != nil {
			return nil, err
		}
		c := &comparison{t: t, keywords: map[string]trait{}, mentions: map[string]trait{}, values: map[int64][]trait{}, promise: map[int64]float64{}}
		err = t.row("SELECT coalesce(max(n), 0), coalesce((SELECT n FROM reports WHERE id = ?), 0) FROM reports", r.SHA256).Scan(&c.rows, &c.own)
		if err = cmp.Or(err, c.lookUpKeywords(keywords, spellings), c.lookUpMentions(r), c.lookUpValues(r)); err != nil {
			return nil, err
		}
		limit := cmp.Or(max(q.Limit, 0), DefaultRelatedLimit)
		neighbors, err := c.candidates(p, max(maxCandidates, limit))
		for i := 0; i < len(neighbors) && err == nil; i++ {
			err = c.compare(&neighbors[i])
		}
		slices.SortFunc(neighbors, func(a, b Neighbor) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
		return neighbors[:min(len(neighbors), limit)], err
	})
}

// A trait is something that the report at hand has, with what it is worth.
type trait struct {
	Match
	weight float64
}

// A comparison holds the traits of one report.
type comparison struct {
	t         tx
	rows, own int64 // the last row of the store, and the report's or 0

	keywords, mentions map[string]trait  // by stem, and by family
	values             map[int64][]trait // that each row has too
	promise            map[int64]float64 // a first guess at each row's score
}

// lookUp returns the other reports that a query for a trait finds, and its rarity
// from 0 to 1. If they are too many to list, how far back the last of them reach
// tells how many there are.
func (c *comparison) lookUp(query string, args ...any) (rows []int64, rarity float64, err error) {
	err = c.t.scanOften("SELECT json_group_array(report) FROM ("+query+" ORDER BY 1 DESC LIMIT ?)", append(args, maxPostings), asJSON{&rows})
	all, holding := float64(c.rows+1), float64(len(rows))
	if len(rows) == maxPostings {
		holding *= float64(c.rows) / float64(c.rows-slices.Min(rows)+1)
	}
	if c.own == 0 {
		all, holding = all+1, holding+1
	}
	return slices.DeleteFunc(rows, func(n int64) bool { return n == c.own }), math.Log(all/max(1, holding)) / math.Log(all), err
}

func (c *comparison) lookUpKeywords(keywords weights, spellings map[string]string) error {
	for _, stem := range keywords.keys() {
		rows, rarity, err := c.lookUp("SELECT rowid AS report FROM keywords WHERE keywords MATCH ?", `"`+stem+`"`)
		if err != nil {
			return err
		}
		c.keywords[stem] = trait{Match{Value: spellings[stem]}, keywords[stem] * rarity * rarity}
		for _, n := range rows {
			c.promise[n] += c.keywords[stem].weight * keywords[stem]
		}
	}
	return nil
}

// weigh returns the weights of a report's names and of its techniques, by family.
func weigh(mentions []mention) (names, techniques weights) {
	names, techniques = weights{}, weights{}
	for _, m := range mentions {
		switch {
		case m.typ == techniqueType:
			techniques[m.id] = 1
		case slices.Contains(entityTypes, ctimill.EntityType(m.typ)):
			if names[family(m.id)] = math.Sqrt(float64(max(1, m.count))); !m.involved {
				names[family(m.id)] *= mentionedWeight
			}
		}
	}
	return names.normalize(), techniques.normalize()
}

func (c *comparison) lookUpMentions(r *ctimill.Report) error {
	mentions := mentionsOf(r)
	names, techniques := weigh(mentions)
	for _, m := range mentions[:min(len(mentions), maxTraits)] {
		own, share := names[family(m.id)], nameShare
		if m.typ == techniqueType {
			own, share = techniques[m.id], techniqueShare
		} else if own == 0 {
			continue
		}
		rows, rarity, err := c.lookUp("SELECT report FROM mentions WHERE id = ? AND type = ? AND involved = 1", m.id, m.typ)
		if err != nil {
			return err
		}
		c.mentions[family(m.id)] = trait{Match{Type: m.typ, Value: m.id, Name: m.name}, share * own * rarity}
		for _, n := range rows {
			c.promise[n] += share * own * rarity * own
		}
	}
	return nil
}

// lookUpValues takes an even sample of a list that is too long.
func (c *comparison) lookUpValues(r *ctimill.Report) error {
	for i := 0; i < len(r.Indicators); i += 1 + len(r.Indicators)/(4*maxTraits) {
		in, share := r.Indicators[i], indicatorShare
		if in.Type == ioc.CVE {
			share = cveShare
		} else if linking.Weak(in) {
			continue
		}
		rows, rarity, err := c.lookUp("SELECT report FROM indicators WHERE value = ? COLLATE NOCASE AND rejected = 0", in.Value)
		if err != nil {
			return err
		}
		for _, n := range rows {
			c.values[n] = append(c.values[n], trait{Match{Type: string(in.Type), Value: in.Value}, rarity})
			c.promise[n] += share * saturate(rarity)
		}
	}
	return nil
}

// saturate makes the tenth shared value count less than the first.
func saturate(sum float64) float64 { return sum / (sum + 2) }

// candidates returns about n of the reports that a plan selects, the most promising.
func (c *comparison) candidates(p *plan, n int) ([]Neighbor, error) {
	rows := slices.SortedFunc(maps.Keys(c.promise), func(a, b int64) int { return cmp.Or(cmp.Compare(c.promise[b], c.promise[a]), cmp.Compare(b, a)) })
	found := []Neighbor{}
	for size := n; len(rows) > 0 && len(found) < n; size *= 2 {
		some := rows[:min(size, len(rows))]
		more, err := collect(c.t, (*Neighbor).fields, "SELECT "+summaryColumns+" FROM reports WHERE "+p.where+" AND n IN (SELECT value FROM json_each(?))",
			append(p.args, asJSON{some})...)
		if err != nil {
			return nil, err
		}
		found, rows = append(found, more...), rows[len(some):]
	}
	return found, nil
}

// compare fills in what a neighbour shares, and its score.
func (c *comparison) compare(n *Neighbor) error {
	const wordsShown = 8
	var keywords weights
	if err := c.t.scanOften("SELECT keywords FROM wordings WHERE report = ?", []any{n.n}, asJSON{&keywords}); err != nil {
		return err
	}
	mentions, err := collect(c.t, func(m *mention) []any { return []any{&m.id, &m.typ, &m.count, &m.involved} },
		"SELECT id, type, count, involved FROM mentions WHERE report = ?", n.n)
	names, techniques := weigh(mentions)
	var indicators, cves []trait
	for _, value := range c.values[n.n] {
		if value.Type == string(ioc.CVE) {
			cves = append(cves, value)
		} else {
			indicators = append(indicators, value)
		}
	}
	var (
		words []Match
		sums  [5]float64
	)
	words, sums[0] = rank(shared(c.keywords, keywords))
	n.Names, sums[1] = rank(shared(c.mentions, names))
	n.Techniques, sums[2] = rank(shared(c.mentions, techniques))
	n.Indicators, sums[3] = rank(indicators)
	n.CVEs, sums[4] = rank(cves)
	n.Score = math.Round(1e4*(sums[0]+sums[1]+sums[2]+indicatorShare*saturate(sums[3])+cveShare*saturate(sums[4]))) / 1e4
	n.Weak, n.Words = n.Score < weakScore, []string{}
	for _, word := range words[:min(len(words), wordsShown)] {
		n.Words = append(n.Words, word.Value)
	}
	return err
}

// shared returns the traits that another report has too, each times its weight there.
func shared(own map[string]trait, other weights) (both []trait) {
	for key, weight := range other {
		if t, ok := own[key]; ok {
			both = append(both, trait{t.Match, t.weight * weight})
		}
	}
	return both
}

// rank returns traits, the heaviest first, and their sum.
func rank(traits []trait) (matches []Match, sum float64) {
	slices.SortFunc(traits, func(a, b trait) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), strings.Compare(a.Value, b.Value))
	})
	matches = make([]Match, len(traits))
	for i, t := range traits {
		matches[i], sum = t.Match, sum+t.weight
	}
	return matches, sum
}
