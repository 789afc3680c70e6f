package export

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// Options are the settings of a [Writer]. The zero value gives the defaults.
type Options struct {
	MaxTLP   document.TLP // leave out reports with a stricter marking; default none
	Types    []ioc.Type   // write only indicators of these types; default all
	MinScore float64      // leave out the techniques that score less, unless their id is stated
	// All shortens no list in the text format, and puts every defence of a
	// technique in a STIX bundle, not only the advised ones.
	All bool

	Now            time.Time // default ctimill.Now()
	Lifetime       int       // days for which an address is valid; default DefaultLifetime
	IncludeExpired bool      // keep expired addresses in the blocklist, and their to_ids in MISP
	IncludeHeld    bool      // likewise the values that are not [hbksl.Indicator.SafeToBlock]

	LayerDomain string // of a Navigator layer, such as "ics-attack"; default the one with most techniques
}

func (o Options) withDefaults() Options {
	o.Now, o.Lifetime = cmp.Or(o.Now, ctimill.Now()), cmp.Or(o.Lifetime, DefaultLifetime)
	return o
}

func (o Options) narrows() bool { return len(o.Types) > 0 || o.MinScore > 0 }

func (o Options) wants(t ioc.Type) bool { return len(o.Types) == 0 || slices.Contains(o.Types, t) }

// narrow returns a report without the findings that the options leave out, and
// without what refers to them.
func (o Options) narrow(whole *ctimill.Report) *ctimill.Report {
	if !o.narrows() {
		return whole
	}
	r, gone := *whole, map[string]bool{}
	unwanted := func(in hbksl.Indicator) bool {
		if !o.wants(in.Type) {
			gone[in.Value] = true
		}
		return gone[in.Value]
	}
	r.Indicators, r.Fingerprints = without(r.Indicators, unwanted), without(r.Fingerprints, unwanted)
	if len(o.Types) > 0 {
		r.Rules = nil
	}
	r.Techniques = without(r.Techniques, func(t ctimill.Technique) bool {
		gone[t.ID] = t.Score < o.MinScore && !t.Stated
		return gone[t.ID]
	})
	r.Claims = without(r.Claims, func(c ctimill.Claim) bool { return gone[c.Source] || gone[c.Target] })
	left := func(ids []string) []string { return without(ids, func(id string) bool { return gone[id] }) }
	r.Actions, r.Advice, r.Watch = slices.Clone(r.Actions), slices.Clone(r.Advice), slices.Clone(r.Watch)
	for i, a := range r.Actions {
		r.Actions[i].Techniques = left(a.Techniques)
	}
	for i, w := range r.Watch {
		r.Watch[i].Techniques = left(w.Techniques)
	}
	// A defence goes with its first technique, which is the reason that it gives.
	r.Advice = slices.DeleteFunc(r.Advice, func(a ctimill.Advice) bool { return isDefense(a) && len(a.Techniques) > 0 && gone[a.Techniques[0]] })
	for i, a := range r.Advice {
		r.Advice[i].Techniques = left(a.Techniques)
	}
	return &r
}

// without is [slices.DeleteFunc] on a copy.
func without[T any](list []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), drop)
}
