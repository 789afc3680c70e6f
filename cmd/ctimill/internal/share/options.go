package share

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/ioc"
)

// AddOptions declares the options of an export, as flags of a command or as
// parameters of a request.
func AddOptions(flags *pflag.FlagSet, opts *export.Options) {
	flags.BoolVar(&opts.All, "all", false, "text: shorten no list, and show all evidence and the rejected values; stix: every defence, not only the advised")
	flags.BoolVar(&opts.IncludeExpired, "include-expired", false, "blocklist, misp: treat expired addresses as current")
	flags.BoolVar(&opts.IncludeHeld, "include-held", false, "blocklist, misp: also block the values that are held back for review")
	flags.Func("min-score", "leave out the techniques that score less than this `probability`, unless the author states them", func(s string) (err error) {
		if opts.MinScore, err = strconv.ParseFloat(s, 64); err != nil || !(0 <= opts.MinScore && opts.MinScore <= 1) {
			return errors.New("give a number from 0 to 1")
		}
		return nil
	})
	AddLifetime(flags, &opts.Lifetime)
	AddMaxTLP(flags, &opts.MaxTLP)
	flags.Func("type", "write only indicators of these `types`, such as domain,ipv4", func(s string) error {
		names := strings.Fields(strings.ReplaceAll(s, ",", " "))
		if len(names) == 0 {
			return errEmpty
		}
		for _, name := range names {
			t, err := ioc.ParseType(name)
			if err != nil {
				return err
			}
			opts.Types = append(opts.Types, t)
		}
		return nil
	})
	flags.Func("layer-domain", "navigator: the layer's `domain`: enterprise, mobile or ics", func(s string) error {
		name := strings.TrimSuffix(strings.ToLower(s), "-attack")
		if !slices.Contains([]string{"enterprise", "mobile", "ics"}, name) {
			return fmt.Errorf("unknown domain %q: use enterprise, mobile or ics", s)
		}
		opts.LayerDomain = name + "-attack"
		return nil
	})
}

// errEmpty refuses a limit without a value, as a script with an unset variable gives.
var errEmpty = errors.New("it is empty")

// AddMaxTLP declares max-tlp. What limit holds now is its default.
func AddMaxTLP(flags *pflag.FlagSet, limit *document.TLP) {
	flags.Var(&tlpValue{limit: limit}, "max-tlp", "leave out reports marked stricter than this `level`: clear, green, amber, amber+strict, red")
}

type tlpValue struct {
	limit *document.TLP
	given bool
}

func (v *tlpValue) String() string { return strings.ToLower(string(*v.limit)) }
func (v *tlpValue) Type() string   { return "string" }

func (v *tlpValue) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return errEmpty
	}
	// In a URL the plus of amber+strict has become a space.
	limit, err := document.ParseTLP(strings.Replace(strings.ToLower(s), "amber strict", "amber+strict", 1))
	if err != nil {
		return err
	}
	if v.given && limit != *v.limit {
		return errors.New("it is given twice")
	}
	*v.limit, v.given = limit, true
	return nil
}

// AddLifetime declares lifetime.
func AddLifetime(flags *pflag.FlagSet, days *int) {
	*days = export.DefaultLifetime
	flags.Var((*lifetimeValue)(days), "lifetime", "`days` after its report's date at which an address expires")
}

type lifetimeValue int

func (v *lifetimeValue) String() string { return strconv.Itoa(int(*v)) }
func (v *lifetimeValue) Type() string   { return "int" }

func (v *lifetimeValue) Set(s string) error {
	const longest = 36500
	days, err := strconv.Atoi(s)
	if err != nil || days < 1 || days > longest {
		return fmt.Errorf("give from 1 to %d days", longest)
	}
	*v = lifetimeValue(days)
	return nil
}
