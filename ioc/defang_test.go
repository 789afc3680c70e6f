package ioc_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/ioc"
)

func TestDefang(t *testing.T) {
	for text, want := range map[string]string{
		"update.zip":                         "update[.]zip",
		"update.zip/a.php":                   "update[.]zip/a.php",
		"2001:db8::1":                        "2001[:]db8::1",
		"198.51.100.0/24":                    "198[.]51[.]100[.]0/24",
		"tcp://192.0.2.1:81":                 "tcp[://]192[.]0[.]2[.]1:81",
		"http://a.example/?u=https://b.test": "hxxp://a[.]example/?u=hxxps://b[.]test",
		"half.done[.]example, and a.exe":     "half[.]done[.]example, and a.exe",
		"Nothing here. Really.":              "Nothing here. Really.",
	} {
		if got := ioc.Defang(text); got != want {
			t.Errorf("Defang(%q) = %q, want %q", text, got, want)
		}
	}
}

// address draws a network value in its canonical form.
func address(t *rapid.T) string {
	host := rapid.StringMatching(`([a-z][a-z0-9]{1,8}(-[a-z0-9]{1,4})?\.){1,3}example`).Draw(t, "host")
	ip := fmt.Sprintf("203.0.%d.%d", rapid.Byte().Draw(t, "third"), rapid.Byte().Draw(t, "fourth"))
	path := rapid.StringMatching(`(/[A-Z][a-z0-9]{0,6}){1,3}(\.php\?id=[0-9]{1,3})?`).Draw(t, "path")
	return rapid.SampledFrom([]string{host, ip, "ann@" + host, "https://" + host + path, "http://" + ip + ":8080" + path}).Draw(t, "value")
}

func TestDefangedValuesAreFoundAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := address(t)
		dot := rapid.SampledFrom([]string{"[.]", "(.)", "{.}", "[dot]", "(DOT)", " [.] ", "[.]\u200b"}).Draw(t, "dot")
		frame := rapid.SampledFrom([]string{"%s", "See (%s).", "“%s”, then", "é\t%s\n", "<%s>"}).Draw(t, "frame")
		safe := ioc.Defang(value)
		if ioc.Defang(safe) != safe || ioc.Refang(safe) != value {
			t.Fatalf("%q is defanged to %q, again to %q, and refanged to %q", value, safe, ioc.Defang(safe), ioc.Refang(safe))
		}
		written := strings.ReplaceAll(safe, "[.]", dot)
		text := fmt.Sprintf(frame, written)
		found := ioc.Scan(text)
		if len(found) != 1 || found[0].Value != value || !found[0].Defanged || text[found[0].Start:found[0].End] != written {
			t.Fatalf("Scan(%q) = %+v, want %q", text, found, value)
		}
	})
}
