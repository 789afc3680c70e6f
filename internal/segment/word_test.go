package segment

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "APT-28's e\u0301tude, v1.2": "APT|28|s|e\u0301tude|v1|2", "显示，APT28使用Mimikatz": "显示|APT28|使用|Mimikatz", "ローダーX\xff": "ローダー|X",
	} {
		var got []string
		for w := range Words(text) {
			got = append(got, text[w.Start:w.End])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestFoldIgnoresSpacingAndCase(t *testing.T) {
	if got := Fold("Café APT-28"); got != "cafeapt28" {
		t.Error(got)
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-zA-Zéü0-9 _.使-]*`).Draw(t, "name")
		var key []byte
		for w := range Words(name) {
			key = AppendFold(key, strings.ToUpper(name[w.Start:w.End]))
		}
		if string(key) != Fold(name) {
			t.Errorf("by words %q, whole %q", key, Fold(name))
		}
	})
}
