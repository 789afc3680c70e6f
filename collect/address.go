package collect

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"
)

const maxAddress = 4096 // bytes

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

// resolve returns the web address that a link leads to, without user, password
// and fragment, or nil.
func resolve(base *url.URL, link string) *url.URL {
	link = strings.TrimSpace(link)
	if link == "" || len(link) > maxAddress {
		return nil
	}
	u, err := base.Parse(link)
	if err != nil || !isWeb(u) {
		return nil
	}
	u.User, u.Fragment, u.RawFragment = nil, "", ""
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

func originOf(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

// sameSite reports whether two addresses are under one registered domain.
func sameSite(a, b *url.URL) bool {
	site := func(host string) string {
		if _, err := netip.ParseAddr(host); err == nil {
			return host
		}
		domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
		return cmp.Or(domain, host)
	}
	return site(hostOf(a)) == site(hostOf(b))
}

var tracking = regexp.MustCompile(`^(utm_.*|fbclid|gclid|mc_cid|mc_eid|_hsenc|_hsmi|source=rss.*)(=|$)`)

// keyOf names an article whatever the scheme, a last slash and the tracking
// parameters of its address.
func keyOf(u *url.URL) string {
	key := strings.TrimPrefix(strings.ToLower(u.Host), "www.") + strings.TrimSuffix(u.Path, "/")
	separator := "?"
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		if parameter != "" && !tracking.MatchString(parameter) {
			key, separator = key+separator+parameter, "&"
		}
	}
	return strings.ToValidUTF8(key, "\ufffd")
}

func isHome(u *url.URL) bool { return strings.Trim(u.Path, "/") == "" && u.RawQuery == "" }

var unsafeRun = regexp.MustCompile(`[^a-z0-9]+`)

// fileName returns FOLDER/NAME for an article, without an extension. Only
// letters, digits and hyphens of the address get into it, so it cannot leave
// the archive, be hidden, or name a device.
func fileName(u *url.URL, key string) string {
	slug := func(s string) string {
		s = unsafeRun.ReplaceAllString(strings.ToLower(s), "-")
		return strings.Trim(s[:min(len(s), 60)], "-")
	}
	folder := slug(strings.TrimPrefix(hostOf(u), "www."))
	if !strings.Contains(folder, "-") {
		folder = "host-" + folder
	}
	base := path.Base(strings.TrimSuffix(u.Path, "/index.html"))
	for _, extension := range extensions {
		base = strings.TrimSuffix(base, extension)
	}
	return folder + "/" + cmp.Or(slug(base), "page") + "-" + shortHash(key)
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
