package stix

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

func (v Version) header(t Type) header {
	if v == V20 {
		return header{Type: t}
	}
	return header{t, v.String()}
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
	// The id comes last, so that the objects need not be held to be hashed.
	sum := sha256.New()
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	buf.WriteString(`{"type":"bundle",`)
	if b.Version == V20 {
		buf.WriteString(`"spec_version":"2.0",`)
	}
	separator := "\"objects\":[\n"
	for i := range len(markings) + len(b.Objects) {
		var object any
		if i < len(markings) {
			object = markings[i]
		} else {
			o := b.Objects[i-len(markings)]
			object = o.wire(b.Version.header(o.objectType()), b.Version)
		}
		buf.WriteString(separator)
		if err := encoder.Encode(object); err != nil {
			return err
		}
		buf.Truncate(buf.Len() - 1) // the encoder's line feed
		if _, err := buf.WriteTo(io.MultiWriter(sum, w)); err != nil {
			return err
		}
		separator = ",\n"
	}
	if len(b.Objects) > 0 {
		buf.WriteString("\n],")
	}
	fmt.Fprintf(&buf, "\"id\":%q}\n", NewID("bundle", string(sum.Sum(nil))))
	_, err = buf.WriteTo(w)
	return err
}

// check verifies the ids, and returns the TLP definitions that the objects need.
func (b Bundle) check() (markings []any, err error) {
	seen := make(map[ID]bool, len(b.Objects))
	carried := map[ID]bool{}
	for _, o := range b.Objects {
		c := o.Properties()
		switch {
		case c.ID.Type() != o.objectType():
			return nil, fmt.Errorf("stix: %q is not the id of an object of type %s", c.ID, o.objectType())
		case seen[c.ID]:
			return nil, fmt.Errorf("stix: two objects have the id %s", c.ID)
		}
		seen[c.ID] = true
		for _, id := range c.Markings {
			carried[id] = true
		}
	}
	if b.Version == V20 && carried[TLPAmberStrict] {
		return nil, errors.New("stix: STIX 2.0 has no marking TLP:AMBER+STRICT")
	}
	for _, tlp := range tlpLevels {
		if carried[tlp.id] {
			markings = append(markings, tlpDefinition(tlp.id, tlp.level, b.Version))
		}
	}
	return markings, nil
}
