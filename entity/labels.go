package entity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

// Labels are the true brief of a report. Names are as the text writes them, and
// each inner list is one thing under all its names. A candidate that is in no
// list is taken to be no name and no target.
type Labels struct {
	Actors        [][]string `json:"actors,omitempty"`
	OtherActors   [][]string `json:"other_actors,omitempty"` // only mentioned
	Software      [][]string `json:"software,omitempty"`
	OtherSoftware [][]string `json:"other_software,omitempty"`
	Campaigns     [][]string `json:"campaigns,omitempty"`
	System        []string   `json:"system,omitempty"` // programs that come with the operating system
	Either        []string   `json:"either,omitempty"` // names that count neither way

	Sectors         []string `json:"sectors,omitempty"`
	Countries       []string `json:"countries,omitempty"`
	EitherSectors   []string `json:"either_sectors,omitempty"`
	EitherCountries []string `json:"either_countries,omitempty"`

	// Indicates gives some of the addresses and hashes the name of their software,
	// or "" if the report gives them to none.
	Indicates map[string]string `json:"indicates,omitempty"`
	// Exploited are the CVEs that the activity exploits. If nil they are not labelled.
	Exploited []string `json:"exploited,omitzero"`
	// Identities say whether a name means an entity of the graph, by "NAME|ID".
	Identities map[string]bool `json:"identities,omitempty"`
	// Claims say whether the report bears a claim out, by "SOURCE|RELATION|TARGET",
	// with an entity's name for its id.
	Claims map[string]bool `json:"claims,omitempty"`
}

// bare folds a name, without the noun that may say what it is.
func bare(name string) string {
	if i := strings.LastIndexByte(name, ' '); i > 0 && kg.KindOfNoun(strings.ToLower(name[i+1:])) != "" {
		name = name[:i]
	}
	return segment.Fold(name)
}

// A truth is [Labels] made ready for look-up.
type truth struct {
	*Labels
	names      map[string]labelledName // by folded name
	identities map[string]bool
	claims     map[string]bool
}

// A labelledName is zero for words that are no name.
type labelledName struct {
	role  Role
	kind  family // empty if it has none, or two
	thing int    // the same number for the names of one thing
}

// either is the role of a name that counts neither way.
const either Role = "either"

func newTruth(l *Labels) *truth {
	t := &truth{Labels: l, names: map[string]labelledName{}, identities: map[string]bool{}, claims: map[string]bool{}}
	number := 0
	for _, part := range []struct {
		role   Role
		kind   family
		things [][]string
	}{
		{either, "", [][]string{l.Either}},
		{Mentioned, Group.family(), l.OtherActors}, {Mentioned, software, l.OtherSoftware},
		{Involved, Campaign.family(), l.Campaigns}, {Involved, Group.family(), l.Actors}, {Involved, software, l.Software},
	} {
		for _, names := range part.things {
			number++
			for _, name := range names {
				for _, key := range []string{segment.Fold(name), bare(name)} {
					labelled := labelledName{part.role, part.kind, number}
					if earlier := t.names[key]; earlier.role == part.role && earlier.kind != part.kind {
						labelled.kind = ""
					}
					t.names[key] = labelled
				}
			}
		}
	}
	for key, same := range l.Identities {
		name, id, _ := strings.Cut(key, "|")
		t.identities[segment.Fold(name)+"|"+id] = same
	}
	for key, holds := range l.Claims {
		parts := strings.Split(key, "|")
		for i := range parts {
			parts[i] = segment.Fold(parts[i])
		}
		t.claims[strings.Join(parts, "|")] = holds
	}
	return t
}

// of returns the label of a name, with or without the noun that says what it is.
func (t *truth) of(n *name) labelledName { return cmp.Or(t.names[n.key], t.names[n.bare]) }

// roleOf returns the role of a thing by the best of its names, or "" if it is no name.
func (t *truth) roleOf(r *reading, th *thing) Role {
	for _, role := range []Role{Involved, Mentioned, either} {
		if i := slices.IndexFunc(th.names, func(n *name) bool { return t.of(n).role == role }); i >= 0 {
			if role == either && r.tallyOf(th.names[i].key).isSystem() {
				return ""
			}
			return role
		}
	}
	return ""
}

// areOne reports whether two names are one thing's. Labels need not list the
// spellings of a name, so words that hold one, or are its telling start, count as it.
func (t *truth) areOne(p *namePair) (same, labelled bool) {
	short, long := t.of(p.short), t.of(p.long)
	switch {
	case short.role == either || long.role == either, short.role == "" && long.role == "":
		return false, false
	case long.role == "":
		return p.isPart(), true
	case short.role == "":
		return strings.HasPrefix(p.long.key, p.short.key) && !english.Has(p.short.key), true
	}
	return short.thing == long.thing, true
}

func (t *truth) isTarget(value string) (is, labelled bool) {
	is = slices.Contains(t.Sectors, value) || slices.Contains(t.Countries, value)
	return is, is || !slices.Contains(t.EitherSectors, value) && !slices.Contains(t.EitherCountries, value)
}

// owner returns the number of the thing that an indicator is labelled with, or 0
// if it is no software's.
func (t *truth) owner(in *hbksl.Indicator) (thing int, labelled bool) {
	plain := func(value string) string {
		if _, rest, ok := strings.Cut(value, "://"); ok {
			value = rest
		}
		return strings.ToLower(strings.TrimRight(value, "/."))
	}
	for value, name := range t.Indicates {
		if plain(value) == plain(in.Value) {
			return t.names[segment.Fold(name)].thing, true
		}
	}
	return 0, false
}

// holds reports whether a claim is true, by its own label or, if it is only
// inferred from the report's subject, by those of its ends.
func (t *truth) holds(r *reading, c *candidateClaim) (is, labelled bool) {
	targets := []string{segment.Fold(c.target.value)}
	if c.target.thing != nil {
		for _, n := range c.target.thing.names {
			targets = append(targets, n.key)
		}
	}
	for _, source := range c.source.names {
		for _, target := range targets {
			if is, ok := t.claims[source.key+"|"+segment.Fold(string(c.relation))+"|"+target]; ok {
				return is, true
			}
		}
	}
	if c.merit > 0 || c.features["technique"] > 0 {
		return false, false
	}
	switch c.relation {
	case Targets:
		is, labelled = t.isTarget(c.target.value)
	case Exploits:
		is, labelled = slices.Contains(t.Exploited, c.target.value), t.Exploited != nil
	default:
		role := t.roleOf(r, c.target.thing)
		is, labelled = role == Involved, role != either
	}
	source := t.roleOf(r, c.source)
	if labelled && !is || source != Involved {
		return false, labelled && source != either
	}
	return true, labelled && len(t.Actors) <= 1 // among several, it may be another's
}
