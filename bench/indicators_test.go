package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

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
