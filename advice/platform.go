package advice

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/kg"
)

// platforms holds how strongly a report points to each of ATT&CK's platforms, from
// 0 to 1.
type platforms map[string]float64

// spellings are how a text names an operating system and its files.
var spellings = map[string][]string{
	"Windows": {"Windows", "windows", ".exe", ".dll"},
	"Linux":   {"Linux", "linux", "Docker", "ELF", "/etc/", "/bin/"},
	"macOS":   {"macOS", "MacOS", "OS X", "OSX", "Mach-O", ".plist"},
	"ESXi":    {"ESXi"},
	"Android": {"Android", "android", "APK", ".apk"},
	"iOS":     {"iOS", "iPhone"},
}

// mainFrom is the strength from which a report is about a platform.
const mainFrom = 0.6

// platformsOf counts the names of platforms, and shares each technique among those
// that have it. Windows wins where nothing tells.
func platformsOf(text string, steps []*step) platforms {
	on := platforms{"Windows": 0.5}
	for platform, names := range spellings {
		count := 0
		for _, name := range names {
			count += strings.Count(text, name)
		}
		on[platform] += 2 * math.Sqrt(float64(count))
	}
	for _, s := range steps {
		all := s.platforms()
		for _, platform := range all {
			on[platform] += s.Probability / float64(len(all)*len(all))
		}
	}
	most := slices.Max(slices.Collect(maps.Values(on)))
	for platform := range on {
		on[platform] /= most
	}
	return on
}

// platforms returns those for which a technique has an analytic, sorted.
func (s *step) platforms() []string {
	var all []string
	for _, a := range s.analytics {
		all = append(all, a.Platforms...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// strongest returns the greatest strength among some platforms.
func (on platforms) strongest(among []string) (most float64) {
	for _, platform := range among {
		most = max(most, on[platform])
	}
	return most
}

// phones reports whether phones are attacked, and no other computers.
func (on platforms) phones() bool {
	return on.strongest([]string{"Android", "iOS"}) == 1 && on.strongest([]string{"Windows", "Linux", "macOS"}) < mainFrom
}

// onPhones gives an Enterprise technique the defences and logs of its namesake in
// the Mobile matrix, or none: its own are those of other operating systems. Only
// its defences in the network stay.
func (p *Planner) onPhones(s *step) *step {
	if s.entity.Domain != kg.Enterprise {
		return s
	}
	moved, mobile := *s, p.graph.Techniques(kg.Mobile)
	moved.answers, moved.analytics = nil, nil
	for _, e := range append([]*kg.Entity{s.entity}, p.graph.Tails(s.entity.ID, kg.SubtechniqueOf)...) {
		if i := slices.IndexFunc(mobile, func(m *kg.Entity) bool { return m.Name == e.Name }); i >= 0 {
			moved.answers, moved.analytics = p.answers(mobile[i]), p.analytics(mobile[i])
			break
		}
	}
	if s.stage() == "command-and-control" || s.stage() == "exfiltration" {
		moved.answers = slices.Concat(moved.answers, s.answers)
	}
	return &moved
}

// logs returns each technique's logs on the report's main platforms, or else on
// the likeliest that it has.
func (on platforms) logs(steps []*step) map[string][]Log {
	all := make(map[string][]Log)
	for _, s := range steps {
		from := min(mainFrom, on.strongest(s.platforms()))
		analytics := slices.DeleteFunc(slices.Clone(s.analytics), func(a kg.Analytic) bool { return on.strongest(a.Platforms) < from })
		slices.SortStableFunc(analytics, func(a, b kg.Analytic) int { return cmp.Compare(on.strongest(b.Platforms), on.strongest(a.Platforms)) })
		all[s.ID] = Logs(analytics...)
	}
	return all
}
