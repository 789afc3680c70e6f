package hbksl_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/ioc"
)

func allowlist(t *testing.T, content string) *hbksl.Allowlist {
	t.Helper()
	var a hbksl.Allowlist
	if err := a.Add("list", strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
	return &a
}

// checkCover checks that a covers each value in covered, and none in free.
func checkCover(t *testing.T, a *hbksl.Allowlist, covered, free string) {
	t.Helper()
	for want, text := range map[bool]string{true: covered, false: free} {
		found := ioc.Scan(text)
		if len(found) != len(strings.Fields(text)) {
			t.Fatalf("%q holds %d values", text, len(found))
		}
		for _, c := range found {
			if _, got := a.Match(c.Type, c.Value); got != want {
				t.Errorf("%s is covered: %t", c.Value, got)
			}
		}
	}
}

func TestTextAllowlist(t *testing.T) {
	clean := "Our hosts\n\n# comment\nOurs[.]Example # the office\n*.cdn.example\nshop.pl\n198.51.100.0/24, 2001:db8::1\nhttps://site.example/ok/\n" + strings.ToUpper(md5A)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		checkCover(t, allowlist(t, content),
			"ours.example a.b.ours.example http://ours.example/x ann@ours.example x.cdn.example www.shop.pl 198.51.100.9 198.51.100.128/25 http://198.51.100.9/a 2001:db8::1 site.example/ok "+md5A,
			"yours.example ours.example.bad.example http://bad.example/ours.example 198.51.0.0/16 2001:db8::2 site.example https://site.example/bad "+md5B)
	}
}

func TestSpansOfAddresses(t *testing.T) {
	checkCover(t, allowlist(t, "192.0.2.1-192.0.2.20, 192.0.2[.]40 – 192.0.2[.]50; a-b.example\n198.51.100.7-9\n2001:db8::5 to 2001:db8::1:0"),
		"192.0.2.1 192.0.2.10 192.0.2.20 192.0.2.45 192.0.2.8/29 http://192.0.2.7/a 198.51.100.8 2001:db8::ff a-b.example",
		"192.0.2.0 192.0.2.21 192.0.2.16/28 192.0.2.0/29 198.51.100.10 2001:db8::4")
}

func TestMISPAllowlist(t *testing.T) {
	for _, c := range []struct{ list, covered, free string }{
		{`{"type":"string","list":["A.example"]}`, "a.example", "b.a.example"},
		{`{"type":"substring","list":["box."]}`, "sandbox.example", "boxer.example"},
		{`{"type":"hostname","list":[".a.example"],"matching_attributes":["hostname|port","url"]}`, "a.example b.a.example http://a.example/x", "ba.example ann@a.example"},
		{`{"type":"cidr","list":["192.0.2.0/25","2001:DB8::1"]}`, "192.0.2.1 2001:db8::1", "192.0.2.200"},
		{`{"type":"substring","list":["mail.example"],"matching_attributes":["email-src","domain|ip"]}`, "ann@mail.example", "webmail.example"},
		{`{"type":"string","list":["` + md5A + `","/tmp/a"],"matching_attributes":["filename|md5"]}`, md5A, "/tmp/a"},
		{`{"type":"cidr","list":["192.0.2.9-192.0.2.20"]}`, "192.0.2.15", "192.0.2.21"},
		{`{"type":"regex","list":["/(?=5)55/g"],"matching_attributes":["phone-number"]}`, "", "555.example"},
		{`{"type":"regex","list":["/^A\\./gi"]}`, "a.example", "ba.example"},
		{`{"type":"regex","list":["/^ABUSE\\@/i", "/^noc@/"]}`, "abuse@a.example noc@a.example", "no.abuse@a.example"},
	} {
		checkCover(t, allowlist(t, c.list), c.covered, c.free)
	}
}

func TestPublishedWarningLists(t *testing.T) {
	a, err := hbksl.ReadAllowlist(testenv.Data(t, "knowledge", "misp-warninglists"))
	if err != nil {
		t.Fatal(err)
	}
	checkCover(t, a, "www.wikipedia.org 10.1.2.3 abuse@qelvarn.com d41d8cd98f00b204e9800998ecf8427e", "qelvarn.com "+md5A)
}

func TestBadAllowlists(t *testing.T) {
	for content, want := range map[string]string{
		"a.example\nlocalhost":                "list: line 2",
		"192.0.2.9-192.0.2.1":                 "line 1: \"192.0.2.9-192.0.2.1\" is no range",
		"localhost":                           "list: line 1",
		`{"list":`:                            "not a MISP warning list",
		`{"name":"x"}`:                        `no "list"`,
		`{"type":"glob","list":["*"]}`:        "unknown type",
		`{"type":"cidr","list":["10.0/8"]}`:   "no address or range",
		`{"type":"regex","list":["/(?=a)/"]}`: "regexp",
		"\x1f\x8bxx":                          "list: ",
	} {
		if err := new(hbksl.Allowlist).Add("list", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestAllowlistSum(t *testing.T) {
	var none *hbksl.Allowlist
	a, same, other := allowlist(t, "a.example").Sum(), allowlist(t, "a.example").Sum(), allowlist(t, "b.example").Sum()
	if none.Sum() != "" || len(a) != 12 || a != same || a == other {
		t.Errorf("sums %q %q %q %q", none.Sum(), a, same, other)
	}
}
