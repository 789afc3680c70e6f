// Package clock is the one clock, which SOURCE_DATE_EPOCH can fix.
package clock

import (
	"os"
	"strconv"
	"time"
)

// Now returns the present, in UTC and to the second, or the time that
// SOURCE_DATE_EPOCH gives in seconds since 1970.
func Now() time.Time {
	if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Now().UTC().Truncate(time.Second)
}
