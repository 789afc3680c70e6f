package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/internal/testenv"
)

func lexicalAnalyzer(tb testing.TB) *ctimill.Analyzer {
	tb.Helper()
	a, err := ctimill.NewAnalyzer(tb.Context(), ctimill.Config{Encoder: ctimill.NoEncoder})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { a.Close() })
	return a
}

// repeatedExample returns a document made of so many copies of the example report.
func repeatedExample(b *testing.B, copies int) *document.Document {
	b.Helper()
	text, err := os.ReadFile("../examples/report.md")
	if err != nil {
		b.Fatal(err)
	}
	d, err := document.Read(b.Context(), bytes.NewReader(bytes.Repeat(text, copies)), document.Options{Name: "report.md"})
	if err != nil {
		b.Fatal(err)
	}
	return d
}

// BenchmarkAnalyze times the pipeline without an encoder, on generated input:
// copies of the example report.
func BenchmarkAnalyze(b *testing.B) {
	a := lexicalAnalyzer(b)
	for _, copies := range []int{1, 10, 100} {
		b.Run(fmt.Sprint("copies=", copies), func(b *testing.B) {
			d := repeatedExample(b, copies)
			b.SetBytes(int64(len(d.Text)))
			for b.Loop() {
				if _, err := a.Analyze(b.Context(), "", d); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkExport times each format on the example report.
func BenchmarkExport(b *testing.B) {
	r, err := lexicalAnalyzer(b).Analyze(b.Context(), "", repeatedExample(b, 1))
	if err != nil {
		b.Fatal(err)
	}
	for _, format := range export.Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				exportTo(b, io.Discard, format, r)
			}
		})
	}
}

func exportTo(tb testing.TB, out io.Writer, format export.Format, reports ...*ctimill.Report) {
	tb.Helper()
	if err := export.Write(out, format, export.Options{}, reports...); err != nil {
		tb.Fatal(err)
	}
}

// BenchmarkSTIXSchemas analyses the data sets' PDF reports and saved pages, and
// holds each object of their bundle to OASIS's schema for its type, in both
// versions. It reports the counts.
func BenchmarkSTIXSchemas(b *testing.B) {
	if os.Getenv("CTIMILL_DATA") == "" {
		b.Skip("needs the data sets: set CTIMILL_DATA")
	}
	a := lexicalAnalyzer(b)
	inputs := ctimill.Inputs([]string{testenv.Data(b, "reports", "pdf"), testenv.Data(b, "articles", "html")}, ctimill.InputOptions{})
	for b.Loop() {
		var reports []*ctimill.Report
		for r, err := range ctimill.MapInputs(b.Context(), inputs, 0, a.Analyze) {
			if errors.Is(err, document.ErrNoText) {
				b.Log(err)
			} else if err != nil {
				b.Error(err)
			} else {
				reports = append(reports, r)
			}
		}
		b.ReportMetric(float64(len(reports)), "reports")
		for name, version := range map[string]string{"stix": "2.1", "stix20": "2.0"} {
			format, _ := export.ParseFormat(name)
			var bundle bytes.Buffer
			exportTo(b, &bundle, format, reports...)
			b.ReportMetric(float64(checkSchemas(b, &bundle, testenv.Data(b, "knowledge", "stix", version))), "objects-"+version)
		}
	}
}

// checkSchemas validates the objects of a bundle, and returns their number.
func checkSchemas(b *testing.B, bundle io.Reader, dir string) int {
	b.Helper()
	compiler := jsonschema.NewCompiler()
	// STIX 2.0 matches URLs and processes with look-ahead, which Go lacks. Those patterns pass all.
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if strings.Contains(pattern, "(?=") {
			pattern = ""
		}
		return regexp.Compile(pattern)
	})
	ids := map[string]string{} // of each type's schema
	paths, _ := filepath.Glob(filepath.Join(dir, "schemas", "*", "*.json"))
	for _, path := range paths {
		var schema map[string]any
		data, err := os.ReadFile(path)
		if err := errors.Join(err, json.Unmarshal(data, &schema)); err != nil {
			b.Fatal(err)
		}
		id, _ := schema["$id"].(string)
		if err := compiler.AddResource(id, schema); err != nil {
			b.Fatal(err)
		}
		ids[strings.TrimSuffix(filepath.Base(path), ".json")] = id
	}
	var content struct{ Objects []map[string]any }
	if err := json.NewDecoder(bundle).Decode(&content); err != nil {
		b.Fatal(err)
	}
	for _, object := range content.Objects {
		schema, err := compiler.Compile(ids[fmt.Sprint(object["type"])])
		if err != nil {
			b.Fatal(err)
		}
		if err := schema.Validate(object); err != nil {
			b.Errorf("%s: %v", object["id"], err)
		}
	}
	return len(content.Objects)
}
