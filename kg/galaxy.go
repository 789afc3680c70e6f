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

// attackEntityID matches the ids that galaxies list among an entry's names.
var attackEntityID = regexp.MustCompile(`^[GS]\d{4}$`)

// malicious finds a description that calls its subject malware. The galaxies
// "tool" and "rat" list honest software, such as remote desktops, beside it.
var malicious = regexp.MustCompile(`(?i)\b(malware|malicious|trojan|backdoor|botnet|ransomware|worm|rootkit|\w*stealer|implant|spyware|wiper|keylogger|rat)s?\b`)

// readGalaxy takes names and aliases. The galaxies' own links are mostly
// estimates that two entries are alike, and are left out.
func readGalaxy(g galaxy) Source {
	s := Source{Name: "misp-" + g.Type, Release: g.Version.String()}
	for _, v := range g.Values {
		typ := Concept
		switch mixed := g.Type == "tool" || g.Type == "rat"; {
		case g.Category == "actor":
			typ = Group
		case g.Category == "tool" && mixed && !malicious.MatchString(v.Description):
			typ = Tool
		case g.Category == "tool":
			typ = Malware
		}
		names := slices.Concat([]string{v.Value}, v.Meta.Synonyms)
		for i, name := range names {
			names[i] = galaxyNote.ReplaceAllString(strings.TrimSpace(name), "")
		}
		aliases := slices.DeleteFunc(otherNames(names[0], names[1:]...), attackEntityID.MatchString)
		s.Entities = append(s.Entities, Entity{
			ID: galaxyPrefix + cmp.Or(v.UUID, v.Value), Type: typ, Name: names[0], Aliases: aliases,
			Retired: v.Revoked, Description: plain(v.Description),
		})
	}
	return s
}
