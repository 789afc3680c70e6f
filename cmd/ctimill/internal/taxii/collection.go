package taxii

import (
	"cmp"
	"context"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/internal/spool"
	"github.com/ctimill/ctimill/stix"
	"github.com/ctimill/ctimill/store"
)

// An entry is the latest version of an object. Its times are microseconds since 1970.
type entry struct {
	id             stix.ID
	added, version int64
	offset, length int64 // of its JSON
}

func (e entry) compare(other entry) int {
	return cmp.Or(cmp.Compare(e.added, other.added), cmp.Compare(e.id, other.id))
}

// A snapshot is the collection at one state of the store.
type snapshot struct {
	entries []entry // in the order in which they were added
	content spool.Buffer
	reader  *io.SectionReader
	// changed and revoked are the times of the last report and revocation that it has.
	changed, revoked time.Time
}

// stale reports whether the store has changed since.
func (c *snapshot) stale(ctx context.Context, s *store.Store, limit document.TLP) (bool, error) {
	for _, err := range s.Revocations(ctx, limit, c.revoked) {
		return true, err
	}
	n, err := s.Count(ctx, store.Query{MaxTLP: limit, ChangedAfter: c.changed})
	return n > 0, err
}

// A builder makes a snapshot.
type builder struct {
	*snapshot
	index   map[stix.ID]int
	history *ctimill.History // of the report at hand
}

// build takes a snapshot. An object that the previous one has keeps its date.
func build(ctx context.Context, s *store.Store, limit document.TLP, previous []entry) (_ *snapshot, err error) {
	b := &builder{snapshot: new(snapshot), index: map[stix.ID]int{}}
	defer func() {
		if err != nil {
			b.content.Close()
		}
	}()
	w := export.NewObjectWriter(stix.V21, export.Options{MaxTLP: limit}, b.add)
	for r, err := range s.Reports(ctx, store.Query{MaxTLP: limit}) {
		if err != nil {
			return nil, err
		}
		b.history, b.changed = r.History, later(b.changed, r.History.Modified)
		for _, sighting := range r.History.Sightings {
			b.changed = later(b.changed, sighting.Modified)
		}
		if err := w.Add(r); err != nil {
			return nil, err
		}
	}
	if err := b.addRevocations(ctx, s, limit, w); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	for i, e := range b.entries {
		b.entries[i].added += spread(e.id)
	}
	for _, old := range previous {
		if i, ok := b.index[old.id]; ok && b.entries[i].version == old.version {
			b.entries[i].added = min(b.entries[i].added, old.added)
		}
	}
	slices.SortFunc(b.entries, entry.compare)
	b.reader, err = b.content.Reader()
	return b.snapshot, err
}

// addRevocations adds those that are no newer than a change which the snapshot
// lacks. A client that got a newer one would never ask for that change.
func (b *builder) addRevocations(ctx context.Context, s *store.Store, limit document.TLP, w *export.Writer) error {
	var all []ctimill.Revocation
	for r, err := range s.Revocations(ctx, limit, time.Time{}) {
		if err != nil {
			return err
		}
		all = append(all, r)
	}
	missed, err := s.Count(ctx, store.Query{MaxTLP: limit, ChangedAfter: b.changed})
	for _, r := range all {
		if err != nil || missed > 0 && r.Time.After(b.changed) {
			break
		}
		b.history, b.revoked = &ctimill.History{Modified: r.Time}, r.Time
		err = w.Revoke(r)
	}
	return err
}

func (b *builder) add(o stix.Object) error {
	data, err := stix.Marshal(o, stix.V21)
	if err != nil {
		return err
	}
	c := o.Properties()
	added := time.Time(c.Modified)
	if b.history != nil && !c.Revoked {
		added = b.history.Modified
	}
	references := append([]stix.ID{c.CreatedBy}, c.Markings...)
	switch o := o.(type) {
	case *stix.Indicator:
		if b.history != nil && !c.Revoked && o.Language == "" {
			added = cmp.Or(b.history.Sightings[o.Name].Modified, added)
		}
	case *stix.Relationship:
		references = append(references, o.Source, o.Target)
	case *stix.Report:
		references = append(references, o.Objects...)
	}
	// What an object refers to is there no later than the object, unless it changed since.
	for _, id := range references {
		if i, ok := b.index[id]; ok && b.entries[i].version <= added.UnixMicro() {
			b.entries[i].added = min(b.entries[i].added, added.UnixMicro())
		}
	}
	b.index[c.ID] = len(b.entries)
	b.entries = append(b.entries, entry{c.ID, added.UnixMicro(), time.Time(c.Modified).UnixMicro(), b.content.Len(), int64(len(data))})
	_, err = b.content.Write(data)
	return err
}

// spread gives the objects of one change different microseconds, for clients
// that page by date alone, with those that others refer to first.
func spread(id stix.ID) int64 {
	start, width := uint32(10), uint32(690)
	switch id.Type() {
	case stix.TypeMarkingDefinition, stix.TypeIdentity:
		start, width = 0, 10
	case stix.TypeRelationship:
		start, width = 700, 299
	case stix.TypeReport:
		start, width = 999, 1
	}
	return int64(start + crc32.ChecksumIEEE([]byte(id))%width)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
