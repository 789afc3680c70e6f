package articleset

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTableAsUsersSaveIt(t *testing.T) {
	clean := "address\tlabel\tsite\nhttps://a.example/x/\tthreat\tA\nnotes/b.txt\tother\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, wide, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r"),
		"Our labels;;\r\n\r\nSite;Label; URL\r\nA;TRUE;http://www.a.example/x\r\n;;\r\n;0;notes\\b.txt",
		"file,note,label,site\nhttps://a.example/x,\"caf\xe9, yes\",Yes,A\nb.txt,,no,",
	} {
		table, err := parseTable([]byte(text))
		a, foundA := table.find("saved.html", "https://a.example/x/")
		b, foundB := table.find("notes/b.txt", "")
		_, foundC := table.find("c.txt", "")
		if err != nil || !foundA || !foundB || foundC || a != (label{true, "A"}) || b.threat {
			t.Errorf("%q: %v, %v", text, table, err)
		}
	}
	for text, want := range map[string]string{"a\tthreat": "no header", "url,label\na,maybe": `line 2: the label "maybe"`, "url,label\na,1\na,0": "line 3: an earlier"} {
		if _, err := parseTable([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestShippedLabels(t *testing.T) {
	if table, err := ReadTable("../../article/labels.tsv"); err != nil || len(table.labels) != 1017 {
		t.Errorf("%d labels, %v", len(table.labels), err)
	}
}
