package input

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/ctimill/ctimill/document"
)

// sidecarSuffix ends the name of the file that describes the one without it.
const sidecarSuffix = ".meta.json"

// metadata is what a row or a sidecar says of a document. It overrides what
// the document says of itself, but never loosens its marking.
type metadata struct {
	URL       string          `json:"url"`
	Title     string          `json:"title"`
	Publisher string          `json:"publisher"`
	TLP       string          `json:"tlp"`
	Type      string          `json:"content_type"` // as a server declared it
	Date      json.RawMessage `json:"date"`         // a string, or a number such as Unix time
}

// readSidecar returns what the sidecar of the named file says, if it has one.
func readSidecar(name string) (metadata, error) {
	name += sidecarSuffix
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
		return metadata{}, nil
	} else if err != nil {
		return metadata{}, err
	}
	defer file.Close()
	var sidecar struct {
		Version int `json:"version"`
		metadata
	}
	if err := json.NewDecoder(io.LimitReader(file, 1<<20)).Decode(&sidecar); err != nil {
		return metadata{}, fmt.Errorf("%s: %w", name, err)
	}
	if sidecar.Version > 1 {
		return metadata{}, fmt.Errorf("%s has version %d, which needs a newer ctimill", name, sidecar.Version)
	}
	return sidecar.metadata, nil
}

// read reads the document that m describes.
func (m metadata) read(ctx context.Context, r io.Reader, opts document.Options) (*document.Document, error) {
	marking, err := document.ParseTLP(m.TLP)
	if err != nil {
		return nil, err
	}
	opts.URL, opts.ContentType = m.URL, m.Type
	d, err := document.Read(ctx, r, opts)
	if err != nil {
		return nil, err
	}
	d.URL, d.TLP = cmp.Or(m.URL, d.URL), d.TLP.Stricter(marking)
	d.Title = cmp.Or(strings.TrimSpace(m.Title), d.Title)
	d.Publisher = cmp.Or(strings.TrimSpace(m.Publisher), d.Publisher)
	date := string(m.Date)
	if strings.HasPrefix(date, `"`) || date == "null" {
		date = ""
		if err := json.Unmarshal(m.Date, &date); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(date) != "" {
		if parsed, err := document.ParseDate(date); err != nil {
			d.Notes = append(d.Notes, err.Error())
		} else if !parsed.IsZero() {
			d.Date = parsed
		}
	}
	return d, nil
}
