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
	live map[blockEntry]bool // false if it has expired in every report
}

func newBlocklist(w *Writer) encoder {
	return &blocklistEncoder{Writer: w, live: map[blockEntry]bool{}}
}

func (e *blocklistEncoder) add(r *ctimill.Report) error {
	for _, in := range r.Indicators {
		if blockable(in.Type) {
			entry := blockEntry{in.Type, terminal.Line(in.Value)}
			e.live[entry] = e.live[entry] || !e.retired(r, in.Type)
		}
	}
	return nil
}

func (e *blocklistEncoder) close() error {
	total := len(e.live)
	maps.DeleteFunc(e.live, func(_ blockEntry, live bool) bool { return !live })
	out := bufio.NewWriter(e.out)
	if e.tlp != "" {
		fmt.Fprintln(out, "#", view.TLP(e.tlp))
	}
	if n := total - len(e.live); n > 0 {
		fmt.Fprintln(out, "#", e.notice("left out %s, reported over %s ago; --include-expired or a longer --lifetime keeps them",
			view.Count(n, "expired address"), view.Count(e.opts.Lifetime, "day")))
	}
	if notice := e.noteUndated(); notice != "" {
		fmt.Fprintln(out, "#", notice)
	}
	for _, entry := range slices.SortedFunc(maps.Keys(e.live), func(a, b blockEntry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.value, b.value))
	}) {
		fmt.Fprintln(out, entry.value)
	}
	return out.Flush()
}
