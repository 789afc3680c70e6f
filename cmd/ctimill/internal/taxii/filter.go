package taxii

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/ctimill/ctimill/stix"
)

// maxPage is the most objects in one answer.
const maxPage = 1000

// A filter is the parameters of a request for objects (section 3.4 of the standard).
type filter struct {
	addedAfter           int64
	next                 entry // the last of the page before
	limit                int
	ids, types, versions []string // each is nil for all
	otherSpec            bool     // only other versions of STIX are wanted
}

func parseFilter(rawQuery string) (f filter, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return f, err
	}
	f = filter{addedAfter: -1, next: entry{added: -1}, limit: maxPage}
	for name, values := range query {
		if len(values) > 1 || values[0] == "" {
			return f, fmt.Errorf("%s is empty or given twice", name)
		}
		if err := f.set(name, values[0]); err != nil {
			return f, fmt.Errorf("%s: %w", name, err)
		}
	}
	return f, nil
}

func (f *filter) set(name, value string) (err error) {
	switch list := strings.Split(value, ","); name {
	case "added_after":
		t, err := time.Parse(time.RFC3339Nano, value)
		f.addedAfter = t.UnixMicro()
		return err
	case "limit":
		if f.limit, err = strconv.Atoi(value); err != nil || f.limit < 1 {
			return fmt.Errorf("%q is no number of 1 or more", value)
		}
		f.limit = min(f.limit, maxPage)
	case "next":
		added, id, _ := strings.Cut(value, "_")
		if f.next.added, err = strconv.ParseInt(added, 10, 64); err != nil {
			return fmt.Errorf("%q is not from this server", value)
		}
		f.next.id = stix.ID(id)
	case "match[id]":
		f.ids = list
	case "match[type]":
		f.types = list
	case "match[spec_version]":
		f.otherSpec = !slices.Contains(list, stix.V21.String())
	case "match[version]":
		for _, version := range list {
			if version == "first" || version == "last" || version == "all" { // only one is kept
				f.versions = nil
				return nil
			}
			t, err := time.Parse(time.RFC3339Nano, version)
			if err != nil {
				return err
			}
			f.versions = append(f.versions, versionText(t.UnixMicro()))
		}
	default:
		return errors.New("there is no such parameter")
	}
	return nil
}

func (f filter) matches(e entry) bool {
	return (f.ids == nil || slices.Contains(f.ids, string(e.id))) &&
		(f.types == nil || slices.Contains(f.types, string(e.id.Type()))) &&
		(f.versions == nil || slices.Contains(f.versions, versionText(e.version))) && !f.otherSpec
}

// page returns the first entries that match, and whether there are more.
func (f filter) page(entries []entry) (page []entry, more bool) {
	start := sort.Search(len(entries), func(i int) bool { return entries[i].added > f.addedAfter && entries[i].compare(f.next) > 0 })
	for _, e := range entries[start:] {
		if !f.matches(e) {
			continue
		}
		if len(page) < f.limit {
			page = append(page, e)
			continue
		}
		// A client that goes on from the last date would miss the rest of that date.
		if tie := slices.IndexFunc(page, func(other entry) bool { return other.added == e.added }); tie > 0 {
			page = page[:tie]
		}
		return page, true
	}
	return page, false
}

func nextText(e entry) string { return fmt.Sprint(e.added, "_", e.id) }

func addedText(microseconds int64) string {
	return time.UnixMicro(microseconds).UTC().Format("2006-01-02T15:04:05.000000Z")
}

func versionText(microseconds int64) string {
	text, _ := stix.Time(time.UnixMicro(microseconds)).MarshalText() // it cannot fail
	return string(text)
}
