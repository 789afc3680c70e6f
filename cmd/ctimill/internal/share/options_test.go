package share

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
)

func TestOptions(t *testing.T) {
	parse := func(args ...string) (opts export.Options, err error) {
		var flags pflag.FlagSet
		AddOptions(&flags, &opts)
		err = flags.Parse(args)
		return opts, err
	}
	opts, err := parse("--max-tlp=TLP: White", "--type=Domain, IPv4", "--layer-domain=ICS", "--lifetime=30")
	if err != nil || opts.MaxTLP != document.TLPClear || len(opts.Types) != 2 || opts.LayerDomain != "ics-attack" || opts.Lifetime != 30 {
		t.Errorf("got %+v, %v", opts, err)
	}
	for _, args := range [][]string{
		{"--max-tlp=blue"}, {"--max-tlp="}, {"--max-tlp= "}, {"--max-tlp=green", "--max-tlp=red"},
		{"--type=phone"}, {"--type=,"}, {"--layer-domain=cloud"}, {"--lifetime=-3"}, {"--lifetime="}, {"--all=maybe"},
	} {
		if _, err := parse(args...); err == nil {
			t.Errorf("%q passed", args)
		}
	}
}
