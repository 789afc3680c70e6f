package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
)

// readFolder writes names and contents, given in turn, into a folder, and sums up each input of it.
func readFolder(t *testing.T, opts Options, files ...string) (got []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for in := range All([]string{"."}, opts) {
		if d, err := in.Read(t.Context()); err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, strings.TrimSpace(fmt.Sprint(in.Source, " ", d.Title, " ", d.TLP)))
		}
	}
	return got
}

func TestFiles(t *testing.T) {
	const rows = `{"text": "One", "title": "First"}` + "\n" + `{"text": "Two", "tlp": "red"}`
	for _, c := range []struct {
		name        string
		files, want []string
	}{
		{"a side file covers every row", []string{"a.jsonl", rows, "a.jsonl.meta.json", `{"tlp": "TLP:AMBER", "title": "All"}`}, []string{"a.jsonl:1 First amber", "a.jsonl:2 All red"}},
		{"so does the file's name", []string{"tlp-green.jsonl", rows}, []string{"tlp-green.jsonl:1 First green", "tlp-green.jsonl:2 Two red"}},
		{"a side file with a byte-order mark", []string{"a.txt", "One", "a.txt.meta.json", "\ufeff" + `{"tlp": "red"}`}, []string{"a.txt One red"}},
		{"a side file in Windows-1252", []string{"a.txt", "One", "a.txt.meta.json", "{\"title\": \"Caf\xe9\"}"}, []string{"a.txt Café"}},
		{"a side file loosens nothing", []string{"a.txt", "One\nTLP:RED", "a.txt.meta.json", `{"tlp": "clear"}`}, []string{"a.txt One red"}},
		{"unless it forces", []string{"a.txt", "One\nTLP:RED", "a.txt.meta.json", `{"force_tlp": "clear"}`}, []string{"a.txt One clear"}},
		{"which a row cannot", []string{"a.jsonl", `{"text": "One\nTLP:RED", "force_tlp": "clear"}`}, []string{"a.jsonl:1 One red"}},
		{"any field of a row marks it", []string{"a.jsonl", `{"text": "One", "tags": ["tlp:red"]}` + "\n" + `{"text": "Two", "tlp_level": "Amber"}`}, []string{"a.jsonl:1 One red", "a.jsonl:2 Two amber"}},
		{"an array", []string{"a.json", "[\n" + strings.Replace(rows, "\n", ",\n", 1) + "\n]"}, []string{"a.json:1 First", "a.json:2 Two red"}},
		{"one row on several lines", []string{"a.json", "{\n\"body\": \"One\",\n\"tlp\": \"red\"\n}"}, []string{"a.json:1 One red"}},
		{"a text file that is one row", []string{"a.txt", `{"body": "One"}`}, []string{"a.txt One"}},
		{"an array that is cut short", []string{"a.json", `[{"text": "One"}`}, []string{"a.json:1 One", "a.json: damaged JSON after row 1: EOF"}},
		{"records without a text", []string{"a.json", `[{"host": "a.example"}, {"host": "b.example"}]`}, []string{"a.json a.json"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := readFolder(t, Options{}, c.files...); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestUserMarksAboveASideFile(t *testing.T) {
	got := readFolder(t, Options{TLP: document.TLPAmber}, "a.txt", "One\nTLP:RED", "a.txt.meta.json", `{"force_tlp": "none"}`, "b.txt", "Two\nTLP:RED")
	if want := []string{"a.txt One amber", "b.txt Two red"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFolderSaysWhatItPassesOver(t *testing.T) {
	var passed []string
	opts := Options{PassedOver: func(_ string, paths []string) { passed = paths }}
	got := readFolder(t, opts, "a.EML", "Subject: One\n\nText", "a.EML.meta.json", "{}", "b.rtf", "", "c.meta.json", "{}", ".hidden", "")
	if !slices.Equal(got, []string{"a.EML One"}) || filepath.Join(passed...) != filepath.Join("b.rtf", "c.meta.json") {
		t.Error(got, passed)
	}
}
