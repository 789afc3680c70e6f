package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

const maxLifetime = 36500

// ParseOptions reads the options under the names that the command's flags and
// the workbench's parameters share. An empty setting gives the default.
func ParseOptions(setting func(name string) string) (opts Options, err error) {
	if opts.MaxTLP, err = document.ParseTLP(setting("max-tlp")); err != nil {
		return opts, err
	}
	for name, option := range map[string]*bool{"all": &opts.All, "include-expired": &opts.IncludeExpired} {
		if s := setting(name); s != "" {
			if *option, err = strconv.ParseBool(s); err != nil {
				return opts, fmt.Errorf("%s is %q: use true or false", name, s)
			}
		}
	}
	if s := setting("lifetime"); s != "" {
		if opts.Lifetime, err = strconv.Atoi(s); err != nil || opts.Lifetime < 1 || opts.Lifetime > maxLifetime {
			return opts, fmt.Errorf("lifetime is %s: give from 1 to %d days", s, maxLifetime)
		}
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(setting("type"), ",", " ")) {
		t, err := ioc.ParseType(name)
		if err != nil {
			return opts, err
		}
		opts.Types = append(opts.Types, t)
	}
	if s := strings.TrimSuffix(strings.ToLower(setting("layer-domain")), "-attack"); s != "" {
		if !slices.Contains([]string{"enterprise", "mobile", "ics"}, s) {
			return opts, fmt.Errorf("unknown domain %q: use enterprise, mobile or ics", s)
		}
		opts.LayerDomain = s + "-attack"
	}
	return opts, nil
}
