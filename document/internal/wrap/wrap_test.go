package wrap

import (
	"strings"
	"testing"
)

func TestJoin(t *testing.T) {
	const a, b = "0f3a9c1de5b7482690acfe13579bd246", "7be41d08c2a9f6355e0d1c4b8a7f9e32"
	// In a case, "|" stands between two full lines that join, "~" between two
	// that join with a space, "¶" between two that stay apart, and "=" for a
	// hyphen that goes.
	for _, c := range []struct{ label, text string }{
		{"", "it copies all the docu=|ments that it finds"},
		{"", "it uses a well-|known trick"},
		{"", "both the first-~and second-stage files"},
		{"", "it was last seen in~March of that year"},
		{"", "木马会|连接"},

		{"", a + "¶" + b},
		{"", a + "¶" + b + "¶" + a + "¶" + b},
		{"MD5", a + "¶" + b},
		{"SHA-256", a + "|" + b + "¶" + b + "|" + a},
		{"", "SHA256: " + a + "|" + b},
		{"MD5 or SHA256", a + "¶" + b},
		{"", a + b[:8] + "|" + b[8:]},
		{"", a[:22] + "|" + a[22:] + b[:12] + "|" + b[12:]},
		{"", a[:20] + "|" + a[20:] + "¶" + b[:20] + "|" + b[20:]},
		{"", "its hash is " + a[:9] + "=|" + a[9:] + ", we think"},
		{"", a + "¶20240303"},
		{"", a + "¶deadbeef"},
		{"", "20240303¶" + a},

		{"", "it comes from hxxp://files.example/a/|b/c.php today"},
		{"", "it comes from hxxp://files.example/a/~and then it runs"},
		{"", "it comes from hxxp://files.example/a.php.~Then it runs"},
		{"", "http://files.example/aaaaaaaaaaaaaaaa|bbbbbbb/bbbbbbbbbbbbbbbbbbbbbbbbb|cc.html"},
		{"", "it comes from https://|files.example today"},
		{"", "it then calls the host mail-|update.com today"},
		{"", "it then calls the host update[.]|com today"},
		{"", "it then calls 192.0.2.|10 today"},
		{"", "it then uses CVE-2024-|12345 to get in"},
		{"", `it is in C:\Users\Public\|run.exe today`},
		{"", "http://one.example/a/¶http://two.example/b/"},
		{"", "one.example.com/a/¶two.example.com/b.php"},
		{"", "http://one.example/a.php¶loader_x86.exe"},
		{"", "one.example.com¶two.example.com¶192.0.2.1¶192.0.2.2"},
		{"", `C:\Temp\one.exe¶two.exe`},
	} {
		var lines []Line
		for text := range strings.FieldsFuncSeq(strings.ReplaceAll(c.text, "=", "-"), func(r rune) bool { return strings.ContainsRune("|~¶", r) }) {
			lines = append(lines, Line{Text: text, Full: true, Brim: true})
		}
		want := strings.NewReplacer("|", "", "=", "", "~", " ", "¶", "\n").Replace(c.text)
		if got := strings.Join(Join(lines, c.label, false), ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
