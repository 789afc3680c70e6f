package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

const (
	retries     = 5           // in a row, as in huggingface_hub
	longestWait = time.Minute // that a server may ask for
)

// firstWait is the time before the first retry. It doubles three times. It is a
// variable for the tests.
var firstWait = time.Second

// A passingError may be gone at the next try.
type passingError struct {
	error
	wait time.Duration // that the server asks for, if any
}

func (e passingError) Unwrap() error { return e.error }

// retry calls try until it succeeds, fails for good, or has failed too often in a row
// without getting further.
func (c *client) retry(ctx context.Context, try func() (further bool, err error)) error {
	for failures := 0; ; failures++ {
		further, err := try()
		if further {
			failures = 0
		}
		passing, ok := errors.AsType[passingError](err)
		if !ok || failures == retries {
			return err
		}
		if passing.wait > longestWait {
			return fmt.Errorf("%w, and asks to wait %v", err, passing.wait)
		}
		wait := firstWait << min(failures, 3)
		if !c.served {
			wait /= 4 // a run that can do without the encoder should learn so within seconds
		}
		select {
		case <-time.After(max(wait, passing.wait)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// spentLimit finds the seconds until the hub's rate limit starts anew.
var spentLimit = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d+)`)

// askedWait returns how long an answer asks the client to wait, or 0.
func askedWait(header http.Header) time.Duration {
	if match := spentLimit.FindStringSubmatch(header.Get("Ratelimit")); match != nil {
		return seconds(match[1])
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	return seconds(header.Get("Retry-After"))
}
