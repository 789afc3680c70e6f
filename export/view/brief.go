package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
)

// Involved returns the entities that take part in what a report describes. If
// its analysis gave no roles, they are those that a claim or the title names.
func Involved(r *ctimill.Report) []ctimill.Entity {
	return slices.DeleteFunc(slices.Clone(r.Entities), func(n ctimill.Entity) bool {
		if n.Role != "" {
			return n.Role != ctimill.Involved
		}
		claimed := slices.ContainsFunc(r.Claims, func(c ctimill.Claim) bool { return c.Source == n.ID || c.Target == n.ID })
		return !claimed && !slices.ContainsFunc(spellings(r, n), func(name string) bool { return strings.Contains(r.Title, name) })
	})
}

// spellings returns the ways in which the text writes an entity.
func spellings(r *ctimill.Report, n ctimill.Entity) []string {
	names := []string{n.Name}
	for _, m := range n.Mentions {
		if m.End <= len(r.Text) && !slices.Contains(names, r.Text[m.Start:m.End]) {
			names = append(names, r.Text[m.Start:m.End])
		}
	}
	return names
}

// Claims returns those that are part of what a report describes. The others
// start at a name that it only mentions, or blame such a name.
func Claims(r *ctimill.Report) []ctimill.Claim {
	mentioned := map[string]bool{}
	for _, n := range r.Entities {
		mentioned[n.ID] = n.Role == ctimill.Mentioned
	}
	return slices.DeleteFunc(slices.Clone(r.Claims), func(c ctimill.Claim) bool {
		return mentioned[c.Source] || mentioned[c.Target] && c.Relation != ctimill.VariantOf
	})
}

// Names gives what people call each end of a report's claims, but for indicators.
func Names(r *ctimill.Report) map[string]string {
	names := map[string]string{}
	for _, n := range r.Entities {
		names[n.ID] = entityName(n.Name)
	}
	for _, t := range r.Targets {
		names[t.Value] = cmp.Or(t.Name, t.Value)
	}
	for _, t := range r.Techniques {
		names[t.ID] = t.Name + " (" + t.ID + ")"
	}
	return names
}

// A link is a claim in words.
type link struct {
	ctimill.Claim
	Words, Note string
}

// links returns the claims between names, targets and CVEs: the outline of the
// attack. Those on techniques and indicators are shown beside them.
func links(r *ctimill.Report) []link {
	var all []link
	names := Names(r)
	for _, c := range Claims(r) {
		onTechnique := slices.ContainsFunc(r.Techniques, func(t ctimill.Technique) bool { return t.ID == c.Target })
		if c.Relation == ctimill.Indicates || onTechnique {
			continue
		}
		l := link{Claim: c, Note: score(c.Confidence)}
		l.Words = Join(" ", cmp.Or(names[c.Source], Line(c.Source)), strings.ReplaceAll(string(c.Relation), "-", " "), cmp.Or(names[c.Target], Line(c.Target)))
		if c.Inferred {
			l.Note = Join(", ", "inferred", l.Note)
		}
		all = append(all, l)
	}
	return all
}

// Indicated gives the names that each indicator's value points to.
func Indicated(r *ctimill.Report) map[string]string {
	names, byValue := Names(r), map[string]string{}
	for _, c := range Claims(r) {
		if c.Relation == ctimill.Indicates {
			byValue[c.Source] = Join(", ", byValue[c.Source], names[c.Target])
		}
	}
	return byValue
}

// An answer is one line of a report's brief, such as who attacked.
type answer struct {
	Question string
	Items    []item
	Aside    bool // it tells of names that have no part in the attack
}

type item struct {
	Name, Note string
	Evidence   document.Passage
	Type, ID   string // of the finding, for a page that links to it
}

func (i item) String() string {
	if i.Note == "" {
		return i.Name
	}
	return i.Name + " (" + i.Note + ")"
}

// brief answers an analyst's first questions, as far as the report does.
func brief(r *ctimill.Report) []answer {
	var groups, campaigns, software, targets, flaws, ways, others []item
	involved, aside := Involved(r), "Only mentioned"
	for _, n := range r.Entities {
		i := item{entityName(n.Name), identity(r, n), n.Evidence, string(n.Type), n.ID}
		switch {
		case !slices.ContainsFunc(involved, func(other ctimill.Entity) bool { return other.ID == n.ID }):
			if others = append(others, i); n.Role == "" {
				aside = "Also named"
			}
		case n.Type == ctimill.Group:
			groups = append(groups, i)
		case n.Type == ctimill.Campaign:
			campaigns = append(campaigns, i)
		default:
			software = append(software, i)
		}
	}
	for _, kind := range []ctimill.TargetType{ctimill.Sector, ctimill.Country} {
		for _, t := range r.Targets {
			if t.Type == kind {
				targets = append(targets, item{Name: cmp.Or(t.Name, t.Value), Evidence: t.Evidence, Type: string(t.Type), ID: t.Value})
			}
		}
	}
	exploit := func(cve string, evidence document.Passage) {
		if !slices.ContainsFunc(flaws, func(i item) bool { return i.Name == Line(cve) }) {
			flaws = append(flaws, item{Name: Line(cve), Evidence: evidence, Type: string(ioc.CVE), ID: cve})
		}
	}
	for _, c := range Claims(r) {
		if c.Relation == ctimill.Exploits {
			exploit(c.Target, c.Evidence)
		}
	}
	for _, e := range r.Exploited {
		exploit(e.CVE, e.Evidence)
	}
	for _, t := range waysIn(r) {
		ways = append(ways, item{t.Name, t.ID, Evidence(t), "technique", t.ID})
	}
	return slices.DeleteFunc([]answer{
		{"Who", groups, false}, {"Campaign", campaigns, false}, {"With", software, false}, {"Against", targets, false},
		{"Exploits", flaws, false}, {"Way in", ways, false}, {aside, others, true},
	}, func(a answer) bool { return len(a.Items) == 0 })
}

// waysIn returns up to two likely techniques of initial access. One that serves
// other tactics too, such as valid accounts, counts only if there is no other.
func waysIn(r *ctimill.Report) []ctimill.Technique {
	var sole, shared []ctimill.Technique
	for _, t := range byScore(r.Techniques) {
		parent, _, _ := strings.Cut(t.ID, ".")
		related := slices.IndexFunc(sole, func(other ctimill.Technique) bool { return strings.HasPrefix(other.ID, parent) })
		switch {
		case !slices.Contains(t.Tactics, "initial-access") || t.Score < 0.5:
		case len(t.Tactics) > 1:
			shared = append(shared, t)
		case related < 0:
			sole = append(sole, t)
		case sole[related].ID == parent:
			sole[related] = t
		}
	}
	if sole == nil {
		return shared[:min(len(shared), 1)]
	}
	return sole[:min(len(sole), 2)]
}

// identity says what the graph calls an entity, and what else the report does.
func identity(r *ctimill.Report, n ctimill.Entity) string {
	known := ""
	if !strings.Contains(n.ID, ":") { // people use only the catalogues' short ids
		known = n.ID
	}
	if n.KnownAs != "" && segment.Fold(n.KnownAs) != segment.Fold(n.Name) {
		known = "known as " + Join(", ", entityName(n.KnownAs), known)
	}
	further := n.OtherNames
	if n.Role == "" {
		further = spellings(r, n)
	}
	var others []string
	for _, name := range further {
		if segment.Fold(name) != segment.Fold(n.Name) && segment.Fold(name) != segment.Fold(n.KnownAs) && len(others) < 3 {
			others = append(others, entityName(name))
		}
	}
	if others == nil {
		return known
	}
	return Join("; ", known, "also "+strings.Join(others, ", "))
}

// Describe returns a report as paragraphs for a platform's description: its
// brief, its summary, its advice, and the evidence of its claims and techniques.
func Describe(r *ctimill.Report) string {
	var parts []string
	for _, a := range brief(r) {
		parts = append(parts, a.Question+": "+list(a.Items))
	}
	parts = append(parts, Summary(r))
	for _, a := range r.Advice {
		parts = append(parts, "Advice: "+adviceName(a).String())
	}
	for _, l := range links(r) {
		if !l.Inferred {
			parts = append(parts, Join(": ", l.Words, Quote(l.Evidence.Text)))
		}
	}
	for _, t := range r.Techniques {
		parts = append(parts, Join(": ", t.ID+" "+t.Name, Quote(Evidence(t).Text)))
	}
	return Join("\n\n", parts...)
}

func list[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, ", ")
}
