package collect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/temoto/robotstxt"
)

const maxRobots = 500 << 10 // bytes that RFC 9309 asks a crawler to read

var errDisallowed = errors.New("disallowed by robots.txt")

// robotsRules are the part of a robots.txt that is for us.
type robotsRules struct{ group *robotstxt.Group }

func (r robotsRules) allows(u *url.URL) bool { return r.group.Test(u.RequestURI()) }
func (r robotsRules) delay() time.Duration   { return min(r.group.CrawlDelay, maxWait) }

// robotsOf reads the rules of u's origin, once in a run. As RFC 9309 has it, a
// file that is absent allows everything, and one that is out of reach nothing.
func (f *fetcher) robotsOf(ctx context.Context, u *url.URL) (robotsRules, error) {
	f.mu.Lock()
	read := f.robots[originOf(u)]
	if read == nil {
		read = sync.OnceValues(func() (robotsRules, error) {
			answer, err := f.get(ctx, request{url: resolve(u, "/robots.txt"), isRobots: true})
			_, absent := errors.AsType[lasting](err)
			switch {
			case err == nil:
				return parseRobots(string(answer.body))
			case errors.Is(err, errPrivate):
				return robotsRules{}, err
			case absent:
				return parseRobots("")
			}
			return robotsRules{}, fmt.Errorf("robots.txt: %w", err)
		})
		f.robots[originOf(u)] = read
	}
	f.mu.Unlock()
	return read()
}

var robotsLine = regexp.MustCompile(`(?im)(?:^|\r)[ \t]*((?:user-agent|allow|disallow)[ \t]*:[ \t]*[!"$-~]*|crawl-delay[ \t]*:[ \t]*\d{1,6}(?:\.\d+)?)`)

// parseRobots hands the library only the lines that it accepts, because it
// drops a whole file for one that it does not.
func parseRobots(text string) (robotsRules, error) {
	var lines []string
	for _, match := range robotsLine.FindAllStringSubmatch(escapeNonASCII(strings.TrimPrefix(text, "\ufeff")), -1) {
		field, value, _ := strings.Cut(match[1], ":")
		field, value = strings.ToLower(strings.TrimSpace(field)), strings.TrimSpace(value)
		if field == "user-agent" && value == "" {
			value = "-"
		} else if value == "" {
			field, value = "allow", "/\x7f" // a rule that ends the list of agents and matches nothing
		}
		lines = append(lines, field+": "+value+"\n")
	}
	first := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "user-agent") })
	if first < 0 {
		first = len(lines)
	}
	data, err := robotstxt.FromString(strings.Join(lines[first:], ""))
	if err != nil {
		return robotsRules{}, fmt.Errorf("robots.txt: %w", err)
	}
	return robotsRules{data.FindGroup(agent)}, nil
}

// escapeNonASCII writes text as the paths of requests are written.
func escapeNonASCII(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < 0x80 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}
