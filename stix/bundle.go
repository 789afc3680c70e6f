package stix

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// Version is a version of STIX. The zero value is 2.1.
type Version int

// The versions that the package writes.
const (
	V21 Version = iota
	V20
)

// String returns "2.1" or "2.0".
func (v Version) String() string {
	if v == V20 {
		return "2.0"
	}
	return "2.1"
}

func (v Version) header(o Object) header {
	if v == V20 {
		return header{Type: o.objectType()}
	}
	return header{o.objectType(), v.String(), o.Properties().Confidence}
}

// A Bundle is a collection of objects. Its id is derived from its content.
type Bundle struct {
	Version Version
	Objects []Object
}

// MarshalJSON implements [json.Marshaler], with the errors of [Bundle.Write].
func (b Bundle) MarshalJSON() ([]byte, error) {
	var buf bytes.Buffer
	err := b.Write(&buf)
	return buf.Bytes(), err
}

// Write writes the bundle as JSON, an object a line. It writes nothing and
// returns an error if an object lacks an id of its own type or shares it with
// another, or if a bundle of STIX 2.0 carries [TLPAmberStrict].
func (b Bundle) Write(w io.Writer) error {
	markings, err := b.check()
	if err != nil {
		return err
	}
	encoder := NewEncoder(w, b.Version)
	for _, o := range slices.Concat(markings, b.Objects) {
		if err := encoder.Encode(o); err != nil {
			return err
		}
	}
	return encoder.Close()
}

// check verifies the ids, and returns the TLP definitions that the objects need.
func (b Bundle) check() (markings []Object, err error) {
	seen := make(map[ID]bool, len(b.Objects))
	carried := map[ID]bool{}
	for _, o := range b.Objects {
		if err := check(o, b.Version); err != nil {
			return nil, err
		}
		c := o.Properties()
		if seen[c.ID] {
			return nil, fmt.Errorf("stix: two objects have the id %s", c.ID)
		}
		seen[c.ID] = true
		for _, id := range c.Markings {
			carried[id] = true
		}
	}
	for _, id := range []ID{TLPWhite, TLPGreen, TLPAmber, TLPAmberStrict, TLPRed} {
		if carried[id] && !seen[id] {
			markings = append(markings, TLPDefinition(id))
		}
	}
	return markings, nil
}
