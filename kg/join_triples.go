package kg

import (
	"cmp"
	"slices"
	"strings"
)

// userKey is [signedKey], or the name if that has none.
func userKey(name string) string { return cmp.Or(signedKey(name), name) }

// addUserTriples takes types and aliases first, so that the order of the
// triples does not matter.
func (j *joiner) addUserTriples(triples []Triple) {
	declared := func(t Triple) (Type, bool) {
		typ := Type(strings.ToLower(t.Tail))
		return typ, t.Relation == IsA && typ.IsNamed()
	}
	for _, t := range triples {
		if typ, ok := declared(t); ok {
			j.declare(t.Head, typ)
		}
	}
	for _, t := range triples {
		if t.Relation != Alias {
			continue
		}
		n, key := j.resolve(t.Head), userKey(t.Tail)
		if !slices.ContainsFunc(n.names(), func(name string) bool { return userKey(name) == key }) {
			n.Aliases = slices.Insert(slices.Clip(n.Aliases), n.vouched, t.Tail)
			n.vouched++
		}
		if j.named(t.Tail) == nil {
			j.known[key] = n
		}
	}
	for _, t := range triples {
		if _, ok := declared(t); !ok && t.Relation != Alias {
			link(j.resolve(t.Head), t.Relation, j.resolve(t.Tail))
		}
	}
}

// declare makes a name stand for a group, campaign or software in the user's
// triples, even if something of another kind has that name too.
func (j *joiner) declare(name string, typ Type) {
	software := typ == Malware || typ == Tool
	n := j.named(name)
	if j.nodes[name] != nil {
		if n.Type == Concept {
			n.Type = typ
		}
		return
	}
	if n == nil || n.Type != typ {
		n = j.proper[properName{software, nameKey(name)}]
	}
	if n == nil {
		n = j.insert(Entity{ID: name, Type: typ, Name: name})
	}
	j.known[userKey(name)] = n
}

// named returns the entity with the given id, name or alias, or nil.
func (j *joiner) named(name string) *node {
	if j.known == nil {
		j.known = make(map[string]*node)
		for _, entry := range slices.Backward(j.indexNames().entries) {
			j.known[userKey(entry.name)] = entry.node
		}
	}
	return cmp.Or(j.current(name), j.known[userKey(name)])
}

// resolve is named, but makes the entity if there is none.
func (j *joiner) resolve(name string) *node {
	n := j.named(name)
	if n == nil {
		n = j.insert(Entity{ID: name, Type: Concept, Name: name})
		j.known[userKey(name)] = n
	}
	return n
}
