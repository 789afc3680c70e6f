package action_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/action"
)

func TestSaveAndOpen(t *testing.T) {
	m, dir := keptModel(t), filepath.Join(t.TempDir(), "new")
	if err := m.Save(dir); err != nil {
		t.Fatal(err)
	}
	opened, err := action.OpenModel(dir)
	if err != nil {
		t.Fatal(err)
	}
	if opened.ID() != m.ID() || opened.Encoder().SHA256 != "sum-1" || opened.Settings().Rank != 4 {
		t.Errorf("%s, %+v, %+v", opened.ID(), opened.Encoder(), opened.Settings())
	}
}

func TestBadModelIsRefused(t *testing.T) {
	data, err := os.ReadFile(filepath.Join("testdata", "v1", "techniques.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(data)
	flipped[len(flipped)-1000] ^= 1
	for _, c := range []struct {
		data []byte
		want string
	}{
		{flipped, "damaged"},
		{bytes.Replace(data, []byte("T1113"), []byte("T1114"), 1), "damaged"},
		{data[:len(data)/2], ""},
		{nil, ""},
		{bytes.Replace(data, []byte(`"version":"1"`), []byte(`"version":"3"`), 1), "upgrade ctimill"},
		{bytes.Replace(data, []byte("action model"), []byte("others model"), 1), "no ctimill action model"},
	} {
		path := writeFile(t, "techniques.safetensors", string(c.data))
		if _, err := action.OpenModel(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want the path and %q", err, c.want)
		}
	}
}
