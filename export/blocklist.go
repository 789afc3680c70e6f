package export

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

type blockEntry struct {
	kind  ioc.Type
	value string
}

type blocklistEncoder struct {
	*Writer
	standings map[blockEntry]standing
}

func newBlocklist(w *Writer) encoder {
	return &blocklistEncoder{Writer: w, standings: map[blockEntry]standing{}}
}

func (e *blocklistEncoder) add(r *ctimill.Report) error {
	for _, in := range r.Indicators {
		if s := e.standing(r, in); s != unfit {
			entry := blockEntry{in.Type, terminal.Line(in.Value)}
			e.standings[entry] = max(e.standings[entry], s)
		}
	}
	return nil
}

func (e *blocklistEncoder) close() error {
	counts := map[standing]int{}
	maps.DeleteFunc(e.standings, func(_ blockEntry, s standing) bool {
		counts[s]++
		return s != active
	})
	out := bufio.NewWriter(e.out)
	if marking := e.gate.Marking(); marking != "" {
		fmt.Fprintln(out, "#", view.TLP(marking))
	}
	if n := counts[lapsed]; n > 0 {
		fmt.Fprintln(out, "#", e.notice("left out %s, reported over %s ago; --include-expired or a longer --lifetime keeps them",
			view.Count(n, "expired address"), view.Count(e.opts.Lifetime, "day")))
	}
	if n := counts[held]; n > 0 {
		fmt.Fprintln(out, "#", e.notice("held back %s for review; --include-held gives them", view.Count(n, "value")))
	}
	if notice := e.noteUndated(); notice != "" {
		fmt.Fprintln(out, "#", notice)
	}
	for _, entry := range slices.SortedFunc(maps.Keys(e.standings), func(a, b blockEntry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.value, b.value))
	}) {
		fmt.Fprintln(out, entry.value)
	}
	return out.Flush()
}
