package document

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

const hostTable = `<table><tr><td>Host</td><td>Role</td></tr><tr><td title="Host">a[.]example</td><td title="Role">C2</td></tr>
<tr><td title="Host">b[.]example</td><td title="Role">lure</td></tr></table>`

func TestFormatComesFromContent(t *testing.T) {
	for _, c := range []struct {
		format Format
		data   string
	}{
		{HTML, "<table><tr><th>Host<th>Role<tr><td>a[.]example<td>C2<tr><td>b[.]example<td>lure</table>"},
		{Markdown, "| Host | Role |\n|---|---|\n| a[.]example | C2 |\n| b[.]example | lure |\n"},
		{CSV, "Host,Role\na[.]example,C2\nb[.]example,lure\n"},
		{CSV, "\ufeff\"Host\";\"Role\"\r\n;\r\n\"a[.]example\";C2\r\n\r\nb[.]example;lure"},
		{CSV, "sep=;\nHost;Role\ra[.]example;C2\rb[.]example;lure\r"},
		{CSV, "Host,Role\n\x1b[31ma[.]example\x1b[0m,C2\x00\nb[.]example,lure\u00a0\n"},
		{CSV, "Host\tRole\na[.]example\tC2\nb[.]example\tlure\n"},
		{DOCX, string(zipOf(t, "word/document.xml", wordBody("<w:tbl>"+wordRow("Host", "Role")+wordRow("a[.]example", "C2")+wordRow("b[.]example", "lure")+"</w:tbl>")))},
	} {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(c.data)) // to memory
		_ = w.Close()
		for _, data := range []string{c.data, zipped.String()} {
			d := read(t, "download.bin", data)
			if wantTree(t, d, hostTable); d.Format != c.format {
				t.Errorf("%s read as %s", c.format, d.Format)
			}
		}
	}
	for _, text := range []string{"# C2 servers\n192.0.2.1\n# Files\nC:\\a\\_b_\\*.exe\n", "<unknown> sent it, twice\nand then, again\nand then, no more\n", "The group went after these people: pilots\tthree\nclerks\tfour\ncooks\ttwo\n", "It is \x01\x02\x03 copied.\n", "# Hosts\n*** a.example ***\n", "It starts with %PDF-1.4 and is none.\n"} {
		if d := read(t, "", text); d.Format != Text {
			t.Errorf("%q read as %s", text, d.Format)
		}
	}
}

func TestCSVWithTitle(t *testing.T) {
	wantTree(t, read(t, "list.csv", "Hosts of March,\n,\nHost, Role\na[.]example, C2\nb[.]example, lure\n"), "<p>Hosts of March</p>"+hostTable)
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct {
		encoding   encoding.Encoding
		head, text string
	}{
		{charmap.Windows1251, `<meta charset="windows-1251">`, "Угроза"},
		{charmap.KOI8R, "<!--" + strings.Repeat(" ", 2000) + `--><meta charset="koi8-r">`, "Угроза"},
		{japanese.ShiftJIS, `<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">`, "脅威"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "", "Угроза"},
		{charmap.Windows1252, "", "“café”"},
		{unicode.UTF8, `<meta charset="iso-8859-1">`, "café"},
	} {
		page, err := c.encoding.NewEncoder().String("<html>" + c.head + "<p>" + c.text)
		if err != nil {
			t.Fatal(err)
		}
		wantTree(t, read(t, "", page), "<p>"+c.text+"</p>")
	}
}

func TestMainContent(t *testing.T) {
	const prose = "The loader reads its settings from the registry and waits for orders."
	d := read(t, "", `<html><head><title>A Quiet Loader | Example Labs</title><link rel=canonical href="https://labs.example/loader">
		<meta property="article:published_time" content="2024-03-03T10:00:00+01:00"></head><body class="has-sidebar">
		<header><ul><li><a href="/">Home</a><li><a href="/about">About</a></ul></header>
		<div class="cookie-notice">We use cookies to make this site better for all of you.</div>
		<h1>A Quiet Loader</h1>
		<article><p>`+prose+`<p>`+prose+`<p>See <a href="/old">our post</a>.<div class="share-buttons">Share it</div>
		<table><tr><td class="gutter"><pre>1</pre><td><pre><span class="comment">// run</span></pre></table></article>
		<section><h2>Appendix</h2><ul><li><a href="https://scan.example/1">`+md5A+`</a></ul></section>
		<aside><a href="/other">All about other[.]example and its friends</a></aside>
		<div id="comments"><p>I saw spam[.]example too, and I have a great deal more to say about that.</div>
		<footer>© 2024 Example Labs</footer>`)
	if want := "A Quiet Loader\n" + prose + "\n" + prose + "\nSee our post.\n// run\nAppendix\n" + md5A + "\n"; d.Text != want {
		t.Errorf("got %q, want %q", d.Text, want)
	}
	if got := strings.Join([]string{d.Title, d.Publisher, d.URL, d.Date.Format("2006-01-02 15"), d.Links[0].Target}, "|"); got != "A Quiet Loader|Example Labs|https://labs.example/loader|2024-03-03 09|https://labs.example/old" {
		t.Error(got)
	}
}

func TestSpannedCellsKeepTheirHeaders(t *testing.T) {
	d := read(t, "", `<table><tr><th>Stage<th>Host<tr><td rowspan=2>one<td>a.example<tr><td>b.example</table>`)
	if cell := d.Root.Children[0].Children[2].Children[1]; cell.Header != "Host" || d.Text[cell.Start:cell.End] != "b.example" {
		t.Error(d.HTML())
	}
}

func TestSpannedCellSpeaksForEachRow(t *testing.T) {
	const want = "Role\tHost\tNote\nharmless\ta.example\told\nharmless\tb.example\told\n"
	page := `<table><tr><th>Role<th>Host<th>Note<tr><td rowspan=2>harmless<td>a.example<td rowspan=2>old<tr><td>b.example</table>`
	merged := strings.Replace(wordRow("", "b.example", "old"), "<w:tc>", "<w:tc><w:tcPr><w:vMerge/></w:tcPr>", 1)
	word := zipOf(t, "word/document.xml", wordBody("<w:tbl>"+wordRow("Role", "Host", "Note")+wordRow("harmless", "a.example", "old")+merged+"</w:tbl>"))
	for _, data := range []string{page, string(word)} {
		if d := read(t, "", data); d.Text != want {
			t.Errorf("%s: %q", d.Format, d.Text)
		}
	}
}

func TestPageIsReadAsShown(t *testing.T) {
	for page, want := range map[string]string{
		`<a data-cfemail="0160416f2f6479">[email&#160;protected]</a>`:                     "a@n.ex",
		`<a href="/cdn-cgi/l/email-protection#0160416f2f6479">[email&#160;protected]</a>`: "a@n.ex",
		`a.example/b<span hidden>new tab</span>`:                                          "a.example/b",
		`a.example/b<span style="position:absolute; clip: rect(0 0 0 0)">new tab</span>`:  "a.example/b",
		`a.example/b<span style="left:-9999px">new tab</span>`:                            "a.example/b",
		`a.example/b<span style="font-size:0">new tab</span>`:                             "a.example/b",
		`<span style="font-size:0.9em">small</span>`:                                      "small",
		`<span style="font-size:0"><span style="font-size:9pt">shown</span></span>`:       "shown",
	} {
		if d := read(t, "a.html", "<p>"+page); d.Text != want+"\n" {
			t.Errorf("%s: %q", page, d.Text)
		}
	}
}

func TestSigmaRuleKeepsItsLayout(t *testing.T) {
	const rule = "title: A loader\nlogsource:\n  product: windows\n\ndetection:\n  selection:\n    Image:\n      - a.exe\n  condition: selection\n"
	if d := read(t, "", "Use this rule.\n"+rule+"\nIt is noisy."); d.Text != "Use this rule.\n"+rule+"It is noisy.\n" {
		t.Errorf("%q", d.Text)
	}
}

func TestMarkdown(t *testing.T) {
	d := read(t, "post.md", "---\ntitle: \"A Quiet Loader\"\ndate: 2024-03-03\ntlp: green\n---\n## Hosts\n\nIt writes a <script> tag to <user>'s page and\nthen **waits**.\n\na.example\nb.example\n\n- one\n\n```\nx  = 1\n```\n")
	wantTree(t, d, "<h2>Hosts</h2><p>It writes a &lt;script&gt; tag to &lt;user&gt;&#39;s page and then waits.</p><p>a.example<br>b.example</p><ul><li>one</li></ul><pre>x  = 1</pre>")
	if d.Title != "A Quiet Loader" || d.Date.Day() != 3 || d.TLP != TLPGreen {
		t.Error(d.Title, d.Date, d.TLP)
	}
}

func wordRun(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func wordRow(cells ...string) string {
	row := "<w:tr>"
	for _, cell := range cells {
		row += "<w:tc><w:p>" + wordRun(cell) + "</w:p></w:tc>"
	}
	return row + "</w:tr>"
}

var wordSample = wordBody(`<w:p><w:pPr><w:pStyle w:val="berschrift1"/><w:numPr><w:numId w:val="2"/></w:numPr></w:pPr>` + wordRun("A Quiet Loader") + `</w:p>
	<w:p>` + wordRun("It calls a[.]exa") + `<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>` + wordRun("mple") + `</w:ins>
	<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r><w:r><w:instrText>PAGE</w:instrText><w:br/></w:r><w:hyperlink id="r3">` + wordRun("source") + `</w:hyperlink></w:p>
	<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>` + wordRun("one") + `</w:p><w:p><w:pPr><w:pStyle w:val="ListBullet"/></w:pPr>` + wordRun("two") + `</w:p>
	<w:p><w:r><AlternateContent><Choice><w:p>` + wordRun("box") + `</w:p></Choice><Fallback><w:p>` + wordRun("box") + `</w:p></Fallback></AlternateContent></w:r></w:p>`)

func TestDOCX(t *testing.T) {
	d := read(t, "", zipOf(t, "word/document.xml", wordSample,
		"_rels/.rels", `<Relationships><Relationship Type="x/core-properties" Target="docProps/core.xml"/></Relationships>`,
		"docProps/core.xml", `<coreProperties><title>Template</title><created>2024-03-03T09:00:00Z</created></coreProperties>`,
		"word/_rels/document.xml.rels", `<Relationships><Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/header" Target="/word/header1.xml"/>
			<Relationship Id="r3" Type="x/hyperlink" Target="https://site.example/"/><Relationship Type="x/footnotes" Target="footnotes.xml"/></Relationships>`,
		"word/styles.xml", `<styles><style styleId="berschrift1"><name val="heading 1"/></style></styles>`,
		"word/header1.xml", wordBody("<w:p>"+wordRun("TLP:RED")+"</w:p>"),
		"word/footnotes.xml", wordBody("<w:p>"+wordRun("A note.")+"</w:p>")))
	wantTree(t, d, "<h1>A Quiet Loader</h1><p>It calls a[.]example<br>source</p><ul><li>one</li><li>two</li></ul><p>box</p><p>A note.</p><aside>TLP:RED</aside>")
	if d.Title != "A Quiet Loader" || d.TLP != TLPRed || d.Date.Day() != 3 || d.Links[0].Target != "https://site.example/" {
		t.Error(d.Title, d.TLP, d.Date, d.Links)
	}
}

func TestHardWrappedText(t *testing.T) {
	wantTree(t, read(t, "", `Findings
========
The loader reads its settings from the registry and then it
waits for a long while before it begins to copy any docu-
ments to hxxps://files.example/a/rather/long/path/that/goes/
on/upload.php with the name that its operator gave it on
Monday. Its hash is `+sha256A[:38]+`
`+sha256A[38:]+` and it is not signed.
Indicators of compromise
a.example
b.example

- the first item of the list, which is long enough to be
  wrapped
- the second
`), `<h1>Findings</h1><p>The loader reads its settings from the registry and then it waits for a long while before it begins to copy any documents to `+
		`hxxps://files.example/a/rather/long/path/that/goes/on/upload.php with the name that its operator gave it on Monday. Its hash is `+sha256A+
		` and it is not signed.<br>Indicators of compromise<br>a.example<br>b.example</p>
<ul><li>the first item of the list, which is long enough to be wrapped</li><li>the second</li></ul>`)
}
