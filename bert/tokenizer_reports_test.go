package bert_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/testenv"
)

// TestTokenizersOnReports compares ids and offsets with Hugging Face
// tokenizers' on 1,500 paragraphs of real reports, half of them not ASCII.
func TestTokenizersOnReports(t *testing.T) {
	python := testenv.Python(t)
	paragraphs := reportParagraphs(t, 750)
	input, err := json.Marshal(paragraphs)
	if err != nil {
		t.Fatal(err)
	}
	uncased := testenv.Encoder(t, "sentence-transformers/all-MiniLM-L6-v2")
	const cased = "testdata/tiny/distilbert"
	for _, dir := range []string{uncased, cased, "testdata/tiny/modernbert", testenv.Encoder(t, "FacebookAI/roberta-base")} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			cmd := exec.Command(python, "testdata/make_tokens.py", dir)
			cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
			want, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%d paragraphs, %d tokens", len(paragraphs), compareTokens(t, loadTokenizer(t, dir), paragraphs, want))
		})
	}
}

// reportParagraphs draws n ASCII paragraphs and n others from the reports.
func reportParagraphs(t *testing.T, n int) []string {
	f, err := os.Open(testenv.Data(t, "reports", "texts.jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	var ascii, other []string
	for rows := json.NewDecoder(unzipped); rows.More(); {
		var row struct{ Text string }
		if err := rows.Decode(&row); err != nil {
			t.Fatal(err)
		}
		for p := range strings.SplitSeq(row.Text, "\n\n") {
			switch {
			case len(p) < 100 || len(p) > 3000:
			case utf8.RuneCountInString(p) == len(p):
				ascii = append(ascii, p)
			default:
				other = append(other, p)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, list := range [][]string{ascii, other} {
		if len(list) < n {
			t.Fatalf("only %d paragraphs of a kind", len(list))
		}
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return slices.Concat(ascii[:n], other[:n])
}

func loadTokenizer(tb testing.TB, dir string) bert.Tokenizer {
	tb.Helper()
	tokenizer, err := bert.LoadTokenizer(dir)
	if err != nil {
		tb.Fatal(err)
	}
	return tokenizer
}

// compareTokens holds a tokenizer to the output of make_tokens.py, and returns
// the number of tokens.
func compareTokens(t *testing.T, tokenizer bert.Tokenizer, texts []string, reference []byte) (count int) {
	t.Helper()
	lines := json.NewDecoder(bytes.NewReader(reference))
	for _, text := range texts {
		var want, got [][3]int
		if err := lines.Decode(&want); err != nil {
			t.Fatal(err)
		}
		for _, token := range tokenizer.Tokenize(text) {
			got = append(got, [3]int{int(token.ID), token.Start, token.End})
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+q:\n got %v\nwant %v", text, got, want)
		}
		count += len(want)
	}
	return count
}
