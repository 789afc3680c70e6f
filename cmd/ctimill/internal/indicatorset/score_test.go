package indicatorset

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLabelsAsUsersSaveThem(t *testing.T) {
	kept := map[string]bool{"a.example": true, "b.example": true, "c.example": true, "c.example/cut-short": false, "d.example": true, "stray.example": false}
	want := Score{Right: 2, Wrong: []string{"b.example", "stray.example"}, Missed: []string{"e.example"}, Safe: 1, WronglySafe: 1}
	for _, file := range []string{
		"domain\ta.example\ndomain\tb.example\tno\nurl\thttp://c.example/cut\ndomain\td.example\teither\ndomain\te.example\tyes\n",
		"\ufeffMarch;\r\n\r\nLabel;Value\r\nIoC;A[.]example\r\nnonIoC;b.example.\r\nTRUE;hxxps://c[.]example/cut\r\n;\r\nEither;d.example\r\nyes;e.example",
	} {
		labels, err := parse([]byte(file))
		if diff := cmp.Diff(want, compare(kept, labels, false)); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", file, err, diff)
		}
		if got := compare(kept, labels, true).Wrong; len(got) != 1 {
			t.Errorf("with partial labels, %q are wrong", got)
		}
	}
	for file, says := range map[string]string{"a.example": "want the columns", "domain,a.example,maybe": `line 1: the label "maybe"`, "a,b\nc,,no": "line 2: the value"} {
		if _, err := parse([]byte(file)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", file, err, says)
		}
	}
}
