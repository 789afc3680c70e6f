package store

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A Query selects the reports that meet all of its conditions. The zero Query
// selects every report.
type Query struct {
	// Terms are what a user types into a search box. Each is taken as an
	// Indicator or a Technique if it looks like one, else as a name or a phrase.
	Terms []string
	// Indicator is a value, defanged or not. A domain also finds its subdomains,
	// an address or a network those that overlap it, and any host the URLs and
	// e-mail addresses on it.
	Indicator string
	// Rejected lets Indicator and Terms find rejected values too.
	Rejected bool
	// Technique is an id, which includes its sub-techniques, or a name.
	Technique string
	// Entity is the id, name or alias of a group, campaign, malware or tool.
	Entity string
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

	Limit, Offset int // of the results; no Limit means all
}

// maxTerms bounds the words of one query.
const maxTerms = 64

// A plan is a query in SQL, with what it looks for.
type plan struct {
	where    string
	args     []any
	patterns []pattern
	names    []string
	phrases  []string
}

var techniqueID = regexp.MustCompile(`(?i)^T\d{4}([./]\d{3})?$`)

func (t tx) plan(q Query) (*plan, error) {
	phrases := splitPhrases(q.Text)
	if len(q.Terms)+len(phrases) > maxTerms {
		return nil, fmt.Errorf("%w search: it has more than %d terms", ErrInvalid, maxTerms)
	}
	p := &plan{where: "true"}
	if q.Indicator != "" {
		p.among(p.indicator(parsePattern(q.Indicator), q.Rejected))
	}
	if q.Technique != "" {
		p.among(p.mention(q.Technique, "type = '"+techniqueType+"'"))
	}
	if q.Entity != "" {
		p.among(p.mention(q.Entity, "type != '"+techniqueType+"'"))
	}
	if q.Text != "" {
		p.among(p.words(phrases...))
	}
	for _, term := range q.Terms {
		term = strings.TrimSpace(term)
		switch value := parsePattern(term); {
		case value.typ.Network() || value.typ.Hash() || value.typ == ioc.CVE:
			p.among(p.indicator(value, q.Rejected))
		case techniqueID.MatchString(term):
			p.among(p.mention(term, "true"))
		default:
			p.among(p.indicator(value, q.Rejected), p.mention(term, "true"), p.words(term))
		}
	}
	if !q.Since.IsZero() {
		p.where, p.args = p.where+" AND date >= ?", append(p.args, q.Since.Unix())
	}
	if !q.Before.IsZero() {
		p.where, p.args = p.where+" AND date < ?", append(p.args, q.Before.Unix())
	}
	if q.Reviewed {
		p.among("SELECT report FROM verdicts")
	}
	if len(q.Reports) > 0 {
		rows := make([]int64, len(q.Reports))
		for i, name := range q.Reports {
			var err error
			if rows[i], err = t.resolve(name); err != nil {
				return nil, err
			}
		}
		p.args = append(p.args, asJSON{rows})
		p.among("SELECT value FROM json_each(?)")
	}
	return p, nil
}

// among keeps the reports whose rows one of the queries returns. The methods
// that make such queries add their arguments as they go.
func (p *plan) among(queries ...string) {
	p.where += " AND n IN (" + strings.Join(queries, " UNION ") + ")"
}

func (p *plan) indicator(value pattern, rejected bool) string {
	query, args := value.covered("report", rejectedToo(rejected), true)
	p.args, p.patterns = append(p.args, args...), append(p.patterns, value)
	return query
}

func rejectedToo(rejected bool) string {
	if rejected {
		return "true"
	}
	return "NOT rejected"
}

// named selects the ids that have a name in a range.
const named = "SELECT id FROM names WHERE name BETWEEN ? AND ?"

// nameRange returns the arguments of named. A technique's id is followed by
// those of its sub-techniques.
func nameRange(name string) []any {
	folded := foldName(name)
	if len(folded) == len("t1059") && techniqueID.MatchString(folded) {
		return []any{folded, folded + "999"}
	}
	return []any{folded, folded}
}

func (p *plan) mention(name, condition string) string {
	p.args, p.names = append(p.args, nameRange(name)...), append(p.names, name)
	return "SELECT report FROM mentions WHERE id IN (" + named + ") AND " + condition
}

// words quotes each phrase, so that nothing in it is an operator of FTS5.
func (p *plan) words(phrases ...string) string {
	var match []string
	for _, phrase := range phrases {
		if foldName(phrase) == "" {
			continue
		}
		phrase, prefix := strings.CutSuffix(ioc.Refang(phrase), "*")
		p.phrases = append(p.phrases, phrase)
		quoted := `"` + strings.NewReplacer(`"`, " ", "\x00", " ").Replace(spaced(phrase)) + `"`
		if prefix {
			quoted += "*"
		}
		match = append(match, quoted)
	}
	if len(match) == 0 {
		return "SELECT 0" // no row has this number
	}
	p.args = append(p.args, strings.Join(match, " "))
	return "SELECT rowid FROM words WHERE words MATCH ?"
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
	ways = append(ways, way{"SELECT n FROM reports WHERE ?1 IN (source, url) AND ?1 != ''", name})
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
