package stix

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
)

// Marshal returns the JSON of one object in a version of STIX, on one line.
func Marshal(o Object, v Version) ([]byte, error) {
	if err := check(o, v); err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o.wire(v.header(o), v))
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

func check(o Object, v Version) error {
	c := o.Properties()
	if c.ID.Type() != o.objectType() {
		return fmt.Errorf("stix: %q is not the id of an object of type %s", c.ID, o.objectType())
	}
	for _, id := range c.Markings {
		if v == V20 && id == TLPAmberStrict {
			return errors.New("stix: STIX 2.0 has no marking TLP:AMBER+STRICT")
		}
	}
	return nil
}

// An Encoder writes a bundle an object at a time, and holds none of them. Unlike
// a [Bundle] it adds no definitions of markings: [TLPDefinition] gives those.
type Encoder struct {
	out     io.Writer
	version Version
	sum     hash.Hash // of what is written, from which the bundle's id derives
	started bool
}

// NewEncoder returns an Encoder. The bundle is complete once Close returns.
func NewEncoder(w io.Writer, v Version) *Encoder {
	return &Encoder{out: w, version: v, sum: sha256.New()}
}

func (e *Encoder) opening() string {
	if e.version == V20 {
		return `{"type":"bundle","spec_version":"2.0",`
	}
	return `{"type":"bundle",`
}

// Encode writes an object on a line of its own.
func (e *Encoder) Encode(o Object) error {
	data, err := Marshal(o, e.version)
	if err != nil {
		return err
	}
	before := ",\n"
	if !e.started {
		before, e.started = e.opening()+"\"objects\":[\n", true
	}
	_, err = io.MultiWriter(e.sum, e.out).Write(append([]byte(before), data...))
	return err
}

// Close ends the bundle, with its id.
func (e *Encoder) Close() error {
	before := "\n],"
	if !e.started {
		before = e.opening()
	}
	_, err := fmt.Fprintf(e.out, "%s\"id\":%q}\n", before, NewID("bundle", string(e.sum.Sum(nil))))
	return err
}
