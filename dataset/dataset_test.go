package dataset

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/internal/testenv"
)

// checkout writes invented files, in their publisher's layout, to a new folder.
func checkout(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func unpacked(t *testing.T, path string) string {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(z)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func checkFile(t *testing.T, s Split, rows ...string) {
	t.Helper()
	path, err := s.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if got, want := unpacked(t, path), strings.Join(rows, "\n")+"\n"; got != want {
		t.Errorf("%s:\n got %swant %s", s.Name, got, want)
	}
}

func TestTRAM2(t *testing.T) {
	tram := checkout(t, map[string]string{
		"data/tram2-data/single_label.json":            `[{"text": "dumps keys ", "label": "T9001", "doc_title": "A"}]`,
		"data/training/tram2_data/mjson_files/B.mjson": `{"signal": "Quiet day."}`,
		"data/training/tram2_data/mjson_files/A.mjson": `{"signal": "Zoë’s tool\n\ndumps keys. It leaves.", "asets": [
			{"type": "lex", "annots": [[0, 3]]}, {"type": "Key Dumping (T9001.001)", "annots": [[12, 26, "a comment"]]}]}`,
	})
	sok := checkout(t, map[string]string{
		"datasets/MITRE TRAM2/test_split.json": `[{"doc_title": "B", "cti_report": ["Quiet day."], "label": [[]]}]`,
		"datasets/MITRE TRAM2/train_split.json": `[{"doc_title": "Copy of B", "cti_report": ["Quiet day."], "label": [[]]},
			{"doc_title": "A", "cti_report": ["Zoë’s tool dumps keys. ", "It leaves.", "Not there."], "label": [["T9001"], [], []]}]`,
	})
	splits, err := TRAM2(tram, sok)
	if err != nil {
		t.Fatal(err)
	}
	checkFile(t, splits[0],
		`{"doc":"A","text":"Zoë’s tool dumps keys.","spans":[{"start":14,"end":25,"label":"Technique","technique":"T9001.001"}],"techniques":["T9001"]}`,
		`{"doc":"A","text":"It leaves.","spans":[{"start":0,"end":2,"label":"Technique","technique":"T9001.001"}],"techniques":[]}`,
		`{"doc":"A","text":"Not there.","techniques":[]}`)
	checkFile(t, splits[2], `{"doc":"B","text":"Quiet day.","spans":[],"techniques":[]}`)
	checkFile(t, splits[3], `{"doc":"A","text":"dumps keys","techniques":["T9001"]}`)
}

func TestAnnoCTR(t *testing.T) {
	splits, err := AnnoCTR(checkout(t, map[string]string{
		"AnnoCTR/text/train/a.txt": "", "AnnoCTR/text/dev/a.txt": "", "AnnoCTR/text/test/a.txt": "",
		"AnnoCTR/all/ner_json/a.json": `{"text": "Skerrit dumps keys.", "tokens": ["Skerrit", "dumps", "keys", "."],
			"ne_tags": ["O","O","O","O"], "nc_tags": ["O","O","O","O"], "te_tags": ["O","O","O","O"],
			"ce_tags": ["B-MALWARE","O","O","O"], "ci_tags": ["O","B-TECHNIQUE","I-TECHNIQUE","O"]}`,
		"AnnoCTR/all/linking_mitre_only/a.json": `
			{"mention": "Skerrit", "_context_right": " dumps keys.", "entity_class": "CE", "entity_type": "MALWARE", "label_link": "https://attack.mitre.org/software/S9001"}
			{"_context_left": "Skerrit ", "mention": "dumps keys", "_context_right": ".", "entity_class": "CI", "entity_type": "TECHNIQUE", "label_link": "https://attack.mitre.org/techniques/T9001/001"}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	checkFile(t, splits[1], `{"doc":"a","text":"Skerrit dumps keys.","spans":[{"start":0,"end":7,"label":"MALWARE","attack_id":"S9001"},`+
		`{"start":8,"end":18,"label":"TECHNIQUE","implicit":true,"technique":"T9001.001"}],"techniques":["T9001.001"]}`)
}

func TestMalwareTextDB(t *testing.T) {
	read := func(annotations string) ([]Split, error) {
		files := make(map[string]string)
		for _, split := range []string{"train", "dev", "test_1", "test_2", "test_3"} {
			dir := "data/MalwareTextDB-2.0/data/" + split
			files[dir+"/tokenized/a.tokens"] = "It B-Entity\nhides B-Action\n\" O\nkeys B-Entity\n\" O\n. O\n \nDone O\n"
			files[dir+"/annotations/a.txt"] = "🦊🦊🦊 It <footer>page 1</footer>\nhides “keys”. Done"
			files[dir+"/annotations/a.ann"] = annotations
		}
		return MalwareTextDB(checkout(t, files))
	}
	splits, err := read("T1\tSubject 7 9\tIt\nT2\tAction 34 39\thides\nT3\tObject 41 43;43 45\tkeys\n" +
		"R1\tSubjAction Subject:T1 Action:T2\t\nR2\tActionObj Action:T2 Object:T3\t\nR3\tCoRefer Referer:T1 Canonical:T3\t\nA1\tCapability T2 001:hide\n")
	if err != nil {
		t.Fatal(err)
	}
	checkFile(t, splits[4], `{"doc":"a","text":"It hides \"keys\".","spans":[{"start":0,"end":2,"label":"Entity"},`+
		`{"start":3,"end":8,"label":"Action","maec":["Capability/001:hide"]},{"start":10,"end":14,"label":"Entity"}],`+
		`"relations":[{"type":"SubjAction","from":0,"to":1},{"type":"ActionObj","from":1,"to":2}]}`,
		`{"doc":"a","text":"Done","spans":[],"relations":[]}`)

	if _, err := read("\nT1\tSubject 7 900\tIt\n"); err == nil || !strings.Contains(err.Error(), "a.ann: line 2") {
		t.Errorf("a mark outside the text: got %v", err)
	}
}

// TestPublishedSets converts the publishers' files, and holds the result to the
// counts in docs/datasets.md.
func TestPublishedSets(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"tram", "sok", "annoctr", "malwaretextdb"} {
		archive := testenv.Data(t, "labelled", "upstream", name+".tar.xz")
		if out, err := exec.Command(testenv.Program(t, "tar"), "-xf", archive, "-C", dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	got := make(map[string][4]int)
	add := func(splits []Split, err error) {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range splits {
			reports, positive, spans := make(map[string]bool), 0, 0
			for _, row := range s.Rows {
				reports[row.Doc], spans = true, spans+len(row.Spans)
				if len(row.Techniques) > 0 || row.Techniques == nil && len(row.Spans) > 0 {
					positive++
				}
			}
			got[s.Name] = [4]int{len(reports), len(s.Rows), positive, spans}
		}
	}
	add(TRAM2(filepath.Join(dir, "tram"), filepath.Join(dir, "sok")))
	add(AnnoCTR(filepath.Join(dir, "annoctr")))
	add(MalwareTextDB(filepath.Join(dir, "malwaretextdb")))
	for name, want := range map[string][4]int{
		"tram2/train": {96, 11871, 2555, 3568}, "tram2/dev": {23, 3293, 665, 898}, "tram2/test": {31, 3820, 813, 1111},
		"tram2-phrases/train": {96, 3248, 3248, 0}, "tram2-phrases/dev": {22, 786, 786, 0}, "tram2-phrases/test": {30, 1018, 1018, 0},
		"annoctr/train": {70, 7570, 1502, 7937}, "annoctr/dev": {16, 1550, 337, 1926}, "annoctr/test": {34, 3059, 762, 3384},
		"malwaretextdb/train": {65, 9435, 2204, 12088}, "malwaretextdb/dev": {5, 1213, 79, 455}, "malwaretextdb/test": {5, 618, 90, 453},
		"malwaretextdb/test2": {5, 668, 79, 361}, "malwaretextdb/test3": {5, 995, 87, 410},
	} {
		if got[name] != want {
			t.Errorf("%s: %v reports, rows, positive rows and spans, want %v", name, got[name], want)
		}
	}
}
