// Package sites holds what is known of a host before any report is read: who
// can publish on it, how popular it is, and whether many share its address.
//
// known.txt is our own. The other files are made from MISP's warning lists:
//
//	go test ./internal/sites -run Generate -lists path/to/misp-warninglists/lists
package sites

import (
	_ "embed"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// A Standing says who publishes on a host.
type Standing string

// The standings. A name under a shared host is Unknown.
const (
	Unknown   Standing = ""
	Reference Standing = "reference" // a well-known owner writes all its pages
	Service   Standing = "service"   // anyone can put a page, a file or a mailbox on it
	Shared    Standing = "shared"    // anyone can have a name under it
)

var (
	//go:embed known.txt
	knownText string
	//go:embed ranges.txt
	rangesText string
)

// known holds the section of each entry of known.txt.
var known = sync.OnceValue(func() map[string]Standing {
	hosts := make(map[string]Standing, strings.Count(knownText, "."))
	var section Standing
	for line := range strings.Lines(knownText) {
		switch line[0] {
		case '[':
			section = Standing(strings.Trim(line, "[]\r\n"))
		case '#':
		default:
			for name := range strings.FieldsSeq(line) {
				hosts[name] = section
			}
		}
	}
	return hosts
})

// A Host is what is known of a domain name.
type Host struct {
	Standing Standing
	// Site is the part of the name that one owner holds.
	Site string
	// Tenant is set if the site is a name under a shared host.
	Tenant bool
}

// Of looks up a domain name in lower case.
func Of(name string) Host {
	name = strings.TrimPrefix(name, "www.")
	suffix, icann := publicsuffix.PublicSuffix(name)
	if _, parent, _ := strings.Cut(name, "."); name == suffix {
		// A wildcard makes a suffix of every customer's name.
		if other, _ := publicsuffix.PublicSuffix("-." + parent); other == "-."+parent && known()[name] == Unknown {
			return Host{Site: name, Tenant: true}
		}
	}
	below := name
	for parent := range Parents(name) {
		standing := known()[parent]
		if standing == Unknown && parent == suffix && (!icann || parent == name) && strings.Contains(parent, ".") {
			standing = Shared
		}
		switch {
		case standing == Shared && parent != name:
			return Host{Site: below, Tenant: true}
		case standing != Unknown:
			return Host{Standing: standing, Site: parent}
		case parent == suffix:
			return Host{Site: below}
		}
		below = parent
	}
	return Host{Site: name}
}

// Parents yields name and each domain above it.
func Parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := name != ""; more && yield(name); {
			_, name, more = strings.Cut(name, ".")
		}
	}
}

// sharedRanges are in order, and none is inside another.
var sharedRanges = sync.OnceValue(func() []netip.Prefix {
	var ranges []netip.Prefix
	for field := range strings.FieldsSeq(rangesText) {
		ranges = append(ranges, netip.MustParsePrefix(field))
	}
	for entry, section := range known() {
		if section == "ranges" {
			ranges = append(ranges, netip.MustParsePrefix(entry))
		}
	}
	return outermost(ranges)
})

// outermost sorts ranges and drops those that lie inside another.
func outermost(ranges []netip.Prefix) []netip.Prefix {
	slices.SortFunc(ranges, netip.Prefix.Compare)
	kept := ranges[:0]
	for _, r := range ranges {
		if len(kept) == 0 || !kept[len(kept)-1].Overlaps(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// InSharedRange reports whether any of the addresses belongs to a content
// delivery network or a large cloud.
func InSharedRange(addresses netip.Prefix) bool {
	ranges := sharedRanges()
	i, _ := slices.BinarySearchFunc(ranges, addresses, netip.Prefix.Compare)
	return slices.ContainsFunc(ranges[max(i-1, 0):min(i+1, len(ranges))], addresses.Overlaps)
}
