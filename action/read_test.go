package action_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ctimill/ctimill/action"
)

const goodRow = `{"doc":"7","text":"Café runs it","spans":[{"start":6,"end":10,"label":"Action"}],"techniques":["T1057"]}`

func TestRowsAsUsersSaveThem(t *testing.T) {
	want := []action.Row{{Doc: "7", Text: "Café runs it", Spans: []action.Span{{Start: 6, End: 10, Label: action.LabelAction}}, Techniques: []string{"T1057"}}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goodRow + "\r\n")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(goodRow))
	_ = w.Close()
	for name, content := range map[string]string{
		"plain":       goodRow,
		"BOM, CRLF":   "\ufeff\r\n" + goodRow + "\r\n\r\n",
		"UTF-16":      utf16,
		"gzip":        zipped.String(),
		"letter case": strings.NewReplacer("Action", "ACTION", "T1057", " t1057", `"7"`, "7").Replace(goodRow),
	} {
		d, err := action.ReadDataset(writeFile(t, "rows.txt", content), toyGraph())
		if err != nil || !reflect.DeepEqual(d.Rows, want) {
			t.Errorf("%s: %+v, %v", name, d.Rows, err)
		}
	}
}

func TestBadRowIsNamedByLine(t *testing.T) {
	for row, want := range map[string]string{
		`{"text": "a"`:                        "not one JSON object",
		`{"text": "a"} {"text": "b"}`:         "not one JSON object",
		`{"doc": "a"}`:                        `no "text"`,
		`{"text":"a","techniques":"T1057"}`:   `"techniques" cannot be a JSON string`,
		`{"text":"a","techniques":["S9001"]}`: "not the id of a technique",
		"{\"text\":\"caf\xe9\"}":              "not UTF-8",
		`{"text":"é","spans":[{"start":0,"end":1,"label":"Action"}]}`:     "count UTF-8 bytes",
		`{"text":"a","spans":[{"start":0,"end":2,"label":"Action"}]}`:     "outside the text",
		`{"text":"a","relations":[{"type":"ActionObj","from":0,"to":1}]}`: "the row has 0",
	} {
		path := writeFile(t, "rows.jsonl", goodRow+"\n\n"+row)
		if _, err := action.ReadDataset(path, toyGraph()); err == nil || !strings.HasPrefix(err.Error(), path+":3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", row, err, want)
		}
	}
}

func TestCoNLL(t *testing.T) {
	path := writeFile(t, "a.conll", "-DOCSTART- O\r\n\r\nIt\tPRP\tB-Entity\r\nwipes B-Action\nall B-Entity\nlogs I-Entity\n\n\nOh O\n-DOCSTART-\nsee I-Action\n")
	d, err := action.ReadDataset(path, toyGraph())
	want := []action.Row{
		{Doc: path + "#1", Text: "It wipes all logs", Spans: []action.Span{{Start: 0, End: 2, Label: "Entity"}, {Start: 3, End: 8, Label: "Action"}, {Start: 9, End: 17, Label: "Entity"}}},
		{Doc: path + "#1", Text: "Oh", Spans: []action.Span{}},
		{Doc: path + "#2", Text: "see", Spans: []action.Span{{Start: 0, End: 3, Label: "Action"}}},
	}
	if err != nil || !reflect.DeepEqual(d.Rows, want) {
		t.Errorf("%+v, %v", d.Rows, err)
	}
	if _, err := action.ReadDataset(writeFile(t, "b", "It O\nwipes verb\n"), toyGraph()); err == nil || !strings.Contains(err.Error(), "b:2: ") {
		t.Error(err)
	}
}

func FuzzReadDataset(f *testing.F) {
	f.Add(goodRow)
	f.Add("It B-Entity\nran I-Action\n\n-DOCSTART-\n")
	g, path := toyGraph(), writeFile(f, "rows", "")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		d, err := action.ReadDataset(path, g)
		for _, row := range d.Rows {
			for _, s := range row.Spans {
				if err == nil && (s.Start < 0 || s.Start >= s.End || s.End > len(row.Text)) {
					t.Errorf("span %v in %q", s, row.Text)
				}
			}
		}
	})
}
