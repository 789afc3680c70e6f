package document

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	shortLegend = "TLP:RED Not for disclosure\nTLP:AMBER Limited disclosure\nTLP:GREEN Community\nTLP:CLEAR Public\n"
	tableLegend = "TLP\tWho may have it\nWHITE\tAnyone\nGREEN\tThe community\nAMBER\tYour organisation\nRED\tNamed recipients\n"
	proseLegend = "TLP:RED means that you keep it. TLP:AMBER means that colleagues may see it, and TLP:GREEN means that peers may.\n"
	longLegend  = "TLP:RED\nFor named people. Sources may use TLP:RED when harm is likely. Keep TLP:RED information to yourself.\n" +
		"TLP:AMBER+STRICT\nFor one organisation.\nTLP:AMBER\nFor its clients too, who need to know.\nTLP:GREEN\nFor a community.\nTLP:CLEAR\nFor all.\n"
)

var spellings = map[TLP][]string{
	TLPRed: {"TLP:RED", "tlp red", "**TLP:** **RED**", "TLP: [Red]", "TLP//RED", "TLP — RED", "ＴＬＰ：ＲＥＤ", "TLP\u202f:\u202fROUGE", "TLP:\u200bRED", "T L P : R E D",
		"T.L.P. RED", "TLPRED", "TLP 2.0: RED", "TLP: 🔴 RED", "Traffic Light Protocol (TLP): Red", "Traffic-Light-Protocol = red", "TLP Level red", "TLP-Einstufung: Rot",
		"TLP区分：RED", "本文書はTLP:REDです。", "TLP\nRED", "TLP ........ RED", "The TLP for this report is RED.", "Classification: RED (TLP)", "TLP:RED for named recipients only",
		"How it was done (TLP:RED)", "Please treat as tlp:red and tell nobody", "If you forward it, it stays TLP:RED.", "TLP:RED means that only you may read it.",
		"Sent as RED TLP", "TLP%3ARED", "It is RED under the Traffic Light Protocol.", "The TLP is set to red.", "TLP:REDPage 2", "Date TLP Author\n2024 RED Kim", `rule a { meta: tlp = "red" }`, "(TLP:CLEAR) It is public.\n(TLP:AMBER) An organisation was hit.\n(TLP:RED) It is named X.",
		"TLP:GREEN For the community\nA new loader goes round.\nTLP:AMBER For your organisation\nIt came by mail today.\nTLP:RED For named people\nThe victim is X.",
		"TLP:CLEAR\nPublic reporting exists.\nTLP:GREEN\nOur sector\nTLP:RED\nThe victim organisation is X.",
		"TLP:CLEAR\nPublic reporting exists.\nTLP:GREEN\nOur sector\nTLP:RED\nA named team shared its logs.",
		"This report has TLP:CLEAR, TLP:GREEN, TLP:AMBER and TLP:RED parts."},
	TLPAmberStrict: {"TLP:AMBER+STRICT", "TLP : AMBER + STRICT", "TLP:AMBER (STRICT)", "TLP_AMBER_STRICT", "TLP:Amber–Strict", "TLP:AMBER:STRICT", "tlpAmberStrict", "TLP:AMBER+S", "TLP:AMBER+"},
	TLPAmber:       {"TLP:AMBER", "These indicators are TLP:AMBER.", "TLP Classification: Amber", "TLP:AMBER, strictly so", "We send you a TLP:AMBER version today."},
	TLPGreen:       {"Marked TLP:GREEN", "Metadata:\ntlp: green"},
	TLPClear:       {"TLP: WHITE", "tlp:clear", "TLP:WHITE\nAsk us for a TLP-GREEN version of it.", "TLP:CLEAR\nTLP:RED means that it is secret."},
	"": {"The TLP tool ran on the green laptops.", "The file nettlp-red.exe runs.", "TLP: REDACTED", "We use TLP. Red teams do too.", "The TLP is clear about it.", "The green TLP icon shows.", "It is RED. TLP is a protocol.",
		"See https://a.example/b_TLP_WHITE.pdf", `rule a { meta: author = "x" tlp = "GREEN" }`, "It has TLP:RED, TLP:AMBER, TLP:GREEN and TLP:CLEAR.",
		"If the TLP tag is missing, the server sets tlp:red.\n\"tlp:red\",", shortLegend, tableLegend, proseLegend, longLegend,
		"- TLP:RED: do not pass it on\n- TLP:GREEN: your sector\n- TLP:AMBER: your team only\n- TLP:CLEAR: no restrictions",
		"Legend: TLP:RED - named people; TLP:AMBER - organisation; TLP:GREEN - community",
		"Red (TLP:RED): personal\nAmber (TLP:AMBER): organisation\nGreen (TLP:GREEN): community",
		"Information marked TLP:RED stays with you. Information marked TLP:AMBER may go to colleagues."},
}

func TestMarkingInAnySpelling(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			if d := FromText("A loader\n\n" + text + "\n\nIt waits."); d.TLP != want || (d.TLPEvidence == "") != (want == "") {
				t.Errorf("%q: got %q from %q, want %q", text, d.TLP, d.TLPEvidence, want)
			}
		}
	}
}

// A legend exempts nothing but itself, however close a marking stands to it.
func TestMarkingBesideALegend(t *testing.T) {
	for _, legend := range []string{shortLegend, tableLegend, proseLegend, longLegend} {
		for _, want := range TLPLevels() {
			name := "TLP:" + strings.ToUpper(string(want))
			for _, marking := range []string{name, "Classification: " + name, "This report is " + name + ", so share it with care.", "[" + name + "] For our members", name + " - do not share widely"} {
				for _, text := range []string{marking + "\n" + legend, legend + marking} {
					completesLegend := want == TLPClear && text == proseLegend+name+" - do not share widely"
					if got := FromText(text).TLP; got != want && !completesLegend {
						t.Errorf("%q: got %q", text, got)
					}
				}
			}
		}
	}
}

func TestStrictestMarkingWins(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var want TLP
		text := ""
		for _, level := range rapid.SliceOfN(rapid.SampledFrom(TLPLevels()), 1, 6).Draw(r, "levels") {
			text += spellings[level][0] + rapid.SampledFrom([]string{"\n", "\nA loader waits.\n", " a[.]example is shared.\n", "\n\n"}).Draw(r, "gap")
			want = want.Stricter(level)
		}
		if got := FromText(text).TLP; got != want {
			r.Fatalf("%q: got %q", text, got)
		}
	})
}

func TestMarkingOutsideTheText(t *testing.T) {
	page := func(head, body string) string {
		return "<html><head>" + head + "</head><body>" + body + "<article><h1>A loader</h1><p>It reads its settings from the registry and then waits.</article>"
	}
	word := func(parts ...string) string {
		return string(zipOf(t, slices.Concat([]string{"word/document.xml", wordBody("<w:p>" + wordRun("A loader") + "</w:p>"),
			"_rels/.rels", `<R><Relationship Type="x/custom-properties" Target="custom.xml"/></R>`,
			"word/_rels/document.xml.rels", `<R><Relationship Type="x/comments" Target="comments.xml"/></R>`}, parts)...))
	}
	pdf := func(catalog, page, object string) string {
		return string(pdfOf("<</Type/Catalog/Pages 2 0 R"+catalog+">>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
			"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</R<</Subtype/Type1/BaseFont/Helvetica>>>>>>"+page+">>", stream("", at(50, 200, "A loader")), object))
	}
	for name, data := range map[string]string{
		"report_TLP_RED.txt": "A loader",
		"title.html":         page("<title>[TLP:RED] A loader</title>", ""),
		"meta.html":          page(`<meta name="tlp" content="red">`, ""),
		"style.html":         page(`<style>body::before { content: "TLP:RED" }</style>`, ""),
		"aside.html":         page("", "<aside><dl><dt>TLP<dd>Red</dl></aside>"),
		"image.html":         page("", `<header><img src="/i/tlp-red.png"></header>`),
		"svg.html":           page("", `<svg><text>TLP:RED</text></svg>`),
		"comment.html":       page("", `<!-- TLP:RED -->`),
		"badge.md":           "# A loader\n![TLP:RED](a.svg)",
		"tags.md":            "---\ntitle: A loader\ntags: [tlp:red]\n---\nIt waits.",
		"column.csv":         "host,TLP,note\na.example,green,for the community\nb.example,amber,for one organisation\nc.example,red,for named people\n",
		"watermark.docx":     string(zipOf(t, "word/document.xml", wordBody(`<w:p>`+wordRun("A loader")+`<v:textpath string="TLP:RED"/></w:p>`))),
		"label.docx":         word("custom.xml", `<P><property name="TLP"><lpwstr>Red</lpwstr></property></P>`),
		"comment.docx":       word("word/comments.xml", wordBody("<w:p>"+wordRun("TLP:RED")+"</w:p>")),
		"footer.xlsx":        string(workbookOf(t, `<w><row><c><v>1</v></c></row><oddFooter>&amp;C&amp;KFF0000tlp:red</oddFooter></w>`)),
		"stamp.pdf":          pdf("", "/Annots[5 0 R]", "<</Subtype/FreeText/Contents(TLP:RED)>>"),
		"xmp.pdf":            pdf("/Metadata 5 0 R", "", stream("", "<pdf:Keywords>TLP:RED</pdf:Keywords>")),
		"info.pdf":           strings.Replace(pdf("", "", "<</Subject(TLP:RED)>>"), "/Root 1", "/Info 5 0 R/Root 1", 1),
		"header.eml":         "X-TLP: RED\n" + mailOf("text/plain", "A loader"),
		"subject.eml":        "Subject: =?utf-8?b?VExQOlJFRA==?=\n\nA loader",
		"field.json":         `{"hosts": ["a.example"], "sharing": {"tlp": {"level": "red"}}}`,
		"stix1.xml":          `<?xml version="1.0"?><a><Marking_Structure type="tlp:TLPMarkingStructureType" color="RED"/></a>`,
	} {
		if d := read(t, name, data); d.TLP != TLPRed {
			t.Errorf("%s: got %q for %q", name, d.TLP, d.Text)
		}
	}
	if d := read(t, "", page("", `<ul><li><a href="/other">[TLP:RED] Another advisory altogether</a></ul>`)); d.TLP != "" {
		t.Errorf("a link to another post marks the page: %s", d.TLPEvidence)
	}
}

func TestTLPOrder(t *testing.T) {
	if order := slices.Concat([]TLP{""}, TLPLevels(), []TLP{"RED"}); !slices.IsSortedFunc(order, TLP.Compare) || TLPRed.Compare("RED") == 0 {
		t.Error(order, "is not the order")
	}
	if TLPClear.Combine("") != "" || TLPClear.Combine(TLPClear) != TLPClear || TLPGreen.Combine("") != TLPGreen {
		t.Error("only TLP:CLEAR needs to be given by both")
	}
	for s, want := range map[string]TLP{"": "", "White": TLPClear, " TLP:Amber + Strict ": TLPAmberStrict, "tlp_red": TLPRed} {
		if got, err := ParseTLP(s); got != want || err != nil {
			t.Errorf("%q: %q, %v", s, got, err)
		}
	}
	for _, s := range []string{" ", "TLP", "purple", "green or red", "not red", "reddish"} {
		if got, err := ParseTLP(s); err == nil {
			t.Errorf("%q is read as %q", s, got)
		}
	}
}
