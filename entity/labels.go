package entity

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/hbksl"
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

	// Indicates gives some of the addresses and hashes the name of their software.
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
	if i := strings.LastIndexByte(name, ' '); i > 0 && kg.IsKindNoun(strings.ToLower(name[i+1:])) {
		name = name[:i]
	}
	return segment.Fold(name)
}

// A truth is [Labels] made ready for look-up.
type truth struct {
	*Labels
	roles      map[string]Role // by folded name
	things     map[string]int  // the same number for the names of one thing
	identities map[string]bool
	claims     map[string]bool
}

// either is the role of a name that counts neither way.
const either Role = "either"

func newTruth(l *Labels) *truth {
	t := &truth{Labels: l, roles: map[string]Role{}, things: map[string]int{}, identities: map[string]bool{}, claims: map[string]bool{}}
	for _, part := range []struct {
		role   Role
		things [][]string
	}{{either, [][]string{l.Either}}, {Mentioned, slices.Concat(l.OtherActors, l.OtherSoftware)}, {Involved, slices.Concat(l.Campaigns, l.Actors, l.Software)}} {
		for _, names := range part.things {
			number := len(t.things) + 1
			for _, name := range names {
				for _, key := range []string{segment.Fold(name), bare(name)} {
					t.roles[key], t.things[key] = part.role, number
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

// roleOf returns the role of a thing by the best of its names, or "" if it is no name.
func (t *truth) roleOf(th *thing, system programs) Role {
	for _, role := range []Role{Involved, Mentioned, either} {
		if i := slices.IndexFunc(th.names, func(n *name) bool { return t.roles[n.key] == role }); i >= 0 {
			if role == either && system.has(th.names[i]) {
				return ""
			}
			return role
		}
	}
	return ""
}

// programs are the folded names of programs that come with an operating system.
type programs map[string]bool

// systemPrograms returns the names that more reports label so than as the attacker's software.
func systemPrograms(examples []Example) programs {
	votes, system := map[string]int{}, programs{}
	for _, e := range examples {
		for _, name := range e.Labels.System {
			votes[strings.TrimSuffix(segment.Fold(name), "exe")]++
		}
		for _, name := range slices.Concat(e.Labels.Software...) {
			votes[segment.Fold(name)]--
		}
	}
	for key, n := range votes {
		if n > 0 {
			system[key] = true
		}
	}
	return system
}

func (p programs) has(n *name) bool { return p[strings.TrimSuffix(n.key, "exe")] }

func (t *truth) isTarget(value string) (is, labelled bool) {
	is = slices.Contains(t.Sectors, value) || slices.Contains(t.Countries, value)
	return is, is || !slices.Contains(t.EitherSectors, value) && !slices.Contains(t.EitherCountries, value)
}

// owner returns the number of the thing that an indicator is labelled with, or 0.
func (t *truth) owner(in *hbksl.Indicator) int {
	plain := func(value string) string {
		if _, rest, ok := strings.Cut(value, "://"); ok {
			value = rest
		}
		return strings.ToLower(strings.TrimRight(value, "/."))
	}
	for value, name := range t.Indicates {
		if plain(value) == plain(in.Value) {
			return t.things[segment.Fold(name)]
		}
	}
	return 0
}

// holds reports whether a claim is true, by its own label or, if it is only
// inferred from the report's subject, by those of its ends.
func (t *truth) holds(c *candidateClaim, system programs) (is, labelled bool) {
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
		role := t.roleOf(c.target.thing, system)
		is, labelled = role == Involved, role != either
	}
	source := t.roleOf(c.source, system)
	if labelled && !is || source != Involved {
		return false, labelled && source != either
	}
	return true, labelled && len(t.Actors) <= 1 // among several, it may be another's
}
