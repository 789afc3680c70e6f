package entity

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/segment"
)

// A tally counts the labelled reports that give a name each part.
type tally struct {
	Group    int `json:"group,omitempty"`
	Software int `json:"software,omitempty"`
	Involved int `json:"involved,omitempty"` // of the two above
	System   int `json:"system,omitempty"`   // a program of the operating system
}

func (t tally) plus(u tally, times int) tally {
	return tally{t.Group + times*u.Group, t.Software + times*u.Software, t.Involved + times*u.Involved, t.System + times*u.System}
}

// isSystem reports whether more reports take the name for a program of the
// operating system than for the attacker's software.
func (t tally) isSystem() bool { return t.System > t.Software }

// isCommon reports whether so many reports bear the name that it tells of reports
// to come, and not only of one campaign.
func (t tally) isCommon() bool { return t.Group+t.Software >= 3 || t.System >= 2 }

// A lexicon is what labelled reports say of names, by their folded spelling. It
// knows the everyday tools that catalogues lack.
type lexicon map[string]tally

// lexiconKey takes "psexec.exe" for "PsExec".
func lexiconKey(folded string) string { return strings.TrimSuffix(folded, "exe") }

// add counts the names of one report, each once however often add is called.
func (x lexicon) add(l *Labels) {
	for _, part := range []struct {
		names []string
		tally
	}{
		{l.System, tally{System: 1}},
		{slices.Concat(l.OtherActors...), tally{Group: 1}},
		{slices.Concat(l.OtherSoftware...), tally{Software: 1}},
		{slices.Concat(l.Actors...), tally{Group: 1, Involved: 1}},
		{slices.Concat(l.Software...), tally{Software: 1, Involved: 1}},
	} {
		for _, name := range part.names {
			x[lexiconKey(segment.Fold(name))] = part.tally
		}
	}
}

// lexiconOf returns the common names of some examples, and each report's own part in them.
func lexiconOf(examples []Example) (common lexicon, byReport map[string]lexicon) {
	common, byReport = lexicon{}, map[string]lexicon{}
	for _, e := range examples {
		if byReport[e.Report] == nil {
			byReport[e.Report] = lexicon{}
		}
		byReport[e.Report].add(e.Labels)
	}
	for _, own := range byReport {
		for key, t := range own {
			common[key] = common[key].plus(t, 1)
		}
	}
	for key, t := range common {
		if !t.isCommon() || len(key) < 2 {
			delete(common, key)
		}
	}
	return common, byReport
}

// index returns the lexicon as phrases to find.
func (x lexicon) index() *phrases[tally] {
	index := new(phrases[tally])
	for key, t := range x {
		index.add(key, t)
	}
	return index
}

// tallyOf returns what other reports than this one say of a name.
func (r *reading) tallyOf(key string) tally {
	key = lexiconKey(key)
	if t := r.lexicon.values[key].plus(r.own[key], -1); t.isCommon() {
		return t
	}
	return tally{}
}

func (t tally) describe(f features) {
	f.Count("reported as a group", float64(t.Group))
	f.Count("reported as software", float64(t.Software))
	f.Flag("reported", t.Group+t.Software > 0)
	f.Set("reported as involved", ratio(t.Involved, t.Group+t.Software+1))
	f.Flag("system program", t.isSystem())
}
