package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// reindex derives again what follows from a report's verdicts.
func (t tx) reindex(n int64) error {
	review, err := t.stored(n)
	if err != nil {
		return err
	}
	return t.index(n, review)
}

// index fills the derived tables for the report in row n.
func (t tx) index(n int64, review *Review) error {
	r := review.Report
	for _, table := range []string{"indicators", "mentions", "claims"} {
		if err := t.exec("DELETE FROM "+table+" WHERE report = ?", n); err != nil {
			return err
		}
	}
	var indicators, mentions, names, claims [][]any
	for i, list := range [][]hbksl.Indicator{r.Indicators, r.Rejected} {
		for _, in := range list {
			indicators = append(indicators, []any{n, in.Value, string(in.Type), hostKey(in.Type, in.Value), i == 1, Weak(in)})
		}
	}
	nameOf := map[string]string{}
	mention := func(id, typ, name string, count int, aliases []string) {
		nameOf[id] = name
		mentions = append(mentions, []any{n, id, typ, name, count})
		for _, alias := range append([]string{id, name}, aliases...) {
			names = append(names, []any{foldName(alias), id})
		}
	}
	for _, e := range r.Entities {
		mention(e.ID, string(e.Type), e.Name, len(e.Mentions), e.Aliases)
	}
	for _, technique := range r.Techniques {
		mention(technique.ID, techniqueType, technique.Name, len(technique.Evidence), nil)
	}
	for _, c := range r.Claims {
		if c.Relation == ctimill.Uses {
			claims = append(claims, []any{n, c.Source, string(c.Relation), c.Target, nameOf[c.Source], nameOf[c.Target], asJSON{c.Evidence}})
		}
	}
	for _, table := range []struct {
		values string
		rows   [][]any
	}{
		{"indicators VALUES (?, ?, ?, nullif(?, ''), ?, ?)", indicators},
		{"mentions VALUES (?, ?, ?, ?, ?)", mentions},
		{"names VALUES (?, ?)", names},
		{"claims VALUES (?, ?, ?, ?, ?, ?, ?)", claims},
	} {
		if err := t.execEach("INSERT OR IGNORE INTO "+table.values, table.rows); err != nil {
			return err
		}
	}

	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(r); err != nil {
		return err
	}
	revised := r.Analyzed
	for _, v := range review.Verdicts {
		if v.Time.After(revised) {
			revised = v.Time
		}
	}
	return t.exec("UPDATE reports SET (indicators, techniques, digest, revised) = (?, ?, ?, ?) WHERE n = ?",
		len(r.Indicators), len(r.Techniques), hex.EncodeToString(digest.Sum(nil)[:16]), instant{&revised}, n)
}

// techniqueType stands beside the types of entity in the table of mentions.
const techniqueType = "technique"

var sinkhole = regexp.MustCompile(`(?i)sink-?hol`)

// Weak reports whether unrelated attacks are apt to share an indicator: a CVE,
// the name of a file or registry key, an IP address said to be a sinkhole, or a
// domain as short as "l.com", which is the end of a name that a line break cut. A
// sinkholed domain is not weak, since the attacker chose it.
func Weak(in hbksl.Indicator) bool {
	if in.Type == ioc.Domain {
		return strings.Count(in.Value, ".") == 1 && strings.Index(in.Value, ".") <= 2
	}
	if in.Type == ioc.IPv4 || in.Type == ioc.IPv6 || in.Type == ioc.CIDR {
		return sinkhole.MatchString(in.Evidence.Text)
	}
	return !in.Type.Network() && !in.Type.Hash()
}
