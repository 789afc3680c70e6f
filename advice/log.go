package advice

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// Logs joins what some analytics read into one [Log] for each source.
func Logs(analytics ...kg.Analytic) []Log {
	var logs []Log
	for _, a := range analytics {
		for _, read := range a.Logs {
			i := slices.IndexFunc(logs, func(l Log) bool { return l.Source == read.Source })
			if i < 0 {
				i, logs = len(logs), append(logs, Log{Source: read.Source})
			}
			logs[i].Events, logs[i].Shows = appendNew(logs[i].Events, read.Events...), appendNew(logs[i].Shows, read.Component)
		}
	}
	return logs
}

func appendNew(list []string, more ...string) []string {
	for _, s := range more {
		if s != "" && !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}

// Name returns the source's name for people, such as "Sysmon".
func (l Log) Name() string {
	channel, ok := strings.CutPrefix(l.Source, "WinEventLog:")
	if !ok || channel == "Sysmon" {
		return channel
	}
	return "Windows " + channel + " log"
}

// Summary names the first events, as in "events 1, 11". If there are none, it names
// what the source shows.
func (l Log) Summary() string {
	const mostEvents, mostShown = 6, 2
	first := func(names []string, most int) string {
		if len(names) > most {
			names = append(names[:most:most], "…")
		}
		return strings.Join(names, ", ")
	}
	switch events := first(l.Events, mostEvents); {
	case events == "":
		return first(l.Shows, mostShown)
	case !ascii.IsDigit(events[0]):
		return events
	case len(l.Events) == 1:
		return "event " + events
	default:
		return "events " + events
	}
}

const mostWatched = 4

// watch chooses, one at a time, the source that shows most of what those before
// it do not.
func watch(steps []*step, logs map[string][]Log) []Watch {
	var chosen []Watch
	seen := make(map[string]bool)
	for len(chosen) < mostWatched {
		gains := make(map[string]float64)
		for _, s := range steps {
			// What happens before an attack leaves nothing in the victim's logs.
			if !seen[s.ID] && !slices.Contains(s.platforms(), "PRE") {
				for _, l := range logs[s.ID] {
					gains[l.Source] += s.Probability
				}
			}
		}
		if len(gains) == 0 {
			break
		}
		w := watchOf(heaviestFirst(gains)[0], steps, logs)
		for _, id := range w.Techniques {
			seen[id] = true
		}
		if w.Share = 1; len(seen) < len(steps) {
			w.Share = judge.Rounded(float64(len(seen)) / float64(len(steps)))
		}
		chosen = append(chosen, w)
	}
	return chosen
}

func watchOf(source string, steps []*step, logs map[string][]Log) Watch {
	w := Watch{Log: Log{Source: source}}
	events, shows := make(map[string]float64), make(map[string]float64)
	for _, s := range steps {
		for _, l := range logs[s.ID] {
			if l.Source != source {
				continue
			}
			w.Techniques = append(w.Techniques, s.ID)
			for _, event := range l.Events {
				events[event] += s.Probability
			}
			for _, component := range l.Shows {
				shows[component] += s.Probability
			}
		}
	}
	w.Events, w.Shows = heaviestFirst(events), heaviestFirst(shows)
	return w
}

func heaviestFirst(weights map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	})
}
