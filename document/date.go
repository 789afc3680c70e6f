package document

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itlightning/dateparse"
)

// ParseDate reads a date or a time in any usual spelling, and returns it in
// UTC. It refuses one such as 01/02/2024, whose day and month could be swapped.
func ParseDate(s string) (time.Time, error) {
	if s = strings.TrimSpace(s); len(s) > 100 {
		return time.Time{}, errors.New("the date is ignored: it is too long to be one")
	}
	monthFirst, err := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(true), dateparse.RetryAmbiguousDateWithSwap(true))
	if err != nil {
		return time.Time{}, fmt.Errorf("the date %q is ignored: write it as YYYY-MM-DD", s)
	}
	dayFirst, err := dateparse.ParseIn(s, time.UTC, dateparse.PreferMonthFirst(false), dateparse.RetryAmbiguousDateWithSwap(true))
	if err == nil && !dayFirst.Equal(monthFirst) {
		return time.Time{}, fmt.Errorf("the date %q is ignored, as its day and month could be swapped: write it as YYYY-MM-DD", s)
	}
	return monthFirst.UTC(), nil
}
