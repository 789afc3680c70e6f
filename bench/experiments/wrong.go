package main

import (
	"hash/crc32"

	"github.com/ctimill/ctimill/kg"
)

// wrongEntities returns the linker of a control: it takes each name for another
// entity, always the same, so that branches cost their tokens and tell nothing.
func wrongEntities(g *kg.Graph) func(text string) []kg.Mention {
	all := g.Entities()
	return func(text string) []kg.Mention {
		mentions := append([]kg.Mention{}, g.Find(text)...)
		for i, m := range mentions {
			n := int(crc32.ChecksumIEEE([]byte(m.Entity.ID)) % uint32(len(all)))
			if all[n] == m.Entity {
				n = (n + 1) % len(all)
			}
			mentions[i].Entity = all[n]
		}
		return mentions
	}
}
