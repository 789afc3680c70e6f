package kg_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestVersion1(t *testing.T) {
	g, err := kg.Load("testdata/version1.kg")
	if err != nil {
		t.Fatal(err)
	}
	checkSample(t, g)
}

func TestFileKeepsEverything(t *testing.T) {
	g := open(t, sampleFiles...)
	decoded, err := kg.Decode(g.Encode())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "sources", decoded.Sources(), g.Sources())
}

func TestNewerOrDamagedFile(t *testing.T) {
	file := contents(t, "testdata/version1.kg")
	newer := bytes.Replace(file, []byte("graph\n\x01"), []byte("graph\n\x03"), 1)
	if _, err := kg.Decode(newer); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a newer file: got %v", err)
	}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{file[:i], flipped} {
			if _, err := kg.Decode(damaged); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestSaveReplacesOnlyGraphs(t *testing.T) {
	g, path := open(t, sampleFiles...), filepath.Join(t.TempDir(), "file")
	for range 2 {
		if err := g.Save(path); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(path, []byte("a,b,c"), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, "refused", g.Save(path) != nil, true)
	equal(t, "the file", string(contents(t, path)), "a,b,c")
}

// FuzzDecode mends the checksum, which would otherwise stop every input.
func FuzzDecode(f *testing.F) {
	file := contents(f, "testdata/version1.kg")
	f.Add(file[:len(file)-crc32.Size])
	file = open(f, sampleFiles...).Encode()
	f.Add(file[:len(file)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		g, err := kg.Decode(binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.ChecksumIEEE(body)))
		if err != nil {
			return
		}
		exercise(g)
		again, err := kg.Decode(g.Encode())
		if err != nil || !bytes.Equal(again.Encode(), g.Encode()) {
			t.Fatalf("the graph changed on saving: %v", err)
		}
	})
}

func TestUpdate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/rat.json" {
			_, _ = w.Write([]byte("Please sign in, or register, to go on"))
			return
		}
		http.FileServer(http.Dir("testdata")).ServeHTTP(w, r)
	}))
	defer server.Close()
	old := open(t, "testdata/triples.csv", "testdata/weaknesses.json")
	update := func(sources ...string) (*kg.Graph, error) {
		return old.Update(t.Context(), kg.UpdateOptions{Sources: sources, Mirror: server.URL + "/", Client: server.Client()})
	}
	g, err := update("attack-enterprise", "capec", "d3fend", "misp-threat-actor")
	if err != nil {
		t.Fatal(err)
	}
	checkSample(t, g)

	for source, want := range map[string]string{"attack-ics": "404", "misp-rat": "another kind of file", "attack": "unknown source"} {
		if _, err := update("capec", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
