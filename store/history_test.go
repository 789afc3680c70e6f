package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

func withdrawn(s *Store, limit document.TLP) (all []ctimill.Withdrawal) {
	for w, err := range s.Withdrawals(context.Background(), limit, time.Time{}) {
		all = append(all, must(w, err))
	}
	return all
}

func historyOf(t *testing.T, s *Store, name string) *ctimill.History {
	for r, err := range s.Reports(t.Context(), Query{Reports: []string{name}}) {
		return must(r, err).History
	}
	return nil
}

func TestHistory(t *testing.T) {
	ctx := t.Context()
	recent, archived := report("recent", "Now at evil-one.com and evil-two.com"), report("archived", "Once at evil-one.com")
	recent.Date, archived.Date = day("2026-01-01"), day("2019-01-01")
	s := newStore(t, recent)
	before := historyOf(t, s, "recent")
	must(s.Put(ctx, recent))
	must(s.Put(ctx, archived))
	after := historyOf(t, s, "recent")
	was, is := before.Sightings["evil-one.com"], historyOf(t, s, "archived").Sightings["evil-one.com"]
	if is != (ctimill.Sighting{First: archived.Date, Last: recent.Date, Created: was.Created, Modified: is.Modified, Reports: 2}) || !is.Modified.After(was.Modified) {
		t.Errorf("%+v became %+v", was, is)
	}
	if after.Modified != before.Modified || after.Sightings["evil-two.com"] != before.Sightings["evil-two.com"] {
		t.Errorf("what did not change went from %+v to %+v", before, after)
	}
	if got := sources(t, s, Query{ChangedAfter: was.Modified}) + "/" + sources(t, s, Query{ChangedAfter: is.Modified}); got != "archived recent/" {
		t.Errorf("changed: %s", got)
	}

	change := must(s.Judge(ctx, "recent", deny(Indicator, "evil-one.com"), deny(Indicator, "evil-two.com")))
	var got []string
	for _, w := range historyOf(t, s, "recent").Withdrawn {
		got = append(got, fmt.Sprint(w.Value, w.Standing, w.Created.Equal(was.Created)))
	}
	if slices.Sort(got); fmt.Sprint(got) != "[evil-one.comtrue true evil-two.comfalse true]" {
		t.Errorf("withdrawn: %v", got)
	}
	must(s.Undo(ctx, change.ID))
	if back := historyOf(t, s, "recent").Sightings["evil-two.com"]; len(withdrawn(s, "")) > 0 || back.Created != was.Created || !back.Modified.After(is.Modified) {
		t.Errorf("after the undo: %+v", back)
	}

	judge(t, s, "recent", accept(Marking, "red"))
	if all := fmt.Sprint(withdrawn(s, document.TLPGreen)); strings.Contains(all, "evil") || !strings.Contains(all, ctimill.IndicatorKey(ioc.Domain, "evil-two.com", "")) ||
		len(withdrawn(s, document.TLPGreen)) != 3 || len(withdrawn(s, "")) != 2 {
		t.Errorf("after marking: %s", all)
	}
	must(s.Remove(ctx, "recent"))
	if len(withdrawn(s, document.TLPGreen)) != 3 || len(withdrawn(s, "")) != 5 {
		t.Errorf("after removing: %v", withdrawn(s, ""))
	}
	must(s.Put(ctx, recent))
	if again := historyOf(t, s, "recent"); again.Created != before.Created || len(withdrawn(s, document.TLPGreen)) != 0 {
		t.Errorf("stored again: %+v", again)
	}
}

func TestRevocations(t *testing.T) {
	ctx, s := t.Context(), newStore(t, briefs()...)
	revoked := func() (all []string) {
		for r, err := range s.Revocations(ctx, "", time.Time{}) {
			all = append(all, fmt.Sprint(must(r, err).Key.Type(), r.Generation, r.Value))
		}
		slices.Sort(all)
		return all
	}
	retitled := briefs()[1]
	retitled.Title = "Another title"
	must(s.Put(ctx, retitled))
	for r, err := range s.Reports(ctx, Query{Indicator: "bank-relay.com"}) {
		latest, sighting := must(must(r, err).History.Latest("bank-relay.com")), r.History.Sightings["bank-relay.com"]
		if (latest == nil) != (r.Source == "survey") || latest != nil && latest.Title != retitled.Title || !sighting.Modified.After(r.History.Created) || revoked() != nil {
			t.Errorf("%s has the latest %v and %+v, after %v", r.Source, latest, sighting, revoked())
		}
	}
	for range 2 { // another report has bank-relay.com, and the one with port-relay.com is marked
		must(s.Undo(ctx, must(s.Judge(ctx, "survey", deny(Indicator, "port-relay.com"), deny(Indicator, "bank-relay.com"))).ID))
	}
	if h, got := historyOf(t, s, "survey"), fmt.Sprint(revoked()); got != "[indicator0port-relay.com indicator1port-relay.com relationship0 relationship1]" ||
		len(h.Revoked) != 4 || len(h.Generations) != 2 || h.Generations[retitled.Keys(h.Origin).Claims[1]] != 2 {
		t.Errorf("revoked %s, with %+v", got, h)
	}
	must(s.Remove(ctx, "survey"))
	if got := fmt.Sprint(revoked()); got != "[indicator0 indicator1 indicator2 relationship0 relationship0 relationship1 relationship2 report0]" {
		t.Errorf("after removing: %s", got)
	}
}

// Whatever happens to the reports, the sightings are those of their indicators,
// and a reader who follows every export ends with the store's own indicators.
func TestHistoryFollowsAnyChanges(t *testing.T) {
	ctx, hosts := t.Context(), []string{"one-a.com", "two-b.com", "three-c.com"}
	random := rapid.Custom(func(t *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(0, 1<<12), 150, 150).Draw(t, "steps") })
	s, held := newStore(t), map[string]bool{}
	for _, step := range random.Example(1) {
		name, host := fmt.Sprint("r", step/8%3), hosts[step/24%3]
		marking := []string{"none", "green", "red"}[step/72%3]
		switch step % 8 { // a step on a report that the store lacks fails, and changes nothing
		case 0, 1, 2:
			r := report(name, strings.Join(hosts[:1+step/24%3], " ")+" of "+name)
			r.SHA256, r.Date = name, day("2020-01-01").AddDate(step%5, 0, 0)
			must(s.Put(ctx, r))
		case 3:
			_, _ = s.Judge(ctx, name, deny(Indicator, host))
		case 4, 5:
			_, _ = s.Judge(ctx, name, accept(Indicator, host))
		case 6:
			_, _ = s.Judge(ctx, name, accept(Marking, marking))
		case 7:
			_, _ = s.Remove(ctx, name)
		}
		for _, w := range withdrawn(s, document.TLPGreen) {
			if !w.Standing {
				delete(held, w.Key)
			}
		}
		generations := map[stix.ID]int{}
		for revoked, err := range s.Revocations(ctx, document.TLPGreen, time.Time{}) {
			generations[must(revoked, err).Key]++
		}
		live, dates, sightings := map[string]bool{}, map[string][]time.Time{}, map[string]ctimill.Sighting{}
		for r, err := range s.Reports(ctx, Query{MaxTLP: document.TLPGreen}) {
			for _, in := range must(r, err).Indicators {
				if id := ctimill.IndicatorID(in.Type, in.Value, r.TLP); r.History.Generations[id] != generations[id] {
					t.Fatalf("%s was revoked %d times, and is in generation %d", in.Value, generations[id], r.History.Generations[id])
				}
				key := ctimill.IndicatorKey(in.Type, in.Value, r.TLP)
				live[key], held[key], dates[in.Value] = true, true, append(dates[in.Value], r.Date)
				if s := r.History.Sightings[in.Value]; s.Reports > sightings[in.Value].Reports { // the strictest report sees all
					sightings[in.Value] = s
				}
			}
		}
		for value, all := range dates {
			if got := sightings[value]; got.Reports != len(all) || got.Last != all[0] || got.First != all[len(all)-1] {
				t.Fatalf("%s has %+v for %v", value, got, all)
			}
		}
		if len(held) != len(live) {
			t.Fatalf("the reader holds %d indicators of %d", len(held), len(live))
		}
	}
}
