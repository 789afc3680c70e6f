package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"time"

	"github.com/ctimill/ctimill/stix"
)

// STIX wants three things of the versions of an object: they have one "created",
// two with one "modified" are the same, and the later "modified" wins. So no time
// comes from the clock of an export.

// epoch is every object's "created". Any machine can make an object with a given
// id, at any time, and all must agree.
var epoch = time.Unix(0, 0).UTC()

// A stamp gives an object its "modified".
type stamp struct {
	// exact is the time at which a store changed the object, if it ever did.
	exact time.Time
	// Otherwise the time is base, the date of what the object tells, and less than
	// a second that its content decides. The word of a newer report then wins
	// over that of an older one, in whatever order they are exported or loaded.
	base time.Time
}

func (s stamp) of(o stix.Object) stix.Time {
	if !s.exact.IsZero() {
		return stix.Time(s.exact)
	}
	if s.base.Before(epoch) {
		s.base = epoch
	}
	return stix.Time(s.base.Add(jitter([]any{o, o.Properties().Confidence})))
}

// jitter returns less than a second, which is the same for the same content.
func jitter(content any) time.Duration {
	data, _ := json.Marshal(content) // it is strings, numbers and times
	sum := sha256.Sum256(data)
	return time.Duration(binary.BigEndian.Uint32(sum[:])%1000) * time.Millisecond
}

// before returns a date, or if that is later the last second that ends before a
// limit. So a first version precedes every change, even with a date in the future.
func before(date, limit time.Time) time.Time {
	if last := limit.Truncate(time.Second).Add(-time.Second); date.After(last) {
		return last
	}
	return date
}

// variant tells apart the versions that other options than the default make.
func (e *stixEncoder) variant() time.Duration {
	if e.opts.Lifetime == DefaultLifetime && !e.opts.narrows() {
		return 0
	}
	return time.Millisecond + jitter([]any{e.opts.Lifetime, e.opts.Types, e.opts.MinScore})
}

// stored returns the stamp of what a store made at one time and last changed at another.
func (e *stixEncoder) stored(date, created, modified time.Time) stamp {
	if modified.After(created) {
		return stamp{exact: modified.Add(e.variant())}
	}
	return stamp{base: before(date, created)}
}

func (s *stixReport) analyzed() time.Time { return cmp.Or(s.report.Analyzed, s.opts.Now) }

func (s *stixReport) reportStamp() stamp {
	if h := s.report.History; h != nil && h.Modified.After(h.Created) {
		return s.stored(s.report.Published(), h.Created, h.Modified)
	}
	return s.findingStamp()
}

// findingStamp is that of a claim or a rule, which a verdict on another finding
// does not change, but a store's next analysis can.
func (s *stixReport) findingStamp() stamp {
	date := s.report.Published()
	if h := s.report.History; h != nil && s.analyzed().After(h.Created) {
		date = s.analyzed()
	}
	return stamp{base: before(date, s.analyzed())}
}

// id returns the present id of a key.
func (s *stixReport) id(key stix.ID) stix.ID {
	if s.report.History == nil {
		return key
	}
	return generation(key, s.report.History.Generations[key])
}

// generation returns the id of a key that has been revoked n times.
func generation(key stix.ID, n int) stix.ID {
	if n == 0 {
		return key
	}
	return stix.NewID(key.Type(), key.UUID(), strconv.Itoa(n))
}
