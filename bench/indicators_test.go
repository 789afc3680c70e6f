package bench

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/ioc"
)

// An iocTally counts kept values against labels.
type iocTally struct{ right, wrong, missed int }

func (c iocTally) f1() float64 { return 2 * float64(c.right) / float64(2*c.right+c.wrong+c.missed) }

func (c iocTally) String() string {
	return fmt.Sprintf("%4d labelled, precision %.3f, recall %.3f, F1 %.3f", c.right+c.missed,
		float64(c.right)/float64(c.right+c.wrong), float64(c.right)/float64(c.right+c.missed), c.f1())
}

func (c *iocTally) count(kept, labelled bool) {
	switch {
	case kept && labelled:
		c.right++
	case kept:
		c.wrong++
	case labelled:
		c.missed++
	}
}

// bareValue drops the differences between two spellings of one value.
func bareValue(value string) string {
	if scheme, rest, ok := strings.Cut(value, "://"); ok && !strings.Contains(scheme, "/") {
		value = rest
	}
	return strings.TrimRight(strings.ToLower(value), "/.")
}

// keptValues returns the addresses, hashes and CVEs that are kept of a
// document. With plain, the author's defanging is undone first.
func keptValues(d *document.Document, plain bool, opts hbksl.Options) map[string]bool {
	if plain {
		d = refangedDocument(d)
	}
	kept := make(map[string]bool)
	for _, i := range hbksl.Extract(d, opts).Indicators {
		if i.Type != ioc.FilePath && i.Type != ioc.RegistryKey {
			kept[bareValue(i.Value)] = true
		}
	}
	return kept
}

// refangedDocument returns d with each defanged value written live, and padded
// to its old length so that the tree still fits.
func refangedDocument(d *document.Document) *document.Document {
	text := []byte(d.Text)
	for _, c := range ioc.Scan(d.Text) {
		if c.Defanged {
			copy(text[c.Start:c.End], fmt.Sprintf("%*s", c.End-c.Start, ioc.Refang(d.Text[c.Start:c.End])))
		}
	}
	plain := *d
	plain.Text = string(text)
	return &plain
}

func readDataDocument(t *testing.T, elem ...string) *document.Document {
	t.Helper()
	file, err := os.Open(testenv.Data(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	d, err := document.Read(t.Context(), file, document.Options{Name: file.Name()})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// labelRows returns the fields of each line of a tab-separated file, without comments.
func labelRows(t *testing.T, path string) (rows [][]string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			rows = append(rows, strings.Split(line, "\t"))
		}
	}
	return rows
}

// indicatorSettings are the conditions of each measurement. The first is the product's.
var indicatorSettings = []struct {
	name  string
	plain bool
	opts  hbksl.Options
}{
	{"as written", false, hbksl.Options{}},
	{"as written, no key sentences", false, hbksl.Options{NoKeySentences: true}},
	{"refanged", true, hbksl.Options{}},
	{"refanged, no key sentences", true, hbksl.Options{NoKeySentences: true}},
}

// TestIndicatorsOnPages measures precision and recall by type of site, as GCO's
// Table 10 does, on fifteen model-labelled pages.
func TestIndicatorsOnPages(t *testing.T) {
	labels, siteType := make(map[string]map[string]string), make(map[string]string)
	for _, row := range labelRows(t, "testdata/page-indicators.tsv") {
		page, value := row[1], bareValue(ioc.Refang(row[3]))
		if labels[page] == nil {
			labels[page], siteType[page] = make(map[string]string), row[0]
		}
		labels[page][value] = row[2]
		if host, _, ok := strings.Cut(value, "/"); ok && labels[page][host] == "" {
			labels[page][host] = "either"
		}
	}
	for n, setting := range indicatorSettings {
		tallies := map[string]*iocTally{"all": {}, "company": {}, "team": {}, "individual": {}}
		for _, page := range slices.Sorted(maps.Keys(labels)) {
			kept := keptValues(readDataDocument(t, "articles", "html", page+".html.gz"), setting.plain, setting.opts)
			for value := range labels[page] {
				kept[value] = kept[value] || false
			}
			for _, value := range slices.Sorted(maps.Keys(kept)) {
				label := labels[page][value]
				if label == "either" {
					continue
				}
				tallies["all"].count(kept[value], label == "yes")
				tallies[siteType[page]].count(kept[value], label == "yes")
				if n == 0 && kept[value] != (label == "yes") {
					t.Logf("%.24s: kept %t: %s", page, kept[value], ioc.Defang(value))
				}
			}
		}
		for _, name := range [...]string{"company", "team", "individual", "all"} {
			t.Logf("%-28s %-10s %v", setting.name, name, tallies[name])
		}
		if n == 0 && tallies["all"].f1() < 0.97 {
			t.Errorf("F1 is %.3f, want at least 0.97", tallies["all"].f1())
		}
	}
}

// TestIndicatorsOnPRISM measures F1 on the candidates that PRISM's analysts labelled.
func TestIndicatorsOnPRISM(t *testing.T) {
	reports := labelRows(t, testenv.Data(t, "reports", "prism", "index.tsv"))[1:]
	for _, setting := range indicatorSettings {
		var tally iocTally
		for _, report := range reports {
			kept := keptValues(readDataDocument(t, "reports", "prism", "text", report[0]+".txt"), setting.plain, setting.opts)
			for _, row := range labelRows(t, testenv.Data(t, "reports", "prism", "labels", report[0]+".tsv")) {
				value := bareValue(row[1])
				said := kept[value]
				if row[0] == "url" && strings.Contains(value, "/") {
					// Some labelled URLs are cut at the end of a line.
					said = slices.ContainsFunc(slices.Collect(maps.Keys(kept)), func(v string) bool { return strings.HasPrefix(v, value) })
				}
				tally.count(said, row[2] == "IoC")
			}
		}
		t.Logf("%-28s %v", setting.name, tally)
		if want := map[bool]float64{false: 0.97, true: 0.95}[setting.plain]; !setting.opts.NoKeySentences && tally.f1() < want {
			t.Errorf("%s: F1 is %.3f, want at least %.2f", setting.name, tally.f1(), want)
		}
	}
}

// TestIndicatorsInPDFs measures how much of their publishers' own lists is kept of PDF reports.
func TestIndicatorsInPDFs(t *testing.T) {
	files, err := os.ReadDir(testenv.Data(t, "reports", "pdf"))
	if err != nil {
		t.Fatal(err)
	}
	var tally iocTally
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".iocs.txt"); ok {
			kept := keptValues(readDataDocument(t, "reports", "pdf", name+".pdf"), false, hbksl.Options{})
			for _, row := range labelRows(t, testenv.Data(t, "reports", "pdf", file.Name())) {
				tally.count(kept[bareValue(row[1])], true)
			}
		}
	}
	t.Logf("%d of %d listed indicators", tally.right, tally.right+tally.missed)
	if tally.right == 0 || tally.missed*49 > tally.right {
		t.Error("recall is below 0.98")
	}
}

// BenchmarkIndicators judges generated text, at two sizes of each shape. Equal
// MB/s at both sizes means linear time.
func BenchmarkIndicators(b *testing.B) {
	shapes := []struct{ name, head, format string }{
		{"prose", "", "The loader reads its settings and waits for an hour before it starts. It then contacts the C2 server h%d.evil[.]example over TLS.\n\n"},
		{"table", "<table><tr><th>C2<th>MD5", "<tr><td>h%[1]d.evil.example<td>a1b2c3d4e5f6a1b2c3d4e5f6%08[1]x"},
		{"line", "", "hxxp://h%d.evil[.]example/a,"},
	}
	for _, shape := range shapes {
		for _, n := range [...]int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				var text strings.Builder
				text.WriteString(shape.head)
				for i := range n {
					fmt.Fprintf(&text, shape.format, i)
				}
				d, err := document.Read(b.Context(), strings.NewReader(text.String()), document.Options{})
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(len(d.Text)))
				for b.Loop() {
					if got := len(hbksl.Extract(d, hbksl.Options{}).Indicators); got < n {
						b.Fatalf("kept %d of %d", got, n)
					}
				}
			})
		}
	}
}
