package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var binary = flag.String("binary", "", "the ctimill that BenchmarkCommand times (default one built from this checkout)")

// A program is the command, with caches of its own.
type program struct{ path, cache string }

func newProgram(b *testing.B) program {
	p := program{*binary, b.TempDir()}
	if p.path == "" {
		p.path = filepath.Join(b.TempDir(), "ctimill.exe")
		if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", p.path, "../cmd/ctimill").CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	return p
}

func (p program) command(b *testing.B, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), p.path, args...)
	cmd.Env = append(os.Environ(), "CTIMILL_CACHE="+p.cache, "HF_HUB_OFFLINE=1")
	return cmd
}

func (p program) run(b *testing.B, input string, args ...string) {
	var messages bytes.Buffer
	cmd := p.command(b, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), io.Discard, &messages
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v: %s", args, err, &messages)
	}
}

// time runs the program once to fill its caches, and then against the clock.
func (p program) time(b *testing.B, input string, args ...string) {
	p.run(b, input, args...)
	for b.Loop() {
		p.run(b, input, args...)
	}
}

// BenchmarkCommand times whole processes, each on one item and on many. With no
// encoder in CTIMILL_ENCODERS, embed gets a toy one, and tag and analyze none.
func BenchmarkCommand(b *testing.B) {
	p := newProgram(b)
	embedder := filepath.Join(os.Getenv("CTIMILL_ENCODERS"), encoders[0].name)
	tagger := embedder
	if os.Getenv("CTIMILL_ENCODERS") == "" {
		b.Log("on a toy encoder or none: CTIMILL_ENCODERS is not set")
		embedder, tagger = "../bert/testdata/tiny/bert", "none"
	}
	for _, n := range []int{1, 1000} {
		sentences := speedSentences(b, n)
		b.Run(fmt.Sprint("embed/lines=", n), func(b *testing.B) {
			p.time(b, strings.Join(sentences, "\n"), "embed", "--encoder", embedder)
		})
		b.Run(fmt.Sprint("tag/rows=", n), func(b *testing.B) { p.time(b, rowsOf(b, sentences), "tag", "--encoder", tagger) })
	}
	b.Run("embed/answer", func(b *testing.B) { p.timeAnswers(b, "embed", "--encoder", embedder) })
	b.Run("analyze/reports=1", func(b *testing.B) { p.time(b, "", "analyze", "--encoder", tagger, "../examples/report.md") })

	for _, n := range []int{1, 100} {
		reports, file := exampleCopies(b, n), filepath.Join(b.TempDir(), "store.db")
		for _, name := range []string{"classify", "iocs"} {
			b.Run(fmt.Sprintf("%s/reports=%d", name, n), func(b *testing.B) { p.time(b, "", name, reports) })
		}
		for _, args := range [][]string{{"search", "T1059"}, {"correlate"}, {"export", "--format", "stix"}} {
			b.Run(fmt.Sprintf("%s/reports=%d", args[0], n), func(b *testing.B) {
				p.run(b, "", "analyze", "--encoder", "none", "--store", file, reports)
				p.time(b, "", append(args, "--store", file)...)
			})
		}
		b.Run(fmt.Sprint("collect/articles=", n), func(b *testing.B) { p.timeCollecting(b, n) })
	}
}

// timeAnswers writes a line to a running program, and waits for a line in return.
func (p program) timeAnswers(b *testing.B, args ...string) {
	cmd := p.command(b, args...)
	in, err := cmd.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	answers := bufio.NewScanner(out)
	ask := func() {
		if _, err := fmt.Fprintln(in, shortSentence); err != nil || !answers.Scan() {
			b.Fatal("no answer: ", err)
		}
	}
	ask()
	for b.Loop() {
		ask()
	}
	in.Close()
	if err := cmd.Wait(); err != nil {
		b.Fatal(err)
	}
}

// timeCollecting follows a blog on this machine into an empty folder, with next to no delay.
func (p program) timeCollecting(b *testing.B, articles int) {
	text := "<p>" + strings.Join(speedSentences(b, 100), "<p>")
	routes := http.NewServeMux()
	routes.HandleFunc("/feed", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss version="2.0"><channel>`)
		for i := range articles {
			fmt.Fprintf(w, "<item><link>/posts/%d</link></item>", i)
		}
		fmt.Fprint(w, "</channel></rss>")
	})
	for i := range articles {
		routes.HandleFunc(fmt.Sprint("/posts/", i), func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<!doctype html><title>Post %d</title><article><h1>Post %[1]d</h1>%s</article>", i, text)
		})
	}
	blog := httptest.NewServer(routes)
	defer blog.Close()
	for b.Loop() {
		dir := b.TempDir()
		p.run(b, "", "collect", "--delay", "1ns", "--out", dir, blog.URL+"/feed")
		if saved, _ := filepath.Glob(filepath.Join(dir, "*", "*.html")); len(saved) != articles {
			b.Fatalf("saved %d articles of %d", len(saved), articles)
		}
	}
}

// rowsOf returns the input of tag, with a hundred sentences to a report.
func rowsOf(b *testing.B, sentences []string) string {
	var rows strings.Builder
	for i, text := range sentences {
		if err := json.NewEncoder(&rows).Encode(map[string]string{"doc": fmt.Sprint(i / 100), "text": text}); err != nil {
			b.Fatal(err)
		}
	}
	return rows.String()
}

// exampleCopies returns a folder of copies of the example report, which differ in their last line.
func exampleCopies(b *testing.B, n int) string {
	dir := b.TempDir()
	text, err := os.ReadFile("../examples/report.md")
	for i := 0; i < n && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".md")), fmt.Appendf(nil, "%s\nThis is copy %d.\n", text, i), 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
	return dir
}
