package hbksl_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

const (
	yaraRule  = "private rule Qv_Loader : apt {\nstrings:\n$a = { 4D 5A ?? }\n$b = \"a } b\"\ncondition:\n$a and pe.exports(\"{x}\")\n}"
	snortRule = `alert tcp $HOME_NET any -> [198.51.100.1, 198.51.100.2] 443 (msg:"Qv (beacon)"; content:"a\";)"; sid:7; rev:1;)`
	sigmaRule = "title: Qv task\nlogsource:\n  product: windows\ndetection:\n  selection:\n    Image|endswith: qv.exe\n  condition: selection\nlevel: high"
)

func rulesOf(d *document.Document) (rules [][3]string) {
	for _, r := range hbksl.Extract(d, hbksl.Options{}).Rules {
		rules = append(rules, [3]string{string(r.Language), r.Name, r.Text})
	}
	return rules
}

func TestRulesArePassedOnWhole(t *testing.T) {
	want := [][3]string{{"yara", "Qv_Loader", "import \"pe\"\n" + yaraRule}, {"snort", "Qv (beacon)", snortRule}, {"sigma", "Qv task", sigmaRule}}
	page := "<p>As a rule we test { all } of them.<pre>" + yaraRule + "</pre><pre>" + snortRule + "</pre><pre>" + sigmaRule + "</pre><p>Note: that is all.<pre>" + snortRule + "</pre>"
	text := "Our rules follow.\n\n" + yaraRule + "\n\n" + snortRule + "\n\n" + sigmaRule + "\n\nThat is all.\n"
	for _, input := range []string{page, text} {
		if diff := cmp.Diff(want, rulesOf(read(t, input))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBrokenRulesAreLeftOut(t *testing.T) {
	for _, text := range []string{yaraRule[:len(yaraRule)-1], snortRule[:len(snortRule)-4], "title: Qv\nlogsource:\nproduct: windows\ndetection:\ncondition: selection"} {
		if got := rulesOf(read(t, "<pre>"+text+"</pre>")); got != nil {
			t.Errorf("got %q", got)
		}
	}
}

func TestRuleAcrossPages(t *testing.T) {
	d := &document.Document{Root: &document.Node{Tag: document.Body}}
	for i, line := range []string{"rule A { strings: $a = “x”", "Page 1 | www.marno.com", "condition: $a }"} {
		node := &document.Node{Span: document.Span{Start: len(d.Text), End: len(d.Text) + len(line)}, Tag: document.Paragraph, Parent: d.Root}
		if i == 1 {
			node.Tag = document.Margin
		}
		d.Text += line + "\n"
		d.Root.Children = append(d.Root.Children, node)
	}
	checkResult(t, d)
	if diff := cmp.Diff([][3]string{{"yara", "A", "rule A { strings: $a = \"x\"\ncondition: $a }"}}, rulesOf(d)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRules(f *testing.F) {
	for _, rule := range []string{yaraRule, snortRule, sigmaRule} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := document.FromText(text)
		for _, r := range hbksl.Extract(d, hbksl.Options{}).Rules {
			if r.Text == "" || r.Start >= r.End || r.End > len(d.Text) {
				t.Fatalf("malformed: %+v", r)
			}
		}
	})
}
