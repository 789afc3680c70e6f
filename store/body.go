package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

// A body is JSON values in gzip: the report, and then its long lists in parts,
// so that no buffer holds all of them. In a part, a passage that is a span of
// the report's text is left without its own.
type part struct {
	Indicators []hbksl.Indicator `json:"indicators,omitempty"`
	Rejected   []hbksl.Indicator `json:"rejected,omitempty"`
	Claims     []ctimill.Claim   `json:"claims,omitempty"`
}

const partSize = 1000

// passages calls f on each passage of the part.
func (p part) passages(f func(*document.Passage)) {
	for i := range p.Indicators {
		f(&p.Indicators[i].Evidence)
	}
	for i := range p.Rejected {
		f(&p.Rejected[i].Evidence)
	}
	for i := range p.Claims {
		f(&p.Claims[i].Evidence)
	}
}

// writeParts writes a body, without the gzip.
func writeParts(w io.Writer, r *ctimill.Report) error {
	head := *r
	head.Indicators, head.Rejected, head.Claims = r.Indicators[:0], r.Rejected[:0], r.Claims[:0]
	out := json.NewEncoder(w)
	err := out.Encode(&head)
	for start := 0; err == nil && start < max(len(r.Indicators), len(r.Rejected), len(r.Claims)); start += partSize {
		p := part{partOf(r.Indicators, start), partOf(r.Rejected, start), partOf(r.Claims, start)}
		p.passages(func(p *document.Passage) {
			if quotes(r, *p) {
				p.Text = ""
			}
		})
		err = out.Encode(p)
	}
	return err
}

func partOf[T any](list []T, start int) []T {
	return slices.Clone(list[min(start, len(list)):min(start+partSize, len(list))])
}

// compressors spares each report the allocation of a compressor's tables.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on an unknown level
	return w
}}

func encode(r *ctimill.Report) ([]byte, error) {
	var body bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&body)
	err := errors.Join(writeParts(w, r), w.Close())
	return body.Bytes(), err
}

func decode(body []byte) (*ctimill.Report, error) {
	r := new(ctimill.Report)
	text, err := gzip.NewReader(bytes.NewReader(body))
	in := json.NewDecoder(text)
	if err == nil {
		err = in.Decode(r)
	}
	for err == nil && in.More() {
		var p part
		err = in.Decode(&p)
		p.passages(func(p *document.Passage) {
			if p.Text == "" && within(r, p.Span) {
				p.Text = r.Text[p.Start:p.End]
			}
		})
		r.Indicators, r.Rejected, r.Claims = append(r.Indicators, p.Indicators...), append(r.Rejected, p.Rejected...), append(r.Claims, p.Claims...)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, text) // More hides a failure to read
	}
	if err != nil {
		return nil, fmt.Errorf("a stored report is damaged: %w", err)
	}
	if r.Targets == nil { // format 1 had none
		r.Targets = []ctimill.Target{}
	}
	return r, nil
}

// found returns a report as it was analysed.
func (t tx) found(n int64) (*ctimill.Report, error) {
	var body []byte
	if err := t.row("SELECT body FROM bodies WHERE report = ?", n).Scan(&body); err != nil {
		return nil, err
	}
	return decode(body)
}
