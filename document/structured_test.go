package document

import (
	"errors"
	"strings"
	"testing"
)

// wantDeclared checks whether the file calls each value an indicator: "yes", "no", or "" if it does not say.
func wantDeclared(t *testing.T, d *Document, want map[string]string) {
	t.Helper()
	for value, want := range want {
		at, got := strings.Index(d.Text, value), ""
		if declaration, ok := d.Declared(at); ok && declaration.Indicator {
			got = "yes"
		} else if ok {
			got = "no"
		}
		if at < 0 || got != want {
			t.Errorf("%s at %d: got %q, want %q", value, at, got, want)
		}
	}
}

const sampleMISP = `{"Event": {"info": "A loader", "date": "2020-03-03", "Orgc": {"name": "Example CERT"}, "Tag": [{"name": "tlp:green"}],
 "RelatedEvent": [{"Event": {"info": "other.example"}}],
 "Attribute": [
  {"type": "url", "value": "http:\/\/a.example\/b", "to_ids": true, "last_seen": "2021-05-01T00:00:00+00:00"},
  {"type": "domain", "value": "victim.example", "to_ids": false, "Tag": [{"name": "tlp:amber"}]},
  {"type": "domain", "value": "gone.example", "to_ids": "1", "deleted": "1"},
  {"type": "vulnerability", "value": "CVE-2020-1234", "to_ids": false}],
 "Object": [{"Attribute": [{"type": "filename|md5", "value": "setup.zip|` + md5A + `", "to_ids": "1"}]}]}}`

func TestMISP(t *testing.T) {
	for _, data := range []string{sampleMISP, "[" + sampleMISP + "]", `{"response": [` + sampleMISP + "]}", "// An export\n" + sampleMISP, "```json\n" + sampleMISP + "\n```\n"} {
		d := read(t, "", data)
		wantDeclared(t, d, map[string]string{"http://a.example/b": "yes", "victim.example": "no", "gone.example": "no", "CVE-2020-1234": "", "setup.zip": "no", md5A: "yes"})
		if d.Format != MISP || d.TLP != TLPAmber || d.Title != "A loader" || d.Publisher != "Example CERT" || dateOf(d) != "2020-03-03 published" ||
			lastSeen(d, "a.example") != "2021-05-01" || lastSeen(d, md5A) != "2020-03-03" || strings.Contains(d.Text, "other.example") {
			t.Errorf("%+v", d)
		}
	}
}

const sampleSTIX = `{"type": "bundle", "id": "bundle--1", "objects": [
 {"type": "marking-definition", "id": "marking-definition--5e57c739-391a-4eb3-b6be-7d15ca92d5ed", "definition_type": "tlp", "name": "TLP:RED", "definition": {"tlp": "red"}},
 {"type": "identity", "id": "identity--1", "name": "cert.example"},
 {"type": "report", "id": "report--1", "name": "A loader", "published": "2020-03-03T00:00:00Z", "created_by_ref": "identity--1", "description": "It waits.\nLong."},
 {"type": "attack-pattern", "id": "attack-pattern--1", "name": "Phishing", "external_references": [{"external_id": "T1566", "url": "https://docs.example/"}]},
 {"type": "indicator", "id": "indicator--1", "valid_from": "2019-02-01T00:00:00Z",
  "granular_markings": [{"marking_ref": "marking-definition--55d920b0-5e8b-4f79-9ee9-91f868d9b421"}],
  "pattern": "[url:value = 'http://a.example/it\\'s' OR domain-name:value IN ('b.example', 'c.example')] AND [domain-name:value NOT = 'good.example']"},
 {"type": "indicator", "id": "indicator--2", "pattern": "[file:hashes.'MD5'='` + md5A + `' AND file:name = 'setup.zip']"},
 {"type": "indicator", "id": "indicator--3", "revoked": true, "pattern": "[ipv4-addr:value = '192.0.2.1']"},
 {"type": "domain-name", "id": "domain-name--1", "value": "seen.example"}]}`

func TestSTIX(t *testing.T) {
	d := read(t, "", sampleSTIX)
	wantDeclared(t, d, map[string]string{"http://a.example/it's": "yes", "b.example": "yes", "c.example": "yes", md5A: "yes",
		"good.example": "no", "setup.zip": "no", "192.0.2.1": "no", "cert.example": "no", "seen.example": "", "T1566": ""})
	if d.Format != STIX || d.TLP != TLPAmber || d.Title != "A loader" || dateOf(d) != "2020-03-03 published" || lastSeen(d, "b.example") != "2019-02-01" || strings.Contains(d.Text, "docs.example") {
		t.Errorf("%+v", d)
	}
	if d := read(t, "", strings.Replace(sampleSTIX, `"marking_ref": "marking-definition--`, `"a": "`, 1)); d.TLP != TLPRed {
		t.Errorf("the one marking that is defined gives %q", d.TLP)
	}
	if d := read(t, "", strings.Replace(sampleSTIX, "55d920b0", "00000000", 1)); len(d.Notes) != 1 {
		t.Errorf("an unknown marking gives the notes %q", d.Notes)
	}
}

const sampleOpenIOC = `<ioc xmlns="http://schema.example/ioc"><short_description>A loader</short_description><authored_date>2020-03-03T00:00:00</authored_date>
 <IndicatorItem condition="is"><Context search="FileItem/Md5sum"/><Content>` + md5A + `</Content></IndicatorItem>
 <IndicatorItem condition="contains"><Context search="Network/DNS"/><Content>a.example</Content></IndicatorItem>
 <IndicatorItem condition="is"><Context search="FileItem/FileName"/><Content>setup.zip</Content></IndicatorItem>
 <IndicatorItem condition="isnot"><Context search="PortItem/remoteIP"/><Content>192.0.2.1</Content></IndicatorItem></ioc>`

func TestOpenIOC(t *testing.T) {
	d := read(t, "", sampleOpenIOC)
	wantDeclared(t, d, map[string]string{md5A: "yes", "a.example": "yes", "setup.zip": "no", "192.0.2.1": "no"})
	if d.Format != OpenIOC || d.Title != "A loader" || dateOf(d) != "2020-03-03 published" || strings.Contains(d.Text, "schema.example") {
		t.Errorf("%+v", d)
	}
}

func TestOtherJSON(t *testing.T) {
	wantTree(t, read(t, "", `[{"Host": "a[.]example", "Role": "C2"}, {"Role": "lure", "Host": "b[.]example"}]`), hostTable)
	wantTree(t, read(t, "a.txt", `{"note": "C2:\na.example", "urls": ["http:\/\/b.example", null], "count": 1e3}`),
		"<div><p>note: C2:<br>a.example</p><h2>urls</h2><ul><li>http://b.example</li></ul><p>count: 1e3</p></div>")
	if _, err := Read(t.Context(), strings.NewReader("{\"a\":\n[1,}"), Options{Name: "a.json"}); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "line 2") {
		t.Error(err)
	}
}

const sampleSheet = `<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>Hosts of May</t></is></c></row>
 <row r="3"><c r="A3" t="s"><v>0</v></c><c r="B3" t="s"><v>1</v></c><c r="D3" t="s"><v>2</v></c></row>
 <row r="4"><c r="A4" t="str"><f>"C"&amp;2</f><v>C2</v></c><c r="B4" t="s"><v>3</v></c><c r="C4"><v>443</v></c><c r="D4" s="1"><v>43497</v></c></row>
 <row r="5"><c r="B5" t="inlineStr"><is><t>b.example</t></is></c><c r="D5" s="2"><v>45656.5</v></c></row></sheetData>
 <mergeCells><mergeCell ref="A4:A5"/></mergeCells></worksheet>`

func workbookOf(t testing.TB, sheet string) []byte {
	return zipOf(t, "_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></R>`,
		"xl/workbook.xml", `<workbook><sheet name="Network" r:id="r1"/></workbook>`, "xl/s.xml", sheet,
		"xl/_rels/workbook.xml.rels", `<R><Relationship Id="r1" Target="s.xml"/><Relationship Type="x/sharedStrings" Target="t.xml"/><Relationship Type="x/styles" Target="f.xml"/></R>`,
		"xl/t.xml", `<sst><si><t>Role</t><rPh><t>ロール</t></rPh></si><si><t>Host</t></si><si><t>Last seen</t></si><si><r><t>a.exa</t></r><r><t>mple</t></r></si></sst>`,
		"xl/f.xml", `<s><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd h:mm"/><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></s>`)
}

func TestXLSX(t *testing.T) {
	d := read(t, "", workbookOf(t, sampleSheet))
	const want = "Network\nHosts of May\nRole\tHost\t\tLast seen\nC2\ta.example\t443\t2019-02-01\nC2\tb.example\t\t2024-12-30 12:00:00\n"
	if d.Text != want || d.Format != XLSX || lastSeen(d, "a.example") != "2019-02-01" {
		t.Errorf("%q", d.Text)
	}
}

func TestPPTX(t *testing.T) {
	shape := func(kind, text string) string {
		return `<sp><ph type="` + kind + `"/><p>` + wordRun(text) + `</p></sp>`
	}
	d := read(t, "", zipOf(t, "_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="ppt/p.xml"/></R>`,
		"ppt/p.xml", `<p><sldId id="256" r:id="r2"/><sldId id="257" r:id="r1"/></p>`,
		"ppt/_rels/p.xml.rels", `<R><Relationship Id="r1" Target="slides/1.xml"/><Relationship Id="r2" Target="slides/2.xml"/></R>`,
		"ppt/slides/2.xml", "<sld>"+shape("title", "A loader")+shape("body", "It waits.")+"</sld>", "ppt/slides/1.xml", shape("body", "a.example"),
		"ppt/slides/_rels/1.xml.rels", `<R><Relationship Type="x/notesSlide" Target="../n.xml"/><Relationship Type="x/slideLayout" Target="../l.xml"/></R>`,
		"ppt/n.xml", shape("body", "Say more."), "ppt/l.xml", "<l/>",
		"ppt/_rels/l.xml.rels", `<R><Relationship Type="x/slideMaster" Target="m.xml"/></R>`, "ppt/m.xml", shape("ftr", "TLP:AMBER")))
	if wantTree(t, d, "<h2>A loader</h2><p>It waits.</p><p>a.example</p><p>Say more.</p>"); d.TLP != TLPAmber || d.Page(strings.Index(d.Text, "Say")) != 2 {
		t.Errorf("%+v", d)
	}
}
