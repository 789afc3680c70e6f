package kg

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Detection is one of ATT&CK's detection strategies for a technique. ATT&CK has
// them since release 18.
type Detection struct {
	ID        string     `json:"id"` // such as "DET0103"
	Name      string     `json:"name"`
	Technique string     `json:"-"`
	Analytics []Analytic `json:"analytics"`
}

// An Analytic is the form that a [Detection] takes on some platforms.
type Analytic struct {
	ID        string   `json:"id"` // such as "AN0110"
	Platforms []string `json:"platforms,omitempty"`
	// Description is plain text. [Graph.Facts] leaves it out.
	Description string `json:"description,omitempty"`
	Logs        []Log  `json:"logs,omitempty"`
}

// A Log is what an [Analytic] reads from one log source.
type Log struct {
	Source    string `json:"source"`              // such as "WinEventLog:Sysmon"
	Component string `json:"component,omitempty"` // the kind of data, such as "Process Creation"
	// Events are codes or names, such as "1" or "execve". There are none where
	// ATT&CK only describes the events in words.
	Events []string `json:"events,omitempty"`
}

// Detections returns the detection strategies of a technique, which are shared
// and must not be changed.
func (g *Graph) Detections(technique string) []Detection {
	if n := g.current(technique); n != nil {
		return slices.Clip(n.detections)
	}
	return nil
}

// addATTACKDetections takes the strategies for the given entities, by STIX id.
func (s *Source) addATTACKDetections(objects []stixObject, entities map[string]Entity) {
	current := make(map[string]*stixObject)
	for i := range objects {
		if o := &objects[i]; !o.retired() {
			current[o.ID] = o
		}
	}
	for _, o := range objects {
		strategy, technique := current[o.From], entities[o.To]
		if o.Relation != "detects" || o.retired() || strategy == nil || strategy.Type != "x-mitre-detection-strategy" || technique.Type != Technique {
			continue
		}
		d := Detection{ID: strategy.attackID(), Name: strings.TrimSpace(strategy.Name), Technique: technique.ID}
		for _, id := range strategy.Analytics {
			if analytic := current[id]; analytic != nil {
				d.Analytics = append(d.Analytics, readAnalytic(analytic, current))
			}
		}
		slices.SortStableFunc(d.Analytics, func(a, b Analytic) int { return strings.Compare(a.ID, b.ID) })
		s.Detections = append(s.Detections, d)
	}
	slices.SortStableFunc(s.Detections, func(a, b Detection) int {
		return cmp.Or(strings.Compare(a.Technique, b.Technique), strings.Compare(a.ID, b.ID))
	})
}

func readAnalytic(o *stixObject, objects map[string]*stixObject) Analytic {
	a := Analytic{ID: o.attackID(), Description: plain(o.Description)}
	for _, platform := range o.Platforms {
		if platform != "None" {
			a.Platforms = append(a.Platforms, platform)
		}
	}
	for _, ref := range o.Logs {
		log := Log{Source: strings.TrimSpace(ref.Name), Events: events(ref.Channel)}
		if component := objects[ref.Component]; component != nil {
			log.Component = component.Name
		}
		if log.Source != "" {
			a.Logs = append(a.Logs, log)
		}
	}
	return a
}

var (
	eventPrefix = regexp.MustCompile(`(?i)\bevent ?(?:code|id)s? ?[=:] ?`)
	eventName   = regexp.MustCompile(`^[\w.:*-]+$`)
)

// events returns the items of a channel that is a list of codes or names, such as
// "EventCode=13, 14" or "open/write". Any other channel is prose.
func events(channel string) []string {
	var names []string
	for name := range strings.FieldsFuncSeq(eventPrefix.ReplaceAllString(channel, ""), func(r rune) bool { return r == ',' || r == '/' }) {
		if name = strings.TrimSpace(name); !eventName.MatchString(name) || name == "None" || strings.HasPrefix(channel, "/") {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// withoutProse returns a copy of the detections that has no descriptions.
func withoutProse(detections []Detection) []Detection {
	detections = slices.Clone(detections)
	for i := range detections {
		analytics := slices.Clone(detections[i].Analytics)
		for j := range analytics {
			analytics[j].Description = ""
		}
		detections[i].Analytics = analytics
	}
	return detections
}
