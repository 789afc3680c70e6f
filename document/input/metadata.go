package input

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/plaintext"
)

// SidecarSuffix ends the name of the file that describes the one without it.
const SidecarSuffix = ".meta.json"

// metadata is what a row or a side file says of a document. It overrides what
// the document says of itself, but never loosens its marking.
type metadata struct {
	URL       string            `json:"url"`
	Title     string            `json:"title"`
	Publisher string            `json:"publisher"`
	TLP       string            `json:"tlp"`
	Type      string            `json:"content_type"` // as a server declared it
	Date      json.RawMessage   `json:"date"`         // a string, or a number such as Unix time
	DateKind  document.DateKind `json:"date_kind"`    // of a row that was written from a document
	others    string            // a line for each field, since any may state a marking
}

// A sidecar is a side file. The user writes it, so unlike a row it can correct a marking.
type sidecar struct {
	metadata
	Version  int     `json:"version"`
	ForceTLP *string `json:"force_tlp"`
}

// readSidecar returns what the side file of the named file says, if it has one.
func readSidecar(name string) (side sidecar, err error) {
	name += SidecarSuffix
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
		return side, nil
	} else if err != nil {
		return side, err
	}
	defer file.Close()
	data, err := plaintext.ReadAll(file, 1<<20)
	if err == nil {
		side.others, err = unmarshal(data, &side)
	}
	if err != nil {
		return side, fmt.Errorf("%s: %w", name, err)
	}
	if side.Version > 1 {
		return side, fmt.Errorf("%s has version %d, which needs a newer ctimill", name, side.Version)
	}
	return side, nil
}

// unmarshal reads a JSON object in any encoding into v, and returns a line for
// each field that may state a marking, other than the text.
func unmarshal(data []byte, v any) (others string, err error) {
	if data, err = plaintext.Decode(data, "text/plain"); err != nil {
		return "", err
	}
	var fields map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(data, v), json.Unmarshal(data, &fields)); err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains([]string{"text", "body", "url", "force_tlp", "tlp_evidence", "notes"}, key) {
			continue
		}
		var value any
		_ = json.Unmarshal(fields[key], &value) // it has been parsed once
		fmt.Fprintf(&lines, "%s: %v\n", key, value)
	}
	return lines.String(), nil
}

// describe gives d what m says of it.
func (m metadata) describe(d *document.Document) error {
	marking, err := document.ParseTLP(m.TLP)
	if err != nil {
		return err
	}
	d.Mark(marking, "tlp: "+m.TLP)
	d.MarkFrom(m.others)
	d.URL = cmp.Or(m.URL, d.URL)
	d.Title = cmp.Or(strings.TrimSpace(m.Title), d.Title)
	d.Publisher = cmp.Or(strings.TrimSpace(m.Publisher), d.Publisher)
	date := string(m.Date)
	if strings.HasPrefix(date, `"`) || date == "null" {
		date = ""
		if err := json.Unmarshal(m.Date, &date); err != nil {
			return err
		}
	}
	if strings.TrimSpace(date) != "" {
		if parsed, err := document.ParseDate(date); err != nil {
			d.Notes = append(d.Notes, "the date is ignored: "+err.Error())
		} else if !parsed.IsZero() {
			d.Date, d.DateKind = parsed, cmp.Or(m.DateKind, document.DateGiven)
		}
	}
	return nil
}

// describe gives d what the side file says of it.
func (s sidecar) describe(d *document.Document) error {
	if err := s.metadata.describe(d); err != nil || s.ForceTLP == nil {
		return err
	}
	marking, err := ParseCorrection(*s.ForceTLP)
	if err == nil {
		correct(d, marking)
	}
	return err
}

// ParseCorrection reads the marking that a user forces on a document: a level, or "none".
func ParseCorrection(s string) (document.TLP, error) {
	if s == "" {
		return "", errors.New("the forced marking is empty: give a level, or none")
	} else if strings.EqualFold(s, "none") {
		return "", nil
	}
	return document.ParseTLP(s)
}

// correct replaces the marking of d, and notes what that loosens.
func correct(d *document.Document, marking document.TLP) {
	if d.TLP.Compare(marking) > 0 && d.TLP != document.TLPClear {
		d.Notes = append(d.Notes, fmt.Sprintf("its marking was read as TLP:%s, and is loosened by the user", strings.ToUpper(string(d.TLP))))
	}
	d.CorrectTLP(marking)
}
