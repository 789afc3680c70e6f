package ctimill

import (
	"time"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// RecordKeys name what an export sends of a report besides its indicators, and
// give none of it away. A store compares them to learn what it must revoke.
type RecordKeys struct {
	Report stix.ID
	Claims []stix.ID // one for each of the report's
	Rules  []stix.ID // likewise
}

// Keys returns the keys of the report under its marking, given the SHA256 of its
// first version.
func (r *Report) Keys(origin string) RecordKeys {
	marking := string(r.TLP)
	keys := RecordKeys{Report: stix.NewID(stix.TypeReport, origin, marking)}
	for _, c := range r.Claims {
		keys.Claims = append(keys.Claims, stix.NewID(stix.TypeRelationship, origin, marking, c.Source, string(c.Relation), c.Target))
	}
	for _, rule := range r.Rules {
		keys.Rules = append(keys.Rules, stix.NewID(stix.TypeIndicator, origin, marking, rule.Text))
	}
	return keys
}

// A Revocation says that no stored report has a key any more. STIX lets no
// revoked object return, so a revocation is final: if the key comes back, it is
// exported under the id of its next generation.
type Revocation struct {
	Key        stix.ID      // one of [RecordKeys], or "indicator--" and an [IndicatorKey]
	Generation int          // how often the key had been revoked before
	Origin     string       // of the last report that had it, as in its [History]
	TLP        document.TLP // the marking that it had
	Time       time.Time

	// Type and Value are those of an indicator. Value is empty once the report
	// is removed or marked stricter.
	Type  ioc.Type
	Value string
}
