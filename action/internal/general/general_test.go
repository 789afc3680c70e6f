package general

import (
	"slices"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ sentence, want, word, original string }{
		{"It calls 203.0.113[.]7 hourly.", "It calls IP address hourly.", "address", "203.0.113[.]7"},
		{"It calls 203.0.113[.]7 hourly.", "It calls IP address hourly.", "hourly", "hourly"},
		{"Né à hxxp://bad[.]example/a, via CVE-2021-44228", "Né à URL, via CVE vulnerability", "URL, via", "hxxp://bad[.]example/a, via"},
		{`It drops C:\Users\Public\Startup\a.lnk there`, "It drops file path Startup a.lnk there", "file", `C:\Users\Public\Startup\a.lnk`},
		{"See [this](https://a.example/b) ------ T1105 now", "See [this] -  now", "now", "now"},
	} {
		text := Rewrite(c.sentence)
		if !slices.Equal(strings.Fields(text.String), strings.Fields(c.want)) {
			t.Errorf("%q became %q, want %q", c.sentence, text.String, c.want)
			continue
		}
		at := strings.Index(text.String, c.word)
		if start, end := text.Original(at, at+len(c.word)); c.sentence[start:end] != c.original {
			t.Errorf("%q stands for %q, want %q", c.word, c.sentence[start:end], c.original)
		}
	}
}

func TestTechniqueIDs(t *testing.T) {
	var got []string
	for _, id := range TechniqueIDs("ExecutionT1059.001PowerShell /T1053/005/ T1027T1140. 2020-01-02T1105 T11055 T9999 attack.t1003 at1004 t1005 t1006.001 T1007[.]002 T1021.001/.002, .004 T1059.001, 005 hosts") {
		got = append(got, id.Value)
	}
	if want := []string{"T1059.001", "T1053.005", "T1027", "T1140", "T1003", "T1006.001", "T1007.002", "T1021.001", "T1021.002", "T1021.004", "T1059.001"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add("a [b](http://c.example/d) ==== 10.0.0.1 T1059.001 C:\\a\\b.exe \xff")
	f.Fuzz(func(t *testing.T, sentence string) {
		text, last := Rewrite(sentence), 0
		for i := range len(text.String) {
			start, end := text.Original(i, i+1)
			if start < last || end <= start || end > len(sentence) {
				t.Fatalf("byte %d of %q maps to %d:%d", i, text.String, start, end)
			}
			if from, to := text.Rewritten(start, end); from > i || to <= i {
				t.Fatalf("byte %d of %q maps back to %d:%d", i, text.String, from, to)
			}
			last = start
		}
	})
}
