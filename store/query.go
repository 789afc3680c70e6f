package store

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
)

// A Query selects the reports that meet all of its conditions. The zero Query
// selects every report.
type Query struct {
	// Terms are what a user types into a search box. Neighbours that together are
	// a name count as one. Each is taken as an Indicator, rejected or not, or as a
	// Technique if it looks like one; else as a name, a target or a phrase. It also finds
	// the reports whose file has that name.
	Terms []string
	// Indicator is a value, defanged or not. A domain also finds its subdomains,
	// an address or a network those that overlap it, and any host the URLs and
	// e-mail addresses on it.
	Indicator string
	// Rejected lets Indicator find rejected values too.
	Rejected bool
	// Technique is an id or a name, and includes its sub-techniques.
	Technique string
	// Entity is the id, name or alias of a group, campaign, malware or tool.
	Entity string
	// Role keeps the reports that give this role to Entity, or to the entities
	// and CVEs that the query names. A report whose analysis gave no roles involves all its names.
	Role ctimill.Role
	// Targets are sectors and countries, each by its value or its name.
	Targets []string
	// Text is words that must all occur, in any inflection. "Quotes" make a
	// phrase, and a final * a prefix.
	Text string
	// Since and Before bound the date of publication, and leave out the reports
	// that have none.
	Since, Before time.Time
	// Reports names reports, each by its id, eight or more first characters of
	// that, its source or its URL. A name that fits none or several is an error.
	Reports []string
	// Reviewed selects the reports that have verdicts.
	Reviewed bool
	// MaxTLP leaves out the reports with a stricter marking. Empty means none.
	MaxTLP document.TLP
	// ChangedAfter selects the reports in whose [ctimill.History] a time of
	// modification is later.
	ChangedAfter time.Time

	Limit, Offset int // of the results; no Limit means all
}

// maxTerms bounds the words of one query.
const maxTerms = 64

// A plan is a query in SQL, with what it looks for.
type plan struct {
	where string
	args  []any

	values  []sought
	ids     []string // of techniques, entities and targets
	phrases []string
}

// A sought is a value that a query looks for.
type sought struct {
	pattern
	rejectedToo bool
}

// A subquery selects rows of reports.
type subquery struct {
	text string
	args []any
}

func (t tx) plan(q Query) (*plan, error) {
	phrases := splitPhrases(q.Text)
	switch {
	case len(q.Terms)+len(q.Targets)+len(phrases) > maxTerms:
		return nil, fmt.Errorf("%w search: it has more than %d terms", ErrInvalid, maxTerms)
	case q.Role != "" && q.Role != ctimill.Involved && q.Role != ctimill.Mentioned:
		return nil, fmt.Errorf("%w role %q: use involved or mentioned", ErrInvalid, q.Role)
	}
	p := &planner{plan: &plan{where: "true"}, t: t, q: q, err: checkMarking(q.MaxTLP)}
	if q.Indicator != "" {
		p.among(p.indicator(parsePattern(q.Indicator), q.Rejected))
	}
	if q.Technique != "" {
		p.among(p.mention(q.Technique, ofTechniques))
	}
	if q.Entity != "" {
		p.among(p.mention(q.Entity, ofEntities))
	}
	for _, target := range q.Targets {
		p.among(p.mention(target, ofTargets))
	}
	if q.Text != "" {
		p.among(p.words("title text", phrases...))
	}
	terms, err := t.joinNames(q.Terms, q.MaxTLP)
	for _, term := range terms {
		p.term(strings.TrimSpace(term))
	}
	if p.err = cmp.Or(p.err, err); p.err == nil && q.Role != "" && !p.named {
		p.err = fmt.Errorf("%w search: a role needs the name of a group, a campaign, software or a CVE", ErrInvalid)
	}
	if !q.Since.IsZero() {
		p.and("date >= ?", q.Since.Unix())
	}
	if !q.Before.IsZero() {
		p.and("date < ?", q.Before.Unix())
	}
	if q.MaxTLP != "" {
		p.and(amongMarkings, markingsUpTo(q.MaxTLP))
	}
	if after := q.ChangedAfter.UnixMilli(); !q.ChangedAfter.IsZero() {
		p.and(`(modified > ? OR n IN (SELECT report FROM sightings s INDEXED BY sightings_by_modified
			CROSS JOIN indicators i ON i.value = s.value COLLATE NOCASE WHERE s.modified > ? AND NOT rejected AND `+amongMarkings+"))", after, after, markingsUpTo(q.MaxTLP))
	}
	if q.Reviewed {
		p.among(subquery{text: "SELECT report FROM verdicts"})
	}
	if len(q.Reports) > 0 {
		rows := make([]int64, len(q.Reports))
		for i, name := range q.Reports {
			if rows[i], err = t.resolve(name); err != nil {
				return nil, err
			}
		}
		p.among(subquery{"SELECT value FROM json_each(?)", []any{asJSON{rows}}})
	}
	p.args = slices.Clip(p.args)
	return p.plan, p.err
}

// page returns the query for some columns of the results, newest first.
func (p *plan) page(columns string, q Query) (string, []any) {
	if q.Limit <= 0 {
		q.Limit = -1
	}
	return "SELECT " + columns + " FROM reports WHERE " + p.where + " ORDER BY date DESC, id LIMIT ? OFFSET ?", append(p.args, q.Limit, q.Offset)
}

// A planner makes a plan, and keeps the first error.
type planner struct {
	*plan
	t     tx
	q     Query
	named bool // a condition is a name
	err   error
}

func (p *planner) and(condition string, args ...any) {
	p.where, p.args = p.where+" AND "+condition, append(p.args, args...)
}

// among keeps the reports that one of the subqueries selects.
func (p *planner) among(subqueries ...subquery) {
	var texts []string
	for _, s := range subqueries {
		texts, p.args = append(texts, s.text), append(p.args, s.args...)
	}
	p.where += " AND n IN (" + strings.Join(texts, " UNION ") + ")"
}

func (p *planner) term(term string) {
	value, known := parsePattern(term), len(p.ids)
	if value.isValue() {
		p.among(p.indicator(value, true), p.words("file", term))
		return
	}
	named := p.mention(term, ofNamed)
	if techniqueID.MatchString(term) || p.q.Role != "" && len(p.ids) > known {
		p.among(named)
		return
	}
	ways := []subquery{named, p.indicator(value, true), p.words("title text file", term)}
	if len(term) > len("US") { // a country's code is often a word
		ways = append(ways, p.mention(term, ofTargets))
	}
	p.among(ways...)
}

func (p *planner) indicator(value pattern, rejectedToo bool) subquery {
	p.values = append(p.values, sought{value, rejectedToo})
	condition := "NOT rejected"
	if rejectedToo {
		condition = "true"
	}
	if p.q.Role != "" && value.typ == ioc.CVE {
		p.named, condition = true, condition+fmt.Sprintf(" AND involved = %t", p.q.Role == ctimill.Involved)
	}
	text, args := value.covered("report", condition, true)
	return subquery{text, args}
}

func (p *planner) mention(name, types string) subquery {
	ids, err := p.t.named(name, types, p.q.MaxTLP)
	p.ids, p.err = append(p.ids, ids...), cmp.Or(p.err, err)
	if p.named = p.named || types == ofEntities || types == ofNamed; p.q.Role != "" {
		types += fmt.Sprintf(" AND (involved = %t OR NOT %s)", p.q.Role == ctimill.Involved, ofEntities)
	}
	return subquery{"SELECT report FROM mentions WHERE id IN (SELECT value FROM json_each(?)) AND " + types, []any{asJSON{ids}}}
}

// maxCompletions is the most words that are tried for the prefix that ends a phrase.
const maxCompletions = 200

// words selects the reports that have all the phrases in some columns of the index.
func (p *planner) words(columns string, phrases ...string) subquery {
	// Nothing between quotes is an operator of FTS5.
	quote := func(phrase string) string {
		return `"` + strings.NewReplacer(`"`, " ", "\x00", " ").Replace(spaced(phrase)) + `"`
	}
	var all subquery
	need := func(table, match string) {
		if all.text != "" {
			all.text += " INTERSECT "
		}
		all.text, all.args = all.text+"SELECT rowid FROM "+table+" WHERE "+table+" MATCH ?", append(all.args, match)
	}
	for _, phrase := range phrases {
		phrase = ioc.Refang(phrase)
		words := slices.Collect(segment.Words(phrase))
		if len(words) == 0 {
			continue
		}
		p.phrases = append(p.phrases, phrase)
		if !strings.HasSuffix(phrase, "*") {
			need("words", "{"+columns+"}: "+quote(phrase))
			continue
		}
		// The stem of a word can be shorter than the prefix, so the words themselves are looked up.
		last := words[len(words)-1]
		if len(words) == 1 {
			need("spellings", quote(phrase[last.Start:last.End])+"*")
			continue
		}
		completions, err := column[string](p.t, "SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || char(0x10ffff) LIMIT ?2",
			segment.Fold(phrase[last.Start:last.End]), maxCompletions)
		p.err = cmp.Or(p.err, err)
		choices := []string{quote(phrase) + "*"}
		for _, word := range completions {
			choices = append(choices, quote(phrase[:last.Start]+word))
		}
		need("words", "{"+columns+"}: ("+strings.Join(choices, " OR ")+")")
	}
	if all.text == "" {
		return subquery{text: "SELECT 0"} // no row has this number
	}
	return subquery{"SELECT * FROM (" + all.text + ")", all.args}
}

var phrasePattern = regexp.MustCompile(`["“]([^"“”]+)["”]|\S+`)

// splitPhrases splits text at the spaces that are not between quotes.
func splitPhrases(text string) (phrases []string) {
	for _, match := range phrasePattern.FindAllStringSubmatch(text, maxTerms+1) {
		phrases = append(phrases, strings.Trim(match[0], `"“”`))
	}
	return phrases
}

// ParseTerms splits what a user typed into one box into [Query.Terms].
func ParseTerms(text string) []string {
	text = strings.TrimSpace(text)
	if parsePattern(text).typ != "" { // a defanged value can have spaces
		return []string{text}
	}
	return splitPhrases(text)
}

// ParsePeriod reads a year, a month or a day in any usual spelling. It returns
// the first instant of that period, and the first after it.
func ParsePeriod(text string) (start, end time.Time, err error) {
	text = strings.TrimSpace(text)
	if start, err = time.Parse("2006", text); err == nil {
		return start, start.AddDate(1, 0, 0), nil
	}
	for _, layout := range []string{"2006-1", "2006/1", "1/2006", "January 2006", "Jan 2006"} {
		if start, err = time.Parse(layout, text); err == nil {
			return start, start.AddDate(0, 1, 0), nil
		}
	}
	if start, err = document.ParseDate(text); err != nil {
		return start, end, fmt.Errorf("%w date %q: write it as YYYY-MM-DD, YYYY-MM or YYYY, so that day and month cannot be swapped", ErrInvalid, text)
	}
	start = start.Truncate(24 * time.Hour)
	return start, start.AddDate(0, 0, 1), nil
}

var idPrefix = regexp.MustCompile(`^[0-9a-f]{8,}$`)

// resolve returns the row of the report that has a name.
func (t tx) resolve(name string) (int64, error) {
	type way struct {
		query string
		arg   string
	}
	ways := []way{{"SELECT n FROM reports WHERE id = ?", name}}
	if prefix := strings.ToLower(name); idPrefix.MatchString(prefix) {
		ways = append(ways, way{"SELECT n FROM reports WHERE id BETWEEN ?1 AND ?1 || 'g'", prefix})
	}
	if path, err := filepath.Abs(name); err == nil {
		ways = append(ways, way{"SELECT n FROM places JOIN reports USING (id) WHERE place = ?", path})
	}
	ways = append(ways, way{"SELECT n FROM reports WHERE source = ?1 UNION SELECT n FROM reports WHERE url = ?1 AND url != ''", name})
	for _, w := range ways {
		switch rows, err := column[int64](t, w.query+" LIMIT 2", w.arg); {
		case err != nil:
			return 0, err
		case len(rows) == 1:
			return rows[0], nil
		case len(rows) > 1:
			return 0, fmt.Errorf("%w name %q: it fits several reports; give the id", ErrInvalid, name)
		}
	}
	return 0, fmt.Errorf("the report %q is %w", name, ErrNotFound)
}
