package export

import (
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// Options are the settings of a [Writer]. The zero value gives the defaults.
type Options struct {
	Now            time.Time    // default ctimill.Now()
	Lifetime       int          // days for which an address is valid; default DefaultLifetime
	IncludeExpired bool         // keep expired addresses in the blocklist, and their to_ids in MISP
	MaxTLP         document.TLP // leave out reports with a stricter marking; default none
	Types          []ioc.Type   // write only indicators of these types; default all
	LayerDomain    string       // of a Navigator layer; default the one with most techniques
	All            bool         // shorten no list in the text format
}

func (o Options) withDefaults() Options {
	if o.Now.IsZero() {
		o.Now = ctimill.Now()
	}
	if o.Lifetime == 0 {
		o.Lifetime = DefaultLifetime
	}
	return o
}
