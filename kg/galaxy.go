package kg

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// galaxyPrefix begins the id of each entity that comes from a MISP galaxy.
const galaxyPrefix = "misp:"

// galaxy is a file of MISP galaxy clusters.
type galaxy struct {
	Type, Category string
	Version        json.Number
	Values         []struct {
		Value, UUID, Description string
		Revoked                  bool
		Meta                     struct{ Synonyms []string }
	}
}

// galaxyNote is what a galaxy adds to tell entries apart: "Cobra (Windows)".
var galaxyNote = regexp.MustCompile(`\s+\([^()]*\)$`)

// readGalaxy takes names and aliases. The galaxies' own links are mostly
// estimates that two entries are alike, and are left out.
func readGalaxy(g galaxy) Source {
	s := Source{Name: "misp-" + g.Type, Release: g.Version.String()}
	typ := Concept
	switch g.Category {
	case "actor":
		typ = Group
	case "tool": // MISP's word for all that attackers run, nearly all of it malware
		typ = Malware
	}
	for _, v := range g.Values {
		names := slices.Concat([]string{v.Value}, v.Meta.Synonyms)
		for i, name := range names {
			names[i] = galaxyNote.ReplaceAllString(strings.TrimSpace(name), "")
		}
		s.Entities = append(s.Entities, Entity{
			ID: galaxyPrefix + cmp.Or(v.UUID, v.Value), Type: typ, Name: names[0], Aliases: otherNames(names[0], names[1:]...),
			Retired: v.Revoked, Description: plain(v.Description),
		})
	}
	return s
}
