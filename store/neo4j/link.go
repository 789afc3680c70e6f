package neo4j

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
)

// errOvertaken says that the reports changed while they were being correlated.
var errOvertaken = errors.New("another machine is writing to the graph")

// Correlate links the graph's reports that have a marking within a limit, with
// the result that one store holding them would give. It writes nothing. While a
// sync is writing reports, it waits for a pause.
func (d *Database) Correlate(ctx context.Context, limit document.TLP, opts correlate.Options) (*correlate.Result, error) {
	for {
		s, err := d.state(ctx)
		if err != nil {
			return nil, err
		}
		result, err := d.correlateAt(ctx, s.revision, limit, opts)
		if !errors.Is(err, errOvertaken) {
			return result, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// correlateAt correlates the reports, if the graph is at a revision before and
// after they are read. A query of Neo4j sees what others commit while it runs.
func (d *Database) correlateAt(ctx context.Context, revision int64, limit document.TLP, opts correlate.Options) (*correlate.Result, error) {
	var reports []correlate.Report
	err := d.read(ctx, `MATCH (r:Ctimill:Report) RETURN r.sha256, r.source, r.sketch,
		[(r)-[link:REFERS_TO]->(n:Ctimill) WHERE NOT link.weak | n.value],
		[(r)-[link:REFERS_TO]->(n:Ctimill) WHERE link.weak | n.value],
		[(r)-[link:MENTIONS]->(n:Ctimill:Group) WHERE coalesce(link.role, '') <> 'mentioned' | {name: n.name, mentions: link.mentions}],
		r.tlp`, func(row []any) error {
		marking := as[string](row[6])
		if !(export.Gate{Max: limit}).Allows(document.TLP(marking)) {
			return nil
		}
		r := correlate.Report{ID: as[string](row[0]), Source: as[string](row[1]), Marking: marking, Values: texts(row[3]), Weak: texts(row[4])}
		for _, actor := range as[[]any](row[5]) {
			if r.Actors == nil {
				r.Actors = map[string]int{}
			}
			r.Actors[as[string](as[object](actor)["name"])] += int(as[int64](as[object](actor)["mentions"]))
		}
		sketch, err := hex.DecodeString(as[string](row[2]))
		if err = errors.Join(err, r.Sketch.UnmarshalBinary(sketch)); err != nil {
			return fmt.Errorf("the node of the report %s is damaged: %w", r.ID, err)
		}
		reports = append(reports, r)
		return nil
	})
	after, stateErr := d.state(ctx)
	if stateErr == nil && after.revision != revision {
		return nil, errOvertaken
	}
	if err != nil {
		return nil, err
	}
	if stateErr != nil {
		return nil, stateErr
	}
	return correlate.Run(ctx, reports, opts)
}

func texts(list any) (all []string) {
	for _, v := range as[[]any](list) {
		all = append(all, as[string](v))
	}
	return all
}

// Link makes the graph's events and groups those of all its reports. If another
// machine changes the reports meanwhile, Link leaves the rest to that one, whose
// sync ends with a Link too.
func (d *Database) Link(ctx context.Context, opts correlate.Options) error {
	s, err := d.state(ctx)
	settings := fmt.Sprintf("%+v", opts)
	if err != nil || s.revision == 0 || s.linked == s.revision && s.settings == settings {
		return err
	}
	rows, err := d.run(ctx, statement{lock + `SET state.revision = state.revision + CASE state.settings WHEN $settings THEN 0 ELSE 1 END
		SET state.settings = $settings RETURN state.revision`, object{"settings": settings}})
	if err != nil {
		return err
	}
	if err := d.settle(ctx); err != nil {
		return err
	}
	if err := d.linkAt(ctx, as[int64](rows[0].Values[0]), opts); !errors.Is(err, errOvertaken) {
		return err
	}
	return nil
}

// linkAt writes what differs between the graph's clusters and those of a revision.
func (d *Database) linkAt(ctx context.Context, revision int64, opts correlate.Options) error {
	result, err := d.correlateAt(ctx, revision, "", opts)
	if err != nil {
		return err
	}
	guarded := func(body string, parameters object) error {
		parameters["revision"] = revision
		rows, err := d.run(ctx, statement{lock + "WITH state WHERE state.revision = $revision\nCALL (state) {\n" + body + "\n}\nRETURN 1", parameters})
		if err == nil && len(rows) == 0 {
			return errOvertaken
		}
		return err
	}
	for _, kind := range clusterKinds {
		type shape struct {
			digest  string
			members int
		}
		existing := map[string]shape{}
		err := d.read(ctx, "MATCH (c:Ctimill:"+kind.label+") RETURN c.key, c.digest, COUNT { "+kind.members+" }", func(row []any) error {
			existing[as[string](row[0])] = shape{as[string](row[1]), int(as[int64](row[2]))}
			return nil
		})
		if err != nil {
			if now, stateErr := d.state(ctx); stateErr == nil && now.revision != revision {
				return errOvertaken
			}
			return err
		}
		changed := slices.DeleteFunc(kind.of(result), func(c cluster) bool {
			defer delete(existing, c.key)
			return existing[c.key] == shape{c.digest, len(c.members)}
		})
		for _, rows := range clusterBatches(changed) {
			if err := guarded(kind.body, object{"clusters": rows}); err != nil {
				return err
			}
		}
		for keys := range slices.Chunk(slices.Sorted(maps.Keys(existing)), batchSize) {
			if err := guarded("UNWIND $keys AS key MATCH (c:Ctimill {key: key}) DETACH DELETE c", object{"keys": keys}); err != nil {
				return err
			}
		}
	}
	return guarded("SET state.linked = state.revision", object{})
}

// A cluster is an event or a group as a node.
type cluster struct {
	key, digest string
	members     []string // their keys
	properties  object
}

const clusterPrefix = "cluster:"

// clusterKinds says how events and groups are written, in that order.
var clusterKinds = []struct {
	label   string
	members string // the pattern from a cluster c to them
	body    string
	of      func(*correlate.Result) []cluster
}{
	{"Event", "(c)<-[:RELATED_TO]-(:Ctimill)", eventsBody, func(r *correlate.Result) (all []cluster) {
		for _, e := range r.Events {
			all = append(all, newCluster(r, e.Cluster, prefixed(reportPrefix, e.ReportIDs)))
		}
		return all
	}},
	{"`Potential-threat-group`", "(c)-[:RESPONSIBLE_FOR]->(:Ctimill)", groupsBody, func(r *correlate.Result) (all []cluster) {
		for _, g := range r.Groups {
			all = append(all, newCluster(r, g.Cluster, prefixed(clusterPrefix, g.Events)))
		}
		return all
	}},
}

func newCluster(r *correlate.Result, c correlate.Cluster, members []string) cluster {
	marking := document.TLPClear
	for _, id := range c.ReportIDs {
		marking = marking.Combine(document.TLP(r.Markings[id]))
	}
	shared := []string{}
	for _, link := range c.Links {
		shared = append(shared, link.Values...)
	}
	slices.Sort(shared)
	links, _ := json.Marshal(c.Links) // only strings
	properties := object{
		"id": c.ID, "name": c.ID, "size": c.Size, "suggested_actor": optional(c.Actor.Name),
		"shared_values": slices.Compact(shared), "links": string(links), "tlp": optional(string(marking)),
	}
	sum := digest([]any{properties, members})
	properties["digest"] = sum
	return cluster{clusterPrefix + c.ID, sum, members, properties}
}

// clusterBatches splits clusters into the rows of several statements.
func clusterBatches(clusters []cluster) (batches [][]object) {
	size := batchSize
	for _, c := range clusters {
		if size >= batchSize {
			batches, size = append(batches, nil), 0
		}
		last := &batches[len(batches)-1]
		*last = append(*last, object{"key": c.key, "members": c.members, "properties": c.properties})
		size += 1 + len(c.members)
	}
	return batches
}
