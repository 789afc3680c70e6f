package sites

import (
	_ "embed"
	"hash/fnv"
	"iter"
)

// Bloom filters of the sites in the Tranco list. They are searched in place, and
// cost nothing to load.
var (
	//go:embed top-million.bloom
	topMillion string
	//go:embed top-10k.bloom
	top10k string
)

// probes is the number of bits that a name sets in a filter.
const probes = 8

// Ranked reports whether a site is among the million most used. It wrongly says
// so of one other name in 300.
func Ranked(site string) bool { return inFilter(topMillion, site) }

// Popular reports whether a site is among the ten thousand most used.
func Popular(site string) bool { return inFilter(top10k, site) }

func inFilter(filter, name string) bool {
	for bit := range bits(name, len(filter)) {
		if filter[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// bits yields the places of a name in a filter of the given size in bytes.
func bits(name string, size int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		hash := fnv.New64a()
		hash.Write([]byte(name))
		state := hash.Sum64()
		for range probes {
			state = state*6364136223846793005 + 1442695040888963407 // Knuth's generator
			if !yield(state >> 32 * uint64(8*size) >> 32) {
				return
			}
		}
	}
}
