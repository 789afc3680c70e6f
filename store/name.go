package store

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
)

var entityTypes = []ctimill.EntityType{ctimill.Group, ctimill.Campaign, ctimill.Malware, ctimill.Tool}

// newID returns the id of a name that the graph lacks.
func newID(typ ctimill.EntityType, name string) string { return string(typ) + ":" + segment.Fold(name) }

// newType returns the type of an entity whose id is that of a name that no catalogue has.
func newType(id string) (ctimill.EntityType, bool) {
	typ, _, ok := strings.Cut(id, ":")
	return ctimill.EntityType(typ), ok && slices.Contains(entityTypes, ctimill.EntityType(typ))
}

// family returns one id for a new name of software, which one report takes for
// malware and another for a tool. Any other id is its own family.
func family(id string) string {
	if name, ok := strings.CutPrefix(id, string(ctimill.Tool)+":"); ok {
		return string(ctimill.Malware) + ":" + name
	}
	return id
}

// familyColumn is family in SQL.
const familyColumn = "iif(id GLOB 'tool:*', 'malware' || substr(id, 5), id)"

// The conditions on the type of a mention.
const (
	ofEntities   = "type IN ('group', 'campaign', 'malware', 'tool')"
	ofTechniques = "type = 'technique'"
	ofTargets    = "type IN ('sector', 'country')"
	ofNamed      = "type NOT IN ('sector', 'country')"
)

var techniqueID = regexp.MustCompile(`(?i)^T\d{4}([./]\d{3})?$`)

// named is the one place where a name is resolved. It returns the ids, likeliest
// first, of the stored mentions of some types that have an id, a name or an alias.
// A technique is followed by its sub-techniques. A name that only reports within
// the limit give counts if no catalogue has it: one report's mistake must not
// join two groups.
func (t tx) named(name, types string, limit document.TLP) ([]string, error) {
	name = strings.TrimSpace(name)
	if techniqueID.MatchString(name) {
		name = strings.ReplaceAll(strings.ToUpper(name), "/", ".")
	}
	stored := func(ids []string) ([]string, error) {
		return column[string](t, `SELECT value FROM json_each(?) AS wanted WHERE EXISTS (SELECT 1 FROM mentions WHERE id = wanted.value AND `+types+`)
			GROUP BY value ORDER BY min(key)`, asJSON{ids})
	}
	ids, err := stored([]string{name, family(name), strings.Replace(name, "malware:", "tool:", 1)})
	if err != nil || len(ids) > 0 && !techniqueID.MatchString(name) && segment.Fold(name) != name {
		return ids, err // an id stands for itself alone
	}
	catalogued := false
	if types == ofTargets {
		target, _ := entity.LookupTarget(name)
		ids = append(ids, target.Value)
	} else {
		for _, e := range t.graph().Named(name) {
			ids, catalogued = append(ids, e.ID), catalogued || e.Type.IsNamed() || e.Type == kg.Technique
		}
	}
	more, err := column[string](t, "SELECT id FROM names WHERE name = ?", segment.Fold(name))
	if err != nil {
		return nil, err
	}
	if ids = append(ids, more...); !catalogued {
		more, err = column[string](t, "SELECT o.id FROM other_names o JOIN reports ON n = report WHERE name = ? AND "+amongMarkings, segment.Fold(name), markingsUpTo(limit))
		if ids = append(ids, more...); err != nil {
			return nil, err
		}
	}
	for _, id := range append(slices.Clone(ids), name) {
		if techniqueID.MatchString(id) && !strings.Contains(id, ".") {
			more, err = column[string](t, "SELECT id FROM names WHERE name BETWEEN ?1 || '000' AND ?1 || '999' AND id GLOB ?2 || '.*'", segment.Fold(id), id)
			if ids = append(ids, more...); err != nil {
				return nil, err
			}
		}
	}
	return stored(ids)
}

// longestName is the most words that are tried together as one name.
const longestName = 6

// joinNames makes one term of each run of terms that is a name, the longest first.
func (t tx) joinNames(terms []string, limit document.TLP) (joined []string, err error) {
	for len(terms) > 0 {
		size := min(len(terms), longestName)
		for ; size > 1; size-- {
			run := strings.Join(terms[:size], " ")
			if strings.Contains(run, "*") || slices.ContainsFunc(terms[:size], func(term string) bool { return parsePattern(term).isValue() }) {
				continue
			}
			ids, err := t.named(run, ofNamed, limit)
			if err != nil {
				return nil, err
			}
			if len(ids) > 0 || slices.ContainsFunc(t.graph().Named(run), func(e *kg.Entity) bool { return e.Type.IsNamed() }) {
				break
			}
		}
		joined, terms = append(joined, strings.Join(terms[:size], " ")), terms[size:]
	}
	return joined, nil
}
