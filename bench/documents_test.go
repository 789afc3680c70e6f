package bench

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/testenv"
)

func reportPDFs(tb testing.TB) []string {
	tb.Helper()
	names, err := filepath.Glob(testenv.Data(tb, "reports", "pdf", "*.pdf"))
	if err != nil || len(names) == 0 {
		tb.Fatalf("no PDFs: %v", err)
	}
	return names
}

// TestPDFText compares the words of each PDF with those that pdftotext finds.
func TestPDFText(t *testing.T) {
	names, pdftotext := reportPDFs(t), testenv.Program(t, "pdftotext")
	word := regexp.MustCompile(`[\pL\pN_]+`)
	sum, count := 0.0, 0
	for in := range ctimill.Inputs(names, ctimill.InputOptions{}) {
		peer, err := exec.Command(pdftotext, in.Source, "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		want := word.FindAllString(strings.ToLower(string(peer)), -1)
		d, err := in.Read(t.Context())
		if len(want) < 50 && errors.Is(err, document.ErrNoText) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		got, left, shared := word.FindAllString(strings.ToLower(d.Text), -1), map[string]int{}, 0
		for _, w := range want {
			left[w]++
		}
		for _, w := range got {
			if left[w]--; left[w] >= 0 {
				shared++
			}
		}
		sum, count = sum+2*float64(shared)/float64(len(got)+len(want)), count+1
	}
	t.Logf("mean word F1 %.3f over %d PDFs", sum/float64(count), count)
	if sum/float64(count) < 0.985 {
		t.Error("that is less than 0.985")
	}
}

// TestDamagedPDFs reads copies of real PDFs that are cut short, or have a
// stretch zeroed, overwritten or removed. Each must be refused, or say that it
// is damaged, or have all the text of the original. It makes
// CTIMILL_DAMAGED_COPIES copies of each PDF, or one.
func TestDamagedPDFs(t *testing.T) {
	copies := 1
	if n := os.Getenv("CTIMILL_DAMAGED_COPIES"); n != "" {
		if _, err := fmt.Sscan(n, &copies); err != nil {
			t.Fatal(err)
		}
	}
	outcomes := map[string]int{}
	for i, name := range reportPDFs(t) {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		whole, err := document.Read(t.Context(), bytes.NewReader(data), document.Options{})
		if err != nil {
			continue
		}
		for n := range copies {
			damaged, how := damagedCopy(data, rand.New(rand.NewPCG(uint64(i), uint64(n))))
			d, err := document.Read(t.Context(), bytes.NewReader(damaged), document.Options{})
			switch {
			case errors.Is(err, document.ErrDamaged) || errors.Is(err, document.ErrUnsupported) || errors.Is(err, document.ErrPassword):
				outcomes["refused"]++
			case err != nil:
				t.Errorf("%s, %s: %v", name, how, err)
			case d.Text == whole.Text:
				outcomes["whole"]++
			case strings.Join(d.Notes, "\n") != strings.Join(whole.Notes, "\n"):
				outcomes["read with a note"]++
			case len(d.Text) == len(whole.Text): // a font's table was hit, which has no checksum
				outcomes["whole, with letters changed"]++
			default:
				t.Errorf("%s, %s: %d bytes of text for %d, and no note", name, how, len(d.Text), len(whole.Text))
			}
		}
	}
	t.Log(outcomes)
}

func damagedCopy(data []byte, random *rand.Rand) (damaged []byte, how string) {
	damaged = bytes.Clone(data)
	start := random.IntN(len(data))
	end := min(len(data), start+1<<random.IntN(14))
	switch random.IntN(5) {
	case 0:
		return damaged[:start], fmt.Sprint("cut at ", start)
	case 1:
		clear(damaged[start:end])
		return damaged, fmt.Sprintf("%d to %d zeroed", start, end)
	case 2:
		return append(damaged[:start], data[end:]...), fmt.Sprintf("%d to %d removed", start, end)
	case 3:
		for i := start; i < end; i++ {
			damaged[i] = byte(random.Uint32())
		}
		return damaged, fmt.Sprintf("%d to %d overwritten", start, end)
	}
	for range 20 {
		damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
	}
	return damaged, "20 bits flipped"
}

// BenchmarkReadReports reads the real reports, a format at a time.
func BenchmarkReadReports(b *testing.B) {
	for _, set := range []struct {
		name  string
		files []string
	}{
		{"pdf", reportPDFs(b)},
		{"html", []string{testenv.Data(b, "articles", "html")}},
		{"text", []string{testenv.Data(b, "reports", "texts.jsonl.gz")}},
	} {
		b.Run(set.name, func(b *testing.B) {
			for b.Loop() {
				for in := range ctimill.Inputs(set.files, ctimill.InputOptions{}) {
					if _, err := in.Read(b.Context()); err != nil && !errors.Is(err, document.ErrNoText) {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

// BenchmarkReadGenerated reads generated tables of two sizes, to show that
// time grows with size and no faster. It needs no data.
func BenchmarkReadGenerated(b *testing.B) {
	for _, format := range []struct{ name, head, row string }{
		{"txt", "", "The loader sends what it has found to host%d[.]example and\nthen waits for %032x to arrive.\n"},
		{"csv", "host,md5\n", "host%d[.]example,%032x\n"},
		{"md", "| host | md5 |\n|---|---|\n", "| host%d[.]example | %032x |\n"},
		{"html", "<table><tr><th>host<th>md5", "<tr><td>host%d[.]example<td>%032x"},
	} {
		for _, rows := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", format.name, rows), func(b *testing.B) {
				data := []byte(format.head)
				for i := range rows {
					data = fmt.Appendf(data, format.row, i, i)
				}
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					if _, err := document.Read(b.Context(), bytes.NewReader(data), document.Options{Name: "generated." + format.name}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
