package sites

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
)

var lists = flag.String("lists", "", "make the embedded files anew from this `folder` of MISP warning lists")

func TestGenerate(t *testing.T) {
	if *lists == "" {
		return
	}
	read := func(name string) []string {
		var list struct{ List []string }
		data, err := os.ReadFile(filepath.Join(*lists, name, "list.json"))
		if err != nil || json.Unmarshal(data, &list) != nil || len(list.List) == 0 {
			t.Fatalf("%s is no list: %v", name, err)
		}
		return list.List
	}
	filter := func(name string, size int) []byte {
		data := make([]byte, size)
		for _, site := range read(name) {
			for bit := range bits(site, size) {
				data[bit/8] |= 1 << (bit % 8)
			}
		}
		return data
	}
	var ranges []netip.Prefix
	for _, name := range []string{"akamai", "amazon-aws", "cloudflare", "fastly", "github", "google-gcp", "microsoft-azure", "microsoft-office365-ip", "stackpath"} {
		for _, entry := range read(name) {
			if r, err := netip.ParsePrefix(entry); err == nil {
				ranges = append(ranges, r.Masked())
			}
		}
	}
	var text []byte
	for _, r := range outermost(ranges) {
		text = fmt.Appendln(text, r)
	}
	for name, data := range map[string][]byte{"ranges.txt": text, "top-million.bloom": filter("tranco", 1_500_000), "top-10k.bloom": filter("tranco10k", 60_000)} {
		if err := os.WriteFile(name, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOf(t *testing.T) {
	for name, want := range map[string]Host{
		"a.b.qelvarn.co.uk":        {Site: "qelvarn.co.uk"},
		"blog.eset.com":            {Standing: Reference, Site: "eset.com"},
		"www.dropbox.com":          {Standing: Service, Site: "dropbox.com"},
		"duckdns.org":              {Standing: Shared, Site: "duckdns.org"},
		"s3.amazonaws.com":         {Standing: Shared, Site: "s3.amazonaws.com"},
		"a.qelvarn.duckdns.org":    {Site: "qelvarn.duckdns.org", Tenant: true},
		"qelvarn.s3.amazonaws.com": {Site: "qelvarn.s3.amazonaws.com", Tenant: true},
		"qelvarn.gl.at.ply.gg":     {Site: "qelvarn.gl.at.ply.gg", Tenant: true},
		"qelvarn.at.ply.gg":        {Site: "qelvarn.at.ply.gg", Tenant: true},
	} {
		if got := Of(name); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestRanks(t *testing.T) {
	if !Popular("wikipedia.org") || !Ranked("wikipedia.org") || Popular("openwall.com") || !Ranked("openwall.com") {
		t.Error("a site has the wrong rank")
	}
	ranked := 0
	for i := range 30_000 {
		name := fmt.Sprintf("q%dvarn.example", i)
		if Popular(name) {
			t.Errorf("%s is popular", name)
		}
		if Ranked(name) {
			ranked++
		}
	}
	if ranked > 130 {
		t.Errorf("%d of 30,000 invented names are ranked", ranked)
	}
}

func TestInSharedRange(t *testing.T) {
	for addresses, want := range map[string]bool{
		"104.21.5.9/32": true, "151.101.1.1/32": true, "142.250.4.1/32": true, "2606:4700::1/128": true, "104.0.0.0/8": true,
		"198.51.100.7/32": false, "0.0.0.1/32": false, "ffff::1/128": false,
	} {
		if InSharedRange(netip.MustParsePrefix(addresses)) != want {
			t.Errorf("%s: want %t", addresses, want)
		}
	}
}
