package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/ctimill/ctimill"
)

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
	err := errors.Join(json.NewEncoder(w).Encode(r), w.Close())
	return body.Bytes(), err
}

func decode(body []byte) (*ctimill.Report, error) {
	r := new(ctimill.Report)
	text, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		err = json.NewDecoder(text).Decode(r)
	}
	if err != nil {
		return nil, fmt.Errorf("a stored report is damaged: %w", err)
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
