package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
)

// A Profile is what the store knows of a group, a campaign, malware, a tool or a CVE.
type Profile struct {
	ID   string `json:"id"`
	Type string `json:"type"` // a [ctimill.EntityType] or "cve"
	Name string `json:"name"`
	// Aliases are the graph's other names for it, and then those that only reports give.
	Aliases []string `json:"aliases"`
	// Namesakes are the other things in the store that the name asked for can mean.
	Namesakes []Match `json:"namesakes,omitempty"`
	// TLP is the marking of all that the profile quotes.
	TLP document.TLP `json:"tlp,omitempty"`

	// Involved are the reports in whose activity it takes part, and Mentioned
	// those that only name it. A CVE is involved unless the report says of another
	// that it is exploited, and not of this one.
	Involved  Timeline `json:"involved"`
	Mentioned Timeline `json:"mentioned"`

	// The rest sums up the reports that Involved lists, that of most reports first.
	// It leaves out what a report ties only to another group, or to other software
	// if this is software.

	Software       []Finding `json:"software"`
	Techniques     []Finding `json:"techniques"`
	Targets        []Finding `json:"targets"`
	CVEs           []Finding `json:"cves"`
	Related        []Finding `json:"related"`        // groups and campaigns
	Infrastructure []Finding `json:"infrastructure"` // addresses, the most recently seen first
	Files          []Finding `json:"files"`          // hashes, likewise

	// Query selects the reports that involve it, for [Store.Reports] and [Store.Tallies].
	Query Query `json:"-"`
}

// A Timeline is reports, newest first.
type Timeline struct {
	Reports []Hit `json:"reports"` // up to the query's Limit
	Total   int   `json:"total"`
}

// A Finding is what the reports of a profile say of one other thing.
type Finding struct {
	Type string `json:"type"` // as in a [Match]
	ID   string `json:"id"`   // or value
	Name string `json:"name"`
	// Claims are those that link it to the profile's own entity.
	Claims  []Triple `json:"claims,omitempty"`
	Reports int      `json:"reports"`
	// First and Last are the earliest and the latest date of those that have one,
	// or of the value's own row in them.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Quote is the newest evidence of a stated claim or, without one, of the finding.
	Quote  Quote `json:"quote"`
	stated bool
}

// count adds a report, whose date may be zero.
func (f *Finding) count(seen time.Time) {
	f.Reports++
	if !seen.IsZero() && (f.First.IsZero() || seen.Before(f.First)) {
		f.First = seen
	}
	if seen.After(f.Last) {
		f.Last = seen
	}
}

// DefaultProfileLimit is the number of reports that a profile reads of each
// role, unless the query sets a Limit.
const DefaultProfileLimit = 200

// maxProfileValues bounds the addresses and hashes that a profile takes from one report.
const maxProfileValues = 2000

// Profile returns what the selected reports say of a name, an id or a CVE. Its
// cost depends on the reports that it reads, the newest, and not on the others.
func (s *Store) Profile(ctx context.Context, name string, q Query) (*Profile, error) {
	q.Limit, q.Offset = cmp.Or(q.Limit, DefaultProfileLimit), 0
	return view(ctx, s, func(t tx) (*Profile, error) {
		b := &profileBuilder{Profile: &Profile{Aliases: []string{}, TLP: document.TLPClear}, findings: map[string]*Finding{}}
		if err := t.identify(b.Profile, name, q); err != nil {
			return nil, err
		}
		if err := t.timeline(b, &b.Involved, ctimill.Involved, q); err != nil {
			return nil, err
		}
		if err := t.timeline(b, &b.Mentioned, ctimill.Mentioned, q); err != nil {
			return nil, err
		}
		if b.Involved.Total+b.Mentioned.Total == 0 {
			return nil, fmt.Errorf("a report that names %q is %w", name, ErrNotFound)
		}
		b.Query = b.selection(ctimill.Involved, q)
		b.Query.Limit = 0
		b.finish()
		return b.Profile, nil
	})
}

// identify settles what a name means: of several things, the one that most reports involve.
func (t tx) identify(p *Profile, name string, q Query) error {
	if value := parsePattern(name); value.typ == ioc.CVE {
		p.ID, p.Type, p.Name = value.value, string(ioc.CVE), value.value
		return nil
	}
	ids, err := t.named(name, ofEntities, q.MaxTLP)
	if err != nil {
		return err
	}
	order := "wanted.key"
	if len(ids) > 1 {
		order = "(SELECT count(*) FROM mentions WHERE id = m.id AND involved) DESC, " + order
	}
	meanings, err := collect(t, func(m *Match) []any { return []any{&m.Type, &m.Value, &m.Name} }, `
		SELECT m.type, m.id, m.name FROM json_each(?) AS wanted CROSS JOIN mentions m ON m.id = wanted.value AND m.report = (
			SELECT report FROM mentions x CROSS JOIN reports ON n = report WHERE x.id = wanted.value AND `+amongMarkings+" LIMIT 1) ORDER BY "+order,
		asJSON{ids}, markingsUpTo(q.MaxTLP))
	if err != nil || len(meanings) == 0 {
		return cmp.Or(err, fmt.Errorf("a report that names %q is %w", name, ErrNotFound))
	}
	p.ID, p.Type, p.Name, p.Namesakes = meanings[0].Value, meanings[0].Type, meanings[0].Name, slices.DeleteFunc(meanings[1:], func(m Match) bool {
		return family(m.Value) == family(meanings[0].Value)
	})
	return nil
}

// selection narrows a query to the reports that give the profile's own entity a role.
func (p *Profile) selection(role ctimill.Role, q Query) Query {
	if q.Role = role; p.Type == string(ioc.CVE) {
		q.Indicator = p.ID
	} else {
		q.Entity = p.ID
	}
	return q
}

func (t tx) timeline(b *profileBuilder, line *Timeline, role ctimill.Role, q Query) error {
	q = b.selection(role, q)
	p, err := t.plan(q)
	if err != nil {
		return err
	}
	if line.Total, err = t.count(p); err != nil {
		return err
	}
	line.Reports = []Hit{}
	own := plan{ids: slices.DeleteFunc(slices.Clone(p.ids), func(id string) bool { return !b.is(id) })}
	if b.Type == string(ioc.CVE) {
		own = plan{values: []sought{{pattern: parsePattern(b.ID)}}}
	}
	return t.eachReview(q, func(review *Review) error {
		line.Reports, b.TLP = append(line.Reports, own.hit(review)), b.TLP.Combine(review.Report.TLP)
		if b.addNames(review.Report); role == ctimill.Involved {
			b.add(review)
		}
		return nil
	})
}

type profileBuilder struct {
	*Profile
	findings   map[string]*Finding
	otherNames []string
}

func (p *Profile) is(id string) bool { return family(id) == family(p.ID) }

func (b *profileBuilder) addNames(r *ctimill.Report) {
	for _, e := range r.Entities {
		if b.is(e.ID) {
			b.Aliases = append(b.Aliases, e.Aliases...)
			b.otherNames = append(append(b.otherNames, e.Name), e.OtherNames...)
		}
	}
}

// add takes in a report that is older than those before it.
func (b *profileBuilder) add(review *Review) {
	r := review.Report
	direct, foreign := b.ties(r)
	add := func(typ, id, name string, evidence document.Passage, seen time.Time) {
		if b.is(id) || foreign[id] {
			return
		}
		f := b.findings[family(id)]
		if f == nil {
			f = &Finding{Type: typ, ID: id, Name: name}
			b.findings[family(id)] = f
		}
		f.count(seen)
		stated := false
		for _, c := range direct[id] {
			if !slices.Contains(f.Claims, tripleOf(c)) {
				f.Claims = append(f.Claims, tripleOf(c))
			}
			if !c.Inferred && !stated && c.Evidence.Text != "" && c.Relation != ctimill.Indicates {
				evidence, stated = c.Evidence, true
			}
		}
		if f.Quote.Evidence.Text == "" || stated && !f.stated {
			evidence.Text = strings.Clone(evidence.Text)
			f.Quote, f.stated = Quote{review.Summary, evidence}, stated
		}
	}
	for _, e := range r.Entities {
		if isInvolved(e) || direct[e.ID] != nil {
			add(string(e.Type), e.ID, nameOf(e), e.Evidence, r.Date)
		}
	}
	for _, t := range r.Techniques {
		add(techniqueType, t.ID, t.Name, first(t.Evidence), r.Date)
	}
	for _, t := range r.Targets {
		add(string(t.Type), t.Value, t.Name, t.Evidence, r.Date)
	}
	passing := passingCVEs(r)
	for _, in := range r.Indicators[:min(len(r.Indicators), maxProfileValues)] {
		if in.Type.Network() || in.Type.Hash() || in.Type == ioc.CVE && !passing[in.Value] {
			add(string(in.Type), in.Value, in.Value, cmp.Or(around(r, first(in.Places)), in.Evidence), cmp.Or(in.LastSeen, r.Date))
		}
	}
}

// ties returns the claims between the profile's entity and each other finding,
// and the findings that the report ties only to a rival: another entity of its kind.
func (b *profileBuilder) ties(r *ctimill.Report) (direct map[string][]ctimill.Claim, foreign map[string]bool) {
	direct, foreign = map[string][]ctimill.Claim{}, map[string]bool{}
	for _, c := range r.Claims {
		if b.is(c.Source) {
			direct[c.Target] = append(direct[c.Target], c)
		} else if b.is(c.Target) {
			direct[c.Source] = append(direct[c.Source], c)
		}
	}
	rival := map[string]bool{}
	for _, e := range r.Entities {
		sameKind := string(e.Type) == b.Type || isSoftware(string(e.Type)) && isSoftware(b.Type)
		rival[e.ID] = sameKind && !b.is(e.ID) && direct[e.ID] == nil
	}
	// A rival's software leads on to what indicates that.
	for _, indicates := range []bool{false, true} {
		for _, c := range r.Claims {
			owner, thing := c.Source, c.Target
			if indicates {
				owner, thing = thing, owner
			}
			if (c.Relation == ctimill.Indicates) != indicates || direct[thing] != nil {
				continue
			}
			isForeign, decided := foreign[thing]
			foreign[thing] = (rival[owner] || indicates && foreign[owner]) && (isForeign || !decided)
		}
	}
	return direct, foreign
}

func isSoftware(typ string) bool {
	return typ == string(ctimill.Malware) || typ == string(ctimill.Tool)
}

func (b *profileBuilder) finish() {
	seen := map[string]bool{segment.Fold(b.Name): true}
	b.Aliases = slices.DeleteFunc(append(b.Aliases, b.otherNames...), func(name string) bool {
		defer func() { seen[segment.Fold(name)] = true }()
		return seen[segment.Fold(name)]
	})
	for _, f := range b.findings {
		list := &b.Related
		switch typ := ioc.Type(f.Type); {
		case isSoftware(f.Type):
			list = &b.Software
		case f.Type == techniqueType:
			list = &b.Techniques
		case f.Type == string(ctimill.Sector) || f.Type == string(ctimill.Country):
			list = &b.Targets
		case typ == ioc.CVE:
			list = &b.CVEs
		case typ.Network():
			list = &b.Infrastructure
		case typ.Hash():
			list = &b.Files
		}
		*list = append(*list, *f)
	}
	for _, list := range []*[]Finding{&b.Software, &b.Techniques, &b.Targets, &b.CVEs, &b.Related, &b.Infrastructure, &b.Files} {
		*list = append([]Finding{}, *list...)
		slices.SortFunc(*list, func(x, y Finding) int {
			byReports, byDate := y.Reports-x.Reports, y.Last.Compare(x.Last)
			if list == &b.Infrastructure || list == &b.Files {
				return cmp.Or(byDate, byReports, cmp.Compare(x.ID, y.ID))
			}
			return cmp.Or(byReports, len(y.Claims)-len(x.Claims), byDate, cmp.Compare(x.ID, y.ID))
		})
	}
}

// passingCVEs returns those that a report only names, while it says of others that they are exploited.
func passingCVEs(r *ctimill.Report) map[string]bool {
	exploited, passing := map[string]bool{}, map[string]bool{}
	for _, c := range r.Claims {
		if c.Relation == ctimill.Exploits {
			exploited[c.Target] = true
		}
	}
	for _, in := range r.Indicators {
		if in.Type == ioc.CVE && len(exploited) > 0 && !exploited[in.Value] {
			passing[in.Value] = true
		}
	}
	return passing
}
