package collect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

const maxRobots = 500 << 10 // bytes that RFC 9309 asks a crawler to read

var errDisallowed = errors.New("disallowed by robots.txt")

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
				return parseRobots(string(answer.body)), nil
			case errors.Is(err, errPrivate):
				return robotsRules{}, err
			case absent:
				return robotsRules{}, nil
			}
			return robotsRules{}, fmt.Errorf("robots.txt: %w", err)
		})
		f.robots[originOf(u)] = read
	}
	f.mu.Unlock()
	return read()
}

// robotsRules are the part of a robots.txt that is for us. The zero value
// allows everything.
type robotsRules struct {
	paths []pathRule
	delay time.Duration
}

// A pathRule is an Allow or a Disallow line.
type pathRule struct {
	allow    bool
	pieces   []string // the pattern between its stars, in canonical form
	anchored bool     // it ends in $
	octets   int
}

// parseRobots reads a robots.txt by section 2.2 of RFC 9309. The groups that
// name us are joined; those for "*" count only if there are none.
func parseRobots(text string) robotsRules {
	var (
		ours, anyones robotsRules
		named         bool           // some group names us
		group         []*robotsRules // what the current group's lines add to
		inRules       bool           // the current group's list of agents has ended
	)
	isLineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), isLineEnd) {
		line, _, _ = strings.Cut(line, "#")
		field, value, ok := strings.Cut(line, ":")
		if !ok {
			continue
		}
		field, value = strings.ToLower(strings.TrimSpace(field)), strings.TrimSpace(value)
		switch field {
		case "user-agent":
			if inRules {
				group, inRules = nil, false
			}
			if isUs := strings.EqualFold(productToken(value), agent); isUs && !slices.Contains(group, &ours) {
				group, named = append(group, &ours), true
			} else if value == "*" && !slices.Contains(group, &anyones) {
				group = append(group, &anyones)
			}
		case "allow", "disallow":
			inRules = true
			for _, rules := range group {
				if value != "" {
					rules.paths = append(rules.paths, newPathRule(field == "allow", value))
				}
			}
		case "crawl-delay": // not in the RFC, so it must not end a list of agents
			if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
				for _, rules := range group {
					rules.delay = max(rules.delay, time.Duration(min(seconds, maxWait.Seconds())*float64(time.Second)))
				}
			}
		}
	}
	if named {
		return ours
	}
	return anyones
}

// productToken returns the name that an agent starts with: "bot" of "bot/1.2".
func productToken(agent string) string {
	rest := strings.TrimLeftFunc(agent, func(r rune) bool { return r == '-' || r == '_' || unicode.IsLetter(r) })
	return strings.TrimSuffix(agent, rest)
}

func newPathRule(allow bool, pattern string) pathRule {
	r := pathRule{allow: allow}
	if pattern, r.anchored = strings.CutSuffix(pattern, "$"); r.anchored {
		r.octets++
	}
	for piece := range strings.SplitSeq(pattern, "*") {
		r.pieces = append(r.pieces, canonicalPath(piece))
	}
	r.octets += len(strings.Join(r.pieces, "*"))
	return r
}

// allows applies the longest rule that matches. Allow wins a tie.
func (r robotsRules) allows(u *url.URL) bool {
	path, best := canonicalPath(u.RequestURI()), pathRule{allow: true}
	for _, rule := range r.paths {
		if outranks := rule.octets > best.octets || rule.octets == best.octets && rule.allow; outranks && rule.matches(path) {
			best = rule
		}
	}
	return best.allow || path == "/robots.txt"
}

func (r pathRule) matches(path string) bool {
	path, ok := strings.CutPrefix(path, r.pieces[0])
	for i, piece := range r.pieces[1:] {
		if isLast := i == len(r.pieces)-2; !ok || isLast && r.anchored {
			return ok && strings.HasSuffix(path, piece)
		}
		_, path, ok = strings.Cut(path, piece)
	}
	return ok && (!r.anchored || path == "")
}

// canonicalPath spells a path and its query so that equal ones are equal bytes.
// Only unreserved characters and separators stand as themselves. An escaped
// separator stays escaped, but for "/" in a query, where it separates nothing.
func canonicalPath(s string) string {
	const unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	var b strings.Builder
	inQuery := false
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(n), true, i+2
			}
		}
		isSeparator := !escaped && strings.IndexByte("/?&=;", c) >= 0
		if isSeparator || inQuery && c == '/' || strings.IndexByte(unreserved, c) >= 0 {
			inQuery = inQuery || c == '?'
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}
