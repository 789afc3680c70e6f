// Package articleset reads labelled articles in the forms that users keep them.
package articleset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
)

// A Set names labelled articles. Every name is an input of [input.All].
type Set struct {
	Threats, Others []string // all their documents have that label
	// Inputs get their labels from Table, or else from the "threat" of their rows.
	Inputs []string
	Table  Table
}

// A label is what is known of an article besides its text.
type label struct {
	threat bool
	site   string
}

// Read yields the articles in order, or for each that cannot be read or has no
// label an error. A document that comes again is left out, since it could be on
// both sides of a fold; if its label differs, that is an error.
func (s Set) Read(ctx context.Context, opts input.Options, workers int) iter.Seq2[article.Example, error] {
	type result struct {
		article.Example
		source, sha256 string
	}
	return func(yield func(article.Example, error) bool) {
		seen := make(map[string]result)
		for group, names := range [][]string{s.Threats, s.Others, s.Inputs} {
			var rows sync.Map // by source
			inputs := func(yield func(input.Input) bool) {
				for in := range input.All(names, opts) {
					var r row
					_ = json.Unmarshal(in.Row, &r) // reading the input reports a bad row
					if rows.Store(in.Source, r); !yield(in) {
						return
					}
				}
			}
			for r, err := range input.Map(ctx, inputs, workers, func(_ context.Context, source string, d *document.Document) (r result, err error) {
				stored, _ := rows.Load(source)
				l := label{threat: group == 0}
				if group == 2 {
					l, err = s.labelOf(source, d, stored.(row))
				}
				site := cmp.Or(l.site, stored.(row).Site, siteOf(d.URL))
				return result{article.Example{Features: article.Extract(d), Threat: l.threat, Site: site}, source, d.SHA256}, err
			}) {
				first, again := seen[r.sha256]
				switch {
				case err != nil:
				case !again:
					seen[r.sha256] = r
				case first.Threat == r.Threat:
					continue
				default:
					err = fmt.Errorf("%s: is the same document as %s, with the other label", r.source, first.source)
				}
				if !yield(r.Example, err) {
					return
				}
			}
		}
	}
}

// A row holds the fields of a JSON Lines row that label it.
type row struct {
	Threat json.RawMessage `json:"threat"`
	Site   string          `json:"site"`
}

func (s Set) labelOf(source string, d *document.Document, r row) (label, error) {
	if l, ok := s.Table.find(source, d.URL); ok {
		return l, nil
	}
	if r.Threat == nil {
		return label{}, errors.New(`has no label: no "threat" in its row, and no line in a table of labels`)
	}
	threat, err := parseLabel(strings.Trim(string(r.Threat), `"`))
	return label{threat: threat}, err
}

func parseLabel(text string) (threat bool, err error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "threat", "true", "yes", "1":
		return true, nil
	case "other", "non-threat", "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("the label %q is not threat or other, true or false, yes or no, 1 or 0", text)
}

func siteOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
}
