package bert_test

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/testenv"
)

// architectures have a tiny checkpoint each.
var architectures = []string{"bert", "distilbert", "roberta", "mpnet", "modernbert"}

// eachGoldenEncoder runs test on every encoder that has golden files. It is
// given the encoder's folder, and the files' path without the extension.
func eachGoldenEncoder(t *testing.T, test func(t *testing.T, dir, golden string)) {
	for _, name := range architectures {
		t.Run("tiny-"+name, func(t *testing.T) { test(t, "testdata/tiny/"+name, "testdata/golden/tiny-"+name) })
	}
	for _, id := range []string{
		"sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased",
		"distilbert/distilbert-base-uncased", "FacebookAI/roberta-base",
	} {
		t.Run(path.Base(id), func(t *testing.T) { test(t, testenv.Encoder(t, id), "testdata/golden/"+path.Base(id)) })
	}
	for _, name := range []string{"all-mpnet-base-v2", "ModernBERT-base"} {
		testenv.IfPulled(t, name, func(t *testing.T, dir string) { test(t, dir, "testdata/golden/"+name) })
	}
}

func readTestFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func goldenTexts(tb testing.TB) (texts []string) {
	if err := json.Unmarshal(readTestFile(tb, "testdata/texts.json"), &texts); err != nil {
		tb.Fatal(err)
	}
	return texts
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTokensEqualHuggingFaces(t *testing.T) {
	eachGoldenEncoder(t, func(t *testing.T, dir, golden string) {
		compareTokens(t, loadTokenizer(t, dir), goldenTexts(t), readTestFile(t, golden+".tokens"))
	})
}

func TestEveryFormOfTokenizerFileGivesTheSame(t *testing.T) {
	asIs := func(s string) string { return s }
	notepad := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	powerShell := func(s string) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune(notepad(s))) {
			b = append(b, byte(unit), byte(unit>>8))
		}
		return string(b)
	}
	for _, form := range [][]string{
		{"bert", "vocab.txt"}, {"bert", "tokenizer.json"},
		{"distilbert", "vocab.txt", "tokenizer_config.json"}, {"distilbert", "tokenizer.json"},
		{"distilbert", "vocab.txt", "tokenizer.json"},
		{"roberta", "vocab.json", "merges.txt"}, {"roberta", "tokenizer.json"},
	} {
		t.Run(strings.Join(form, ","), func(t *testing.T) {
			for _, save := range []func(string) string{asIs, notepad, powerShell} {
				files := map[string]string{}
				for _, name := range form[1:] {
					files[name] = save(string(readTestFile(t, filepath.Join("testdata/tiny", form[0], name))))
				}
				compareTokens(t, loadTokenizer(t, folderOf(t, files)), goldenTexts(t), readTestFile(t, "testdata/golden/tiny-"+form[0]+".tokens"))
			}
		})
	}
}

func TestUnusableTokenizersAreRefusedByName(t *testing.T) {
	const vocab = "[UNK]\n[CLS]\n[SEP]\n"
	for want, files := range map[string]map[string]string{
		"no tokenizer":          {},
		`no "[CLS]"`:            {"vocab.txt": ""},
		"tokenizer_config.json": {"vocab.txt": vocab, "tokenizer_config.json": "{"},
		`"cobalt"`:              {"vocab.txt": vocab, "tokenizer_config.json": `{"added_tokens_decoder":{"3":{"content":"cobalt"}}}`},
		`"beacon"`:              {"vocab.txt": vocab, "added_tokens.json": `{"beacon":3}`},
		`"Unigram"`:             {"tokenizer.json": `{"model":{"type":"Unigram","vocab":[["a",0]]}}`},
		"merges.txt":            {"vocab.json": "{}"},
		"has the id 2000000000": {"vocab.json": `{"a":2000000000}`, "merges.txt": ""},
		"two pieces":            {"vocab.json": `{"a":0,"b":0}`, "merges.txt": ""},
		"merge 1":               {"vocab.json": string(readTestFile(t, "testdata/tiny/roberta/vocab.json")), "merges.txt": "no such"},
	} {
		dir := folderOf(t, files)
		if _, err := bert.LoadTokenizer(dir); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want the folder and %s", err, want)
		}
	}
}

// checkTokens holds a tokenizer to what [bert.Tokenizer] promises for any text.
func checkTokens(t rapid.TB, tokenizer bert.Tokenizer, text string) []bert.Token {
	isBoundary := map[int]bool{len(text): true}
	for i := range text {
		isBoundary[i] = true
	}
	open, shut := tokenizer.Delimiters()
	tokens, covered := tokenizer.Tokenize(text), make([]bool, len(text))
	var last bert.Token
	for _, token := range tokens {
		if tokenizer.Piece(token.ID) == "" || token.ID == open || token.ID == shut {
			t.Fatalf("%q: %v is no ordinary piece", text, token)
		}
		if !isBoundary[token.Start] || !isBoundary[token.End] || token.Start > token.End || token.Start < last.Start || token.End < last.End {
			t.Fatalf("%q: %v after %v", text, token, last)
		}
		for i := token.Start; i < token.End; i++ {
			covered[i] = true
		}
		last = token
	}
	for i := range len(text) {
		if ' ' < text[i] && text[i] <= '~' && !covered[i] {
			t.Fatalf("%q: byte %d is in no token", text, i)
		}
	}
	return tokens
}

// checkLossless spells byte-level tokens out again.
func checkLossless(t rapid.TB, tokenizer bert.Tokenizer, text string) {
	var unprintable, got []byte
	for b := range 256 {
		if b <= ' ' || 0x7f <= b && b <= 0xa0 || b == 0xad {
			unprintable = append(unprintable, byte(b))
		}
	}
	for _, token := range checkTokens(t, tokenizer, text) {
		for _, r := range tokenizer.Piece(token.ID) {
			if r >= 0x100 {
				r = rune(unprintable[r-0x100])
			}
			got = append(got, byte(r))
		}
	}
	if string(got) != text {
		t.Fatalf("%q came back as %q", text, got)
	}
}

func TestTokenizerProperties(t *testing.T) {
	words := strings.Fields(strings.Join(goldenTexts(t), " "))
	part := rapid.OneOf(rapid.SampledFrom(words), rapid.String(), rapid.SampledFrom([]string{" ", "\n", "\xff", "\xe2\x80"}))
	texts := rapid.Map(rapid.SliceOf(part), func(parts []string) string { return strings.Join(parts, "") })
	wordPieces := []bert.Tokenizer{loadTokenizer(t, "testdata/tiny/bert"), loadTokenizer(t, "testdata/tiny/distilbert")}
	bpe := loadTokenizer(t, "testdata/tiny/roberta")
	rapid.Check(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		checkLossless(t, bpe, a)
		for _, tokenizer := range wordPieces {
			// What stands beyond a space changes nothing.
			want := checkTokens(t, tokenizer, a)
			for _, token := range tokenizer.Tokenize(b) {
				want = append(want, bert.Token{ID: token.ID, Start: token.Start + len(a) + 1, End: token.End + len(a) + 1})
			}
			if got := tokenizer.Tokenize(a + " " + b); !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

// Merging or matching in quadratic time would not finish these.
func TestTokenizersTakeHugeWords(t *testing.T) {
	for _, unit := range []string{"a", "é", "\u0301", " "} {
		text := strings.Repeat(unit, 200_000)
		checkLossless(t, loadTokenizer(t, "testdata/tiny/roberta"), text)
		if n := len(loadTokenizer(t, "testdata/tiny/bert").Tokenize(text)); n > 1 {
			t.Errorf("%d characters gave %d tokens", utf8.RuneCountInString(text), n)
		}
	}
}

func FuzzWordPiece(f *testing.F) {
	for _, text := range goldenTexts(f) {
		f.Add(text)
	}
	uncased, cased := loadTokenizer(f, "testdata/tiny/bert"), loadTokenizer(f, "testdata/tiny/distilbert")
	f.Fuzz(func(t *testing.T, text string) {
		checkTokens(t, uncased, text)
		checkTokens(t, cased, text)
	})
}

func FuzzBPE(f *testing.F) {
	for _, text := range goldenTexts(f) {
		f.Add(text)
	}
	tokenizer := loadTokenizer(f, "testdata/tiny/roberta")
	f.Fuzz(func(t *testing.T, text string) { checkLossless(t, tokenizer, text) })
}

func BenchmarkLoadTokenizer(b *testing.B) {
	for _, id := range []string{"sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base"} {
		b.Run(path.Base(id), func(b *testing.B) {
			dir := testenv.Encoder(b, id)
			for b.Loop() {
				loadTokenizer(b, dir)
			}
		})
	}
}
