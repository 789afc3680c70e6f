package correlate

import (
	"cmp"
	"context"
	"slices"
)

// allLinks is the size up to which a component lists every link.
const allLinks = 32

// A family is a list of sets of numbered values. Once ranked, each set is
// sorted, and a rarer value has a lower number.
type family struct {
	sets  [][]int32
	names []string // of each value
}

// A component is a connected set of a family's sets.
type component struct {
	members []int    // sorted
	pairs   [][2]int // the links between them
}

// rank renumbers the values from the rarest up. It drops those that are in one
// set only, which link nothing, and those in more than limit, which it returns.
func (f *family) rank(limit int) (common []string) {
	counts := make([]int32, len(f.names))
	for i, set := range f.sets {
		slices.Sort(set)
		f.sets[i] = slices.Compact(set)
		for _, v := range f.sets[i] {
			counts[v]++
		}
	}
	var kept []int32
	for v, n := range counts {
		if n > 1 && int(n) > limit {
			common = append(common, f.names[v])
		} else if n > 1 {
			kept = append(kept, int32(v))
		}
	}
	slices.SortFunc(kept, func(a, b int32) int {
		return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(f.names[a], f.names[b]))
	})
	ranks := slices.Repeat([]int32{-1}, len(counts))
	names := make([]string, len(kept))
	for rank, v := range kept {
		ranks[v], names[rank] = int32(rank), f.names[v]
	}
	for i, set := range f.sets {
		for j, v := range set {
			set[j] = ranks[v]
		}
		f.sets[i] = slices.DeleteFunc(set, func(v int32) bool { return v < 0 })
		slices.Sort(f.sets[i])
	}
	f.names = names
	slices.Sort(common)
	return common
}

// merge returns the ranked family that has the union of each component's sets.
func (f *family) merge(components []component) *family {
	merged := &family{sets: make([][]int32, len(components)), names: f.names}
	for i, c := range components {
		for _, m := range c.members {
			merged.sets[i] = append(merged.sets[i], f.sets[m]...)
		}
	}
	merged.rank(len(components))
	return merged
}

// join returns the connected components of a ranked family, where two sets are
// linked if they share k or more values, in the order of their first members.
//
// Two things spare it from comparing all pairs. Sets that share k values share
// one outside the k-1 commonest of each, so those are never looked up (prefix
// filtering). And the sets that hold a value are kept in a bucket for each
// component, so that one link, or being in the component already, settles a
// whole bucket.
func (f *family) join(ctx context.Context, k int) ([]component, error) {
	var order []int
	for i, set := range f.sets {
		if len(set) >= k {
			order = append(order, i)
		}
	}
	// Smallest first: a comparison costs the size of the earlier set.
	slices.SortStableFunc(order, func(a, b int) int { return len(f.sets[a]) - len(f.sets[b]) })

	var tree [][2]int
	parts := newPartition(len(f.sets))
	buckets := make([][][]int, len(f.names))
	holder := slices.Repeat([]int{-1}, len(f.names))  // the latest set that holds each value
	compared := slices.Repeat([]int{-1}, len(f.sets)) // the latest set that each was compared with
	for _, a := range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, v := range f.sets[a] {
			holder[v] = a
		}
		linked := func(b int) bool {
			if compared[b] == a {
				return false
			}
			compared[b] = a
			shared := 0
			for _, v := range f.sets[b] {
				if holder[v] == a {
					shared++
				}
			}
			return shared >= k
		}
		for _, v := range f.sets[a][:len(f.sets[a])-k+1] {
			own, others := []int{a}, buckets[v][:0]
			for _, bucket := range buckets[v] {
				if parts.find(bucket[0]) != parts.find(a) {
					i := slices.IndexFunc(bucket, linked)
					if i < 0 {
						others = append(others, bucket)
						continue
					}
					parts.union(bucket[i], a)
					tree = append(tree, [2]int{min(a, bucket[i]), max(a, bucket[i])})
				}
				if len(bucket) >= len(own) {
					own, bucket = bucket, own
				}
				own = append(own, bucket...)
			}
			buckets[v] = append(others, own)
		}
	}

	var components []component
	index := make([]int, len(f.sets)) // of each root's component
	for i := range f.sets {
		root := parts.find(i)
		if root == i {
			index[i] = len(components)
			components = append(components, component{})
		}
		c := &components[index[root]]
		c.members = append(c.members, i)
	}
	for _, pair := range tree {
		if c := &components[index[parts.find(pair[0])]]; len(c.members) > allLinks {
			c.pairs = append(c.pairs, pair)
		}
	}
	for i, c := range components {
		if len(c.members) <= allLinks {
			components[i].pairs = f.linkedPairs(c.members, k)
		}
	}
	return components, nil
}

// linkedPairs returns every pair of the members that shares k or more values.
func (f *family) linkedPairs(members []int, k int) (pairs [][2]int) {
	for i, a := range members {
		for _, b := range members[i+1:] {
			if len(f.shared(a, b)) >= k {
				pairs = append(pairs, [2]int{a, b})
			}
		}
	}
	return pairs
}

// shared returns the names of the values in both of two sets.
func (f *family) shared(a, b int) (names []string) {
	if len(f.sets[a]) > len(f.sets[b]) {
		a, b = b, a
	}
	for _, v := range f.sets[a] {
		if _, ok := slices.BinarySearch(f.sets[b], v); ok {
			names = append(names, f.names[v])
		}
	}
	return names
}

// links describes a component's pairs, strongest first.
func (f *family) links(c component, id func(member int) string) []Link {
	links := make([]Link, len(c.pairs))
	for i, pair := range c.pairs {
		links[i] = Link{A: id(pair[0]), B: id(pair[1]), Values: f.shared(pair[0], pair[1])}
		slices.Sort(links[i].Values)
	}
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(len(b.Values)-len(a.Values), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
	})
	return links
}

// A partition is a union-find forest in which each root is its tree's least element.
type partition []int

func newPartition(n int) partition {
	p := make(partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

func (p partition) find(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) union(a, b int) {
	a, b = p.find(a), p.find(b)
	p[max(a, b)] = min(a, b)
}
