package neo4j

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/store"
)

// Options are the settings of [Database.Sync] and [WriteCypher].
type Options struct {
	MaxTLP    document.TLP // reports with a stricter marking stay out; default [DefaultMaxTLP]
	Lifetime  int          // days for which an address is valid; default export.DefaultLifetime
	Correlate correlate.Options
	Progress  func(done, total int) // of the reports that Sync has to write
}

// DefaultMaxTLP keeps TLP:RED reports out of a graph that a team shares.
const DefaultMaxTLP = document.TLPAmberStrict

// shared returns the part of a selection that may go to the graph, and the
// number of reports in the rest.
func (o Options) shared(ctx context.Context, s *store.Store, q store.Query) (_ store.Query, withheld int, err error) {
	q.MaxTLP = ""
	all, err := s.Count(ctx, q)
	if err != nil {
		return q, 0, err
	}
	q.MaxTLP = cmp.Or(o.MaxTLP, DefaultMaxTLP)
	allowed, err := s.Count(ctx, q)
	return q, max(0, all-allowed), err
}

func (o Options) newBatch(s *store.Store) *batch {
	return &batch{storeID: s.ID(), lifetime: cmp.Or(o.Lifetime, export.DefaultLifetime)}
}

// Counts says what became of a store's reports.
type Counts struct {
	Written, Unchanged, Removed int
	Withheld                    int // by MaxTLP
}

// Sync brings the graph up to date with a store, and then calls
// [Database.Link]. It takes out only the reports that this store put in and has
// since removed, or that are now withheld: a copy of the store, or an old backup,
// takes out nothing for merely lacking it. If interrupted, it can be run again.
func (d *Database) Sync(ctx context.Context, s *store.Store, opts Options) (Counts, error) {
	var counts Counts
	gate := export.Gate{Max: cmp.Or(opts.MaxTLP, DefaultMaxTLP)}
	removed, err := s.Removed(ctx)
	if err != nil {
		return counts, err
	}
	reports, err := s.List(ctx, store.Query{})
	if err != nil {
		return counts, err
	}
	held, err := d.holdings(ctx, s.ID())
	if err != nil {
		return counts, err
	}
	b := opts.newBatch(s)
	var todo, gone []string
	for _, r := range reports {
		switch h := held[r.ID]; {
		case !gate.Allows(r.TLP):
			removed = append(removed, r.ID)
			counts.Withheld++
		case h.version == version(r, b.lifetime) && !h.due:
			counts.Unchanged++
		default:
			todo = append(todo, r.ID)
		}
	}
	for _, id := range removed {
		if _, ok := held[id]; ok {
			gone = append(gone, id)
		}
	}

	if err := d.withdraw(ctx, s.ID(), gone); err != nil {
		return counts, err
	}
	counts.Removed = len(gone)
	for i, id := range todo {
		// It may have been removed or marked meanwhile.
		review, err := s.Review(ctx, id)
		if err == nil && gate.Allows(review.Report.TLP) {
			b.add(review.Summary, review.Report)
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return counts, err
		}
		if size := len(b.reports); b.full() || i == len(todo)-1 {
			if _, err := d.run(ctx, b.take()); err != nil {
				return counts, err
			}
			if counts.Written += size; opts.Progress != nil {
				opts.Progress(i+1, len(todo))
			}
		}
	}
	return counts, d.Link(ctx, opts.Correlate)
}

// Forget takes out all that a store has put in, for a store that is no more. It
// returns the number of its reports. Call [Database.Link] next.
func (d *Database) Forget(ctx context.Context, storeID string) (int, error) {
	held, err := d.holdings(ctx, storeID)
	if err != nil {
		return 0, err
	}
	if len(held) == 0 {
		return 0, fmt.Errorf("the graph has no report from a store %q", storeID)
	}
	var ids []string
	for id := range held {
		ids = append(ids, id)
	}
	return len(ids), d.withdraw(ctx, storeID, ids)
}

// A holding is a store's claim on a report of the graph.
type holding struct {
	version string
	due     bool // it is the best version, and the graph shows one that was withdrawn
}

// holdings prepares the database, and returns a store's holdings by report id.
func (d *Database) holdings(ctx context.Context, storeID string) (map[string]holding, error) {
	if err := d.prepare(ctx); err != nil {
		return nil, err
	}
	held := map[string]holding{}
	err := d.read(ctx, "MATCH (r:Ctimill:Report) RETURN r.sha256, r.version, r.holders", func(row []any) error {
		var own, best string
		for _, holder := range as[[]any](row[2]) {
			id, version, _ := strings.Cut(as[string](holder), "/")
			if best = max(best, version); id == storeID {
				own = version
			}
		}
		if own != "" {
			held[as[string](row[0])] = holding{own, own == best && own != row[1]}
		}
		return nil
	})
	return held, err
}

func (d *Database) withdraw(ctx context.Context, storeID string, ids []string) error {
	for _, s := range withdrawals(storeID, ids) {
		if _, err := d.run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func withdrawals(storeID string, ids []string) (statements []statement) {
	for some := range slices.Chunk(prefixed(reportPrefix, ids), batchSize/20) {
		statements = append(statements, change(withdrawBody, object{"store": storeID, "keys": some}))
	}
	return statements
}

func prefixed(prefix string, ids []string) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = prefix + id
	}
	return keys
}

// settle finishes the work of every write so far, also of one that was interrupted.
func (d *Database) settle(ctx context.Context) error {
	for {
		stale := false
		err := d.read(ctx, "MATCH (n:CtimillStale) RETURN 1 LIMIT 1", func([]any) error { stale = true; return nil })
		if err != nil {
			return err
		}
		if !stale {
			_, err := d.run(ctx, write(sweepBody, nil))
			return err
		}
		if _, err := d.run(ctx, settle(batchSize)); err != nil {
			return err
		}
	}
}
