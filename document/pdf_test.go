package document

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func deflated(data string) string {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write([]byte(data)) // to memory
	_ = w.Close()
	return out.String()
}

func TestPDFFonts(t *testing.T) {
	const toUnicode = `1 begincodespacerange <0000> <FFFF> endcodespacerange
		2 beginbfchar <0001> <00660069> <0002> <D83DDE00> endbfchar
		2 beginbfrange <0010> <0029> <0061> <0030> <0031> [<0416> <0020>] endbfrange`
	composite := func(rest string) string {
		return "<</Subtype/Type0/BaseFont/F/DescendantFonts[<</Subtype/CIDFontType2/DW 500/W[16[500 500] 18 40 500]/FontDescriptor<</FontFile2 4 0 R>>>>]" + rest + ">>"
	}
	// A font program whose cmap table maps a to z to the glyphs from 1 on.
	trueType := "\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00cmap\x00\x00\x00\x00\x00\x00\x00\x1c\x00\x00\x00\x00" +
		"\x00\x00\x00\x01\x00\x03\x00\x01\x00\x00\x00\x0c" + "\x00\x04\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00z\x00\x00\x00a\xff\xa0\x00\x00"
	// A compact font whose codes 1 and 2 are the glyphs named by the standard strings 73 and 74.
	compact := "\x01\x00\x04\x01" + "\x00\x01\x01\x01\x02F" + "\x00\x01\x01\x01\x05\xa2\x0f\xa7\x10" + "\x00\x00\x00\x00" + "\x00\x00\x49\x00\x4a" + "\x00\x02\x01\x02"
	for _, c := range []struct{ name, font, other, show, want string }{
		{"WinAnsi", "<</BaseFont/Arial/Encoding/WinAnsiEncoding>>", "", `(caf\351 \223a\224)Tj`, "café “a”"},
		{"MacRoman", "<</BaseFont/Arial/Encoding/MacRomanEncoding>>", "", `(caf\216 \336le)Tj`, "café file"},
		{"standard", "<</BaseFont/Times-Roman>>", "", `(it's \256ne)Tj`, "it’s fine"},
		{"symbol", "<</BaseFont/Symbol>>", "", `(abg)Tj`, "αβγ"},
		{"differences", "<</BaseFont/F/Encoding<</Differences[1/f_f_i/uni0416/x.sc 65/a65]>>>>", "", `(o\1ce \2\3A)Tj`, "office ЖxA"},
		{"Type 1 program", "<</BaseFont/F/FontDescriptor<</FontFile 4 0 R>>>>", "/Encoding 256 array dup 12 /fi put readonly def", `(\14le)Tj`, "file"},
		{"compact program", "<</BaseFont/F/FontDescriptor<</FontFile3 4 0 R>>>>", compact, `(\1\2)Tj`, "hi"},
		{"Type 3", "<</Subtype/Type3/FontMatrix[1 0 0 1 0 0]/FirstChar 97/Widths[.5 .5]>>", "", `[(ab)-400(ba)]TJ`, "ab ba"},
		{"ToUnicode", composite("/Encoding/Identity-H/ToUnicode 4 0 R"), toUnicode, "<0001001b0014003100300002>Tj", "file Ж😀"},
		{"TrueType program", composite("/Encoding/Identity-H"), trueType, "<000300010014>Tj", "cat"},
		{"UCS-2", composite("/Encoding/UniGB-UCS2-H"), "", "<67289a6c>Tj", "木马"},
		{"GBK", composite("/Encoding/GBK-EUC-H"), "", "<41c4bec2ed>Tj", "A木马"},
		{"kerning", "<</BaseFont/Helvetica>>", "", `[(W)80(or)-20(d)-280(two)]TJ`, "Word two"},
		{"spaced letters", "<</BaseFont/Helvetica>>", "", `2 Tc (THREAT REPORT)Tj`, "THREAT REPORT"},
		{"drawn twice", "<</BaseFont/Helvetica>>", "", `(bold)Tj .3 0 Td (bold)Tj`, "bold"},
		{"accent", "<</BaseFont/Helvetica>>", "", `[(caf\302)450(e)]TJ`, "café"},
		{"actual text", "<</BaseFont/Helvetica>>", "", `/Span<</ActualText(fl)>>BDC(?)Tj EMC(ow)Tj`, "flow"},
		{"footnote mark", "<</BaseFont/Helvetica>>", "", `(192.0.2.1)Tj /X 6 Tf 4 Ts(7)Tj`, "192.0.2.1 7"},
		{"inline image", "<</BaseFont/Helvetica>>", "", "ET BI /W 1 ID \x01(no)Tj EI\x80 EI BT 50 700 Td(yes)Tj", "yes"},
		{"off the page", "<</BaseFont/Helvetica>>", "", `(seen)Tj 0 900 Td(unseen)Tj`, "seen"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := read(t, "", pagesOf([]string{c.font, stream("", c.other)}, "BT /X 10 Tf 50 700 Td "+c.show+" ET"))
			if d.Text != c.want+"\n" || d.Notes != nil {
				t.Errorf("got %q with notes %q, want %q", d.Text, d.Notes, c.want)
			}
		})
	}
}

func TestPDFLayout(t *testing.T) {
	left := []string{"The loader starts when the user opens", "the attachment and then it copies", "itself to a folder where it waits for", "orders that come from the"}
	right := []string{"server of the group, which answers", "only at night and only to hosts that", "it has seen before in the logs of", "the first stage."}
	story := "<p>" + strings.Join(slices.Concat(left, right), " ") + "</p>"
	across := ""
	for i := range left {
		across += at(50, 200+12*i, left[i]) + at(320, 200+12*i, right[i])
	}
	grid := "50 610 m 400 610 l 50 596 m 400 596 l 50 570 m 400 570 l 50 544 m 400 544 l 148 610 m 148 544 l S\n"
	for _, c := range []struct{ name, content, want string }{
		{"columns", at(50, 200, left...) + at(320, 200, right...), story},
		{"columns drawn across", across, story},
		{"right column drawn first", at(320, 200, right...) + at(50, 200, left...), story},
		{"turned page", "0 1 -1 0 800 0 cm " + at(50, 300, left...) + at(320, 300, right...), story},
		{"form", "/Form Do" + "\n" + at(50, 200, "Page."), "<p>Page.</p><p>In a form.</p>"},
		{"heading, list and code", set("B", 18, 50, 150, "Findings") + at(50, 180, "We saw two things on the host:") +
			at(50, 200, "\x95") + at(70, 200, "a task") + at(50, 212, "\x95") + at(70, 212, "a service") + set("M", 9, 50, 240, "cd tmp", "run it"),
			"<h1>Findings</h1><p>We saw two things on the host:</p><ul><li>a task</li><li>a service</li></ul><pre>cd tmp\nrun it</pre>"},
		{"table", at(50, 200, "File") + at(150, 200, "SHA-1") + at(50, 214, "a.exe") + at(150, 214, sha1A[:25], sha1A[25:]) + at(50, 240, "b.exe") + at(150, 240, md5A, md5B),
			`<table><tr><td>File</td><td>SHA-1</td></tr><tr><td title="File">a.exe</td><td title="SHA-1">` + sha1A +
				`</td></tr><tr><td title="File">b.exe</td><td title="SHA-1">` + md5A + "<br>" + md5B + "</td></tr></table>"},
		{"ruled table drawn by lines", grid + at(52, 200, "File") + at(150, 200, "SHA256") + at(52, 214, "first") + at(150, 214, md5A) + at(52, 226, "stage") + at(150, 226, md5B) +
			at(52, 240, "b.exe") + at(150, 240, md5B, md5A),
			`<table><tr><td>File</td><td>SHA256</td></tr><tr><td title="File">first<br>stage</td><td title="SHA256">` + sha256A +
				`</td></tr><tr><td title="File">b.exe</td><td title="SHA256">` + md5B + md5A + "</td></tr></table>"},
		{"list of hashes", at(50, 200, md5A, md5B, sha1A), "<p>" + md5A + "<br>" + md5B + "<br>" + sha1A + "</p>"},
		{"wrapped URL", at(50, 200, "The file comes from hxxp://files.example/a/long/", "path/x.php?id=1 on each start of the host."),
			"<p>The file comes from hxxp://files.example/a/long/path/x.php?id=1 on each start of the host.</p>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			form := stream("/Subtype/Form/Matrix[1 0 0 1 0 -100]", at(50, 200, "In a form."))
			wantTree(t, read(t, "", pagesOf([]string{form}, c.content)), c.want)
		})
	}
}

func TestPDFPages(t *testing.T) {
	page := func(n int, content string) string {
		return at(50, 30, "Example CERT TLP:AMBER") + content + at(300, 780, fmt.Sprint(n))
	}
	d := read(t, "", pagesOf(nil,
		page(1, set("B", 24, 50, 200, "A Quiet Loader")+at(50, 240, "3 March 2024")+at(50, 700, "The loader reads its settings and then it")),
		page(2, at(50, 80, "calls home.")), "", "", page(5, at(50, 80, "192.0.2.5")), page(6, at(50, 80, "192.0.2.6")), page(7, at(50, 80, "192.0.2.7"))))
	var got []string
	for s := range d.Sentences() {
		got = append(got, fmt.Sprint(d.Page(s.Start), d.Page(s.End-1), " ", d.Text[s.Start:s.End]))
	}
	want := []string{"1 1 A Quiet Loader", "1 1 3 March 2024", "1 2 The loader reads its settings and then it calls home.", "5 5 192.0.2.5", "6 6 192.0.2.6", "7 7 192.0.2.7"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := fmt.Sprintf("%s|%s|%s|%s", d.Title, d.Date.Format("2006-01-02"), d.TLP, d.Notes); got != "A Quiet Loader|2024-03-03|amber|[no text on pages 3-4]" {
		t.Error(got)
	}
}

func TestPDFAnnotationsAreNotText(t *testing.T) {
	d := read(t, "", pdfOf("<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		`<</Type/Page/Contents 4 0 R/Resources<</Font<</R<</BaseFont/Helvetica>>>>>>/Annots[<</Subtype/Text/Contents(a remark)>>
			<</Subtype/Link/Rect[50 595 400 610]/A<</URI(https://site.example/reports/summary)>>>>]>>`,
		stream("", at(50, 200, "https://site.example/reports/", "summary"))))
	wantTree(t, d, "<p>https://site.example/reports/summary</p>")
}

func TestPDFSaysWhatIsLost(t *testing.T) {
	good := at(50, 200, "Some text.")
	packed := deflated(good + strings.Repeat("% filler\n", 20))
	for name, c := range map[string]struct{ page, want string }{
		"stream cut short": {stream("/Filter/FlateDecode", packed[:len(packed)-9]), "damaged: text may be missing from page 2"},
		"wrong checksum":   {stream("/Filter/FlateDecode", packed[:len(packed)-4]+"abcd"), "damaged: text may be missing from page 2"},
		"missing font":     {set("Z", 10, 50, 200, "lost") + good, "damaged: text may be missing from page 2"},
		"missing form":     {"/Gone Do " + good, "damaged: text may be missing from page 2"},
		"unknown glyphs":   {set("X", 10, 50, 300, "aaaa") + good, "text is missing from page 2: a font does not say which characters it shows"},
	} {
		if d := read(t, "", pagesOf([]string{"<</BaseFont/F/Encoding<</Differences[97/g7]>>>>"}, good, c.page)); !slices.Equal(d.Notes, []string{c.want}) {
			t.Errorf("%s: notes %q", name, d.Notes)
		}
	}
}

func TestPDFPasswordBeyondASCII(t *testing.T) {
	for _, revision := range []string{"2", "3", "4", "6"} {
		data, err := os.ReadFile("testdata/locked-r" + revision + ".pdf")
		if err != nil {
			t.Fatal(err)
		}
		for password, want := range map[string]error{"grün€": nil, "gru\u0308n€": nil, "grün": ErrPassword, "密码": ErrPassword} {
			if _, err := Read(t.Context(), bytes.NewReader(data), Options{Password: password}); !errors.Is(err, want) {
				t.Errorf("revision %s with %q: %v", revision, password, err)
			}
		}
	}
}

func TestPDFPassword(t *testing.T) {
	data, err := os.ReadFile("testdata/locked.pdf")
	if err != nil {
		t.Fatal(err)
	}
	for _, password := range []string{"", "wrong"} {
		if _, err := Read(t.Context(), bytes.NewReader(data), Options{Password: password}); !errors.Is(err, ErrPassword) {
			t.Errorf("password %q: %v", password, err)
		}
	}
	if d, err := Read(t.Context(), bytes.NewReader(data), Options{Password: "s3cret"}); err != nil || d.Text != "A locked report.\n" {
		t.Error(d, err)
	}
}
