package export

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Platforms merge groups and software by name and by every alias, so one careless
// name joins unrelated things for good. This file picks the names that cannot.

// An entry is what an entity's own catalogue says of it.
type entry struct {
	galaxy  string // if the catalogue is one of MISP's
	aliases []string
}

// catalogued gives the entries of the built-in graph by their ids.
var catalogued = sync.OnceValue(func() map[string]entry {
	entries := map[string]entry{}
	for _, source := range builtin.Graph().Sources() {
		galaxy, isGalaxy := strings.CutPrefix(source.Name, "misp-")
		for _, e := range source.Entities {
			switch {
			case e.Retired: // it can have the id of another
			case !isGalaxy && e.Type.IsNamed():
				entries[e.ID] = entry{aliases: e.Aliases}
			case isGalaxy && e.Type == kg.Group:
				entries[e.ID] = entry{galaxy, e.Aliases}
			case isGalaxy: // those of software mix names with the verdicts of virus scanners
				entries[e.ID] = entry{galaxy: galaxy}
			}
		}
	}
	return entries
})

// namesakes returns the graph's entities that a platform could take for n under
// a name, likeliest first.
func namesakes(n ctimill.Entity, name string) []*kg.Entity {
	return slices.DeleteFunc(slices.Clone(builtin.Graph().Named(name)), func(e *kg.Entity) bool { return string(e.Type) != string(n.Type) })
}

// soundAliases returns those that an entity's catalogue gives to it, and that
// nothing else of its type has.
func soundAliases(n ctimill.Entity) []string {
	return without(catalogued()[n.ID].aliases, func(alias string) bool {
		owners := namesakes(n, alias)
		return strings.ContainsAny(alias, ":/!") || len(alias) < 3 || len(owners) != 1 || owners[0].ID != n.ID
	})
}

// soundName returns the graph's name for an entity, or else the report's. If
// that name would merge it with another thing, it gets its id too.
func soundName(n ctimill.Entity) string {
	name := cmp.Or(n.KnownAs, n.Name)
	others := namesakes(n, name)
	if len(others) == 0 || others[0].ID == n.ID || !isLocal(n) && builtin.Graph().Entity(n.ID) == nil {
		return name
	}
	if attackURL(n.ID) != "" {
		return name + " (" + n.ID + ")"
	}
	return name + " (namesake)"
}

// isLocal reports whether an entity's name comes from reports alone.
func isLocal(n ctimill.Entity) bool {
	kind, _, _ := strings.Cut(n.ID, ":")
	return slices.Contains([]ctimill.EntityType{ctimill.Group, ctimill.Campaign, ctimill.Malware, ctimill.Tool}, ctimill.EntityType(kind))
}
