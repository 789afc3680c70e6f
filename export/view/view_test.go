package view

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// However the findings overlap each other, the lines and the addresses, the
// page has all of the text, defanged, and nothing of it as markup.
func TestHighlightingKeepsTheText(t *testing.T) {
	pieces := []string{"word ", "<b>", "&amp; ", "\n", "\t", " https://evil.example/a ", " 192.0.2.1 "}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		span := func() document.Span {
			start := rapid.IntRange(0, len(text)).Draw(t, "start")
			return document.Span{Start: start, End: rapid.IntRange(start, len(text)).Draw(t, "end")}
		}
		r := &Report{Report: &ctimill.Report{
			Text:       text,
			Techniques: []ctimill.Technique{{Evidence: []document.Passage{{Span: span()}, {Span: span()}}}},
			Actions:    []ctimill.Action{{Verb: document.Passage{Span: span()}}},
			Indicators: []hbksl.Indicator{{Places: []document.Span{span(), span()}}},
		}}
		root, err := html.Parse(strings.NewReader(string(r.Highlighted())))
		if err != nil {
			t.Fatal(err)
		}
		shown := ""
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				shown += n.Data
			}
		}
		bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if want := ioc.Defang(text); bare(shown) != bare(want) {
			t.Fatalf("shows %q, not %q", shown, want)
		}
	})
}

func TestHighlightedMarkup(t *testing.T) {
	at := func(start, end int) document.Passage {
		return document.Passage{Span: document.Span{Start: start, End: end}}
	}
	r := &Report{Report: &ctimill.Report{
		Text:       "Title\nIt runs x.\na\tb\n",
		Headings:   []document.Span{{End: 5}},
		Pages:      []document.Span{{End: 17}, {Start: 17, End: 21}},
		Techniques: []ctimill.Technique{{ID: "T1", Name: "N", Evidence: []document.Passage{at(6, 16)}}},
		Actions:    []ctimill.Action{{Verb: at(9, 13)}},
	}}
	want := `<p class="page">Page 1</p><h3>Title</h3><p><span class="at" id="at6"></span><mark class="m-technique">It </mark>` +
		`<mark class="m-technique m-verb">runs</mark><mark class="m-technique"> x.</mark> <a class="label" href="#T1" title="N">T1</a></p>` +
		`<p class="page">Page 2</p><div class="scroll"><table><tr><td>a</td><td>b</td></tr></table></div>`
	if got := strings.ReplaceAll(string(r.Highlighted()), "\n", ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSource(t *testing.T) {
	for source, want := range map[string]string{
		"https://blog.example/a": "hxxps://blog[.]example/a",
		"reports/apt.zip":        "reports/apt.zip",
	} {
		if got := Source(source); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func TestOwnLine(t *testing.T) {
	for _, c := range []struct {
		typ               ioc.Type
		line, place, want string
	}{
		{ioc.Domain, "- evil[.]example", "evil[.]example", ""},
		{ioc.Domain, "C2: evil[.]example", "evil[.]example", "C2: evil[.]example"},
		{ioc.URL, "hxxp://evil[.]example/a", "hxxp://evil[.]example/a", ""},
		{ioc.Domain, "hxxp://evil[.]example/a", "hxxp://evil[.]example/a", "hxxp://evil[.]example/a"},
	} {
		r := &ctimill.Report{Text: "Indicators\n" + c.line}
		start := strings.Index(r.Text, c.place)
		if got := ownLine(r, hbksl.Indicator{Type: c.typ, Places: []document.Span{{Start: start, End: start + len(c.place)}}}); got != c.want {
			t.Errorf("the %s in %q has the line %q", c.typ, c.line, got)
		}
	}
}
