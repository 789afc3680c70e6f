package ctimill

import (
	"time"

	"github.com/ctimill/ctimill/internal/clock"
)

// Now returns the time that reports and exports record: the present, in UTC and
// to the second, or the one that SOURCE_DATE_EPOCH gives in seconds since 1970.
func Now() time.Time { return clock.Now() }
