package document

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// parseAndCheck calls parse and not Read, which would turn a panic into an error.
func parseAndCheck(t *testing.T, data []byte, name string) {
	d, err := parse(t.Context(), data, Options{Name: name})
	if err == nil {
		checkInvariants(t, d)
	} else if strings.Contains(err.Error(), "runtime error") {
		t.Fatal(err)
	}
}

// FuzzPDFText varies a page, its font, and the font's CMap or program, in a sound file.
func FuzzPDFText(f *testing.F) {
	page := set("X", 10, 50, 200, "File", "a-", "b.exe") + at(150, 200, "MD5", md5A[:20], md5A[20:]) + "50 596 99 20 re S /A<</ActualText(x)>>BDC[(a)-9<62>]TJ EMC"
	f.Add(page, uint8(0), "1 beginbfrange <00> <7f> <0041> <80> <81> [<0061>] endbfrange")
	f.Add(page, uint8(1), "1 begincodespacerange <00> <7f> endcodespacerange 1 begincidrange <00> <7f> 1 endcidrange")
	f.Add(page, uint8(2), "\x01\x00\x04\x01\x00\x01\x01\x01\x02F\x00\x01\x01\x01\x05\xa2\x0f\xa7\x10\x00\x00\x00\x00\x00\x00\x49\x00\x4a\x00\x02\x01\x02")
	f.Add(page, uint8(3), "/Encoding dup 70 /uni0416 put def")
	fonts := []string{
		"<</BaseFont/F/ToUnicode 4 0 R>>",
		"<</Encoding 4 0 R/DescendantFonts[<</FontDescriptor<</FontFile2 4 0 R>>/CIDToGIDMap 4 0 R>>]>>",
		"<</FontDescriptor<</FontFile3 4 0 R>>>>",
		"<</FontDescriptor<</FontFile 4 0 R>>>>",
	}
	f.Fuzz(func(t *testing.T, content string, font uint8, program string) {
		parseAndCheck(t, pagesOf([]string{fonts[int(font)%len(fonts)], stream("", program)}, " "+content, " "+content), "")
	})
}

func FuzzDOCX(f *testing.F) {
	f.Add(wordSample)
	f.Add(wordBody("<w:tbl>" + wordRow("a", "b") + "</w:tbl>"))
	f.Fuzz(func(t *testing.T, body string) { parseAndCheck(t, zipOf(t, "word/document.xml", body), "") })
}

func FuzzXLSX(f *testing.F) {
	f.Add(sampleSheet)
	f.Fuzz(func(t *testing.T, sheet string) { parseAndCheck(t, workbookOf(t, sheet), "") })
}

func FuzzText(f *testing.F) {
	f.Add("TLP:RED\n3 May 2024\n- it calls the host at hxxp://a.example/b/\nc.php or\n"+md5A[:20]+"\n"+md5A[20:], "a.txt")
	f.Add("<title>a | b</title><article><h1>a</h1><ul><li>b<p>c<a href=/d>e</a></ul><table><tr><td rowspan=2>f<td>g</table>", "a.html")
	f.Add("---\ntitle: a\n---\n# b\n\n|c|d|\n|-|-|\n|e|f|\n\n> g\nh <i>", "a.md")
	f.Add(sampleMail, "a.eml")
	f.Add(sampleMISP, "a.json")
	f.Add(sampleSTIX, "a.json")
	f.Add(sampleOpenIOC, "a.ioc")
	f.Add(`{"a": [{"b": 1, "last_seen": "2024年6月21日"}, {"b": [null], "last_seen": "3/4/24"}], "c": {"d": ["e"]}}`, "")
	f.Add("Kind TLP\nhost RED\n\n"+shortLegend+"Stand: 18. März 2024, 2024-Jun-21, AMBER (TLP)", "")
	f.Add("a;b\n\"c\";d\n", "a.csv")
	f.Fuzz(func(t *testing.T, text, name string) { parseAndCheck(t, []byte(text), name) })
}

// However the samples are cut and spliced, reading ends in a sound document or an error.
func TestSplicedSamples(t *testing.T) {
	samples := []string{sampleMail, sampleMISP, sampleSTIX, sampleOpenIOC, sampleSheet, longLegend + tableLegend, strings.Join(spellings[TLPRed], "\n"),
		"Stand: 18. März 2024 2024-Jun-21 2024年6月21日 2024. 6. 21. 3/4/2024 – May 2020, 2021 May 3 in 2019 CVE-2021-1\n",
		"host,TLP,last seen\na.example,red,3/4/24\nb.example,,43497\n", "<html><table><tr><td rowspan=3 colspan=2>TLP<td><tr><td><img alt=TLP:RED><!-- TLP --><ul><li><a href=/a>"}
	rapid.Check(t, func(r *rapid.T) {
		for i, sample := range samples {
			for range 3 {
				other := rapid.SampledFrom(samples).Draw(r, "other")
				at, from := rapid.IntRange(0, len(sample)).Draw(r, "at"), rapid.IntRange(0, len(other)).Draw(r, "from")
				cut, length := rapid.IntRange(0, 30).Draw(r, "cut"), rapid.IntRange(0, 30).Draw(r, "length")
				sample = sample[:at] + other[from:min(len(other), from+length)] + sample[min(len(sample), at+cut):]
				if samples[i] == sampleSheet {
					parseAndCheck(t, workbookOf(t, sample), "")
				} else {
					parseAndCheck(t, []byte(sample), "")
					parseAndCheck(t, []byte(sample[:min(at, len(sample))]), "")
				}
			}
		}
	})
}

// Whatever the layout is taken for, each word of a page is in the text once.
func TestPDFLosesNoWord(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		places := rapid.SliceOfNDistinct(rapid.IntRange(0, 6*40-1), 1, 120, rapid.ID).Draw(r, "places")
		content := ""
		for _, p := range places {
			content += set(rapid.SampledFrom([]string{"R", "B", "M"}).Draw(r, "font"), 10, 40+p%6*90, 150+p/6*12, "w"+string(rune('g'+p%16))+string(rune('g'+p/16)))
		}
		d := read(t, "", pagesOf(nil, content))
		seen := map[string]bool{}
		for word := range strings.FieldsSeq(d.Text) {
			seen[word] = len(word) == 3
		}
		if len(seen) != len(places) || len(strings.Fields(d.Text)) != len(places) {
			r.Fatalf("%d words for %d in %q", len(seen), len(places), d.Text)
		}
	})
}

func TestTextLosesNoLetter(t *testing.T) {
	pieces := []string{"the loader waits for", "docu-", "ments", "\n", "\n", "\n\n", "\t", " ", "- ", "1. ", "===", "hxxp://a.example/", "b.php", md5A, md5A[:16], "é", "."}
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(r, "pieces"), "")
		d := FromText(text)
		if checkInvariants(r, d); letters(d.Text) != letters(text) {
			r.Fatalf("%q became %q", text, d.Text)
		}
	})
}
