package hbksl

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/ioc"
)

// Distances in bytes within which a file name and a hash belong together.
const (
	maxNameGap   = 16  // in prose, as in `a.exe (SHA-256: …)`
	maxRecordGap = 160 // on successive lines
)

// tieFileNames gives each hash the name of its file. Names and hashes that
// stand close together form a run. A run is cut into records, each with one
// name and at most one hash of each type, and is left alone if it does not
// divide so, since a wrong name is worse than none.
func tieFileNames(mentions []mention, values *ledger) {
	var run []*mention
	flush := func() {
		for _, record := range records(run) {
			tie(record, values)
		}
		run = run[:0]
	}
	for i := range mentions {
		m := &mentions[i]
		if !m.Type.Hash() && !isNamedFile(m) {
			continue
		}
		if len(run) > 0 && !adjoin(run[len(run)-1], m, run) {
			flush()
		}
		run = append(run, m)
	}
	flush()
}

func isNamedFile(m *mention) bool {
	return m.Type == ioc.FileName || m.Type == ioc.FilePath && strings.Contains(m.Value[max(len(m.Value)-5, 0):], ".")
}

// adjoin reports whether b continues the run that a ends.
func adjoin(a, b *mention, run []*mention) bool {
	gap := b.Start - a.End
	if a.sentence == b.sentence {
		return gap <= maxNameGap || a.alone
	}
	// A line that holds both a name and a hash is a record by itself.
	complete := len(run) > 1 && run[len(run)-2].sentence == a.sentence && run[len(run)-2].Type.Hash() != a.Type.Hash()
	return a.alone && b.alone && gap <= maxRecordGap && !complete
}

// records cuts a run into records that all begin, or all end, with the name.
func records(run []*mention) [][]*mention {
	if len(run) < 2 {
		return nil
	}
	var cut [][]*mention
	start, nameFirst := 0, !run[0].Type.Hash()
	for i := 1; i <= len(run); i++ {
		if i < len(run) && (nameFirst && run[i].Type.Hash() || !nameFirst && run[i-1].Type.Hash()) {
			continue
		}
		record := run[start:i]
		if len(record) < 2 || len(record) > 5 || record[0].Type.Hash() && record[len(record)-1].Type.Hash() {
			return nil
		}
		for k, m := range record {
			if slices.ContainsFunc(record[:k], func(other *mention) bool { return other.Type == m.Type }) {
				return nil
			}
		}
		cut, start = append(cut, record), i
	}
	return cut
}

func tie(record []*mention, values *ledger) {
	file := record[slices.IndexFunc(record, isNamedFile)]
	for _, m := range record {
		if e := values.index[identity{m.Type, m.Value}]; m != file && e.fileName == "" {
			e.fileName = file.Value[strings.LastIndexAny(file.Value, `\/`)+1:]
		}
	}
}
