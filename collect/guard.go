package collect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// A network is all that the collector knows of the outside.
type network struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	proxy  func(*http.Request) (*url.URL, error)
}

func systemNetwork() network {
	return network{net.DefaultResolver.LookupNetIP, (&net.Dialer{Timeout: 15 * time.Second}).DialContext, http.ProxyFromEnvironment}
}

var errPrivate = errors.New("not a public address, and not the host of a source")

// A guard is a transport that reaches only public addresses and the hosts of
// the sources. It dials the very address that it checked, so a name cannot
// change its meaning in between.
type guard struct {
	network
	listed          map[string]bool // HOST:PORT
	direct, proxied *http.Transport
}

func newGuard(n network, listed []*url.URL) *guard {
	g := &guard{network: n, listed: make(map[string]bool)}
	for _, u := range listed {
		g.listed[endpoint(u.Hostname(), portOf(u))] = true
		if portOf(u) == "80" { // it may redirect to https
			g.listed[endpoint(u.Hostname(), "443")] = true
		}
	}
	// With a transport of its own, the proxy is no place that a link can name.
	g.proxied = &http.Transport{Proxy: n.proxy, DialContext: n.dial, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20, IdleConnTimeout: time.Minute}
	g.direct = &http.Transport{DialContext: g.dialChecked, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20, IdleConnTimeout: time.Minute}
	return g
}

func endpoint(host, port string) string { return net.JoinHostPort(asciiHost(host), port) }

// asciiHost returns a name as net/http will use it.
func asciiHost(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		return ascii
	}
	return strings.ToLower(host)
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	proxy, err := g.proxy(r)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return g.direct.RoundTrip(r)
	}
	// The proxy resolves the name, and often only the proxy can. A name that
	// does not resolve here must at least be under a public top-level domain.
	host := asciiHost(r.URL.Hostname())
	if _, err := g.addresses(r.Context(), host, portOf(r.URL)); errors.Is(err, errPrivate) {
		return nil, err
	} else if err != nil && !g.listed[endpoint(host, portOf(r.URL))] && !hasPublicTLD(host) {
		return nil, fmt.Errorf("%s is %w", host, errPrivate)
	}
	return g.proxied.RoundTrip(r)
}

func hasPublicTLD(host string) bool {
	host = strings.TrimSuffix(host, ".")
	dot := strings.LastIndexByte(host, '.')
	_, public := publicsuffix.PublicSuffix("x." + host[dot+1:])
	return dot > 0 && public && !strings.HasSuffix(host, ".arpa")
}

func (g *guard) close() {
	g.direct.CloseIdleConnections()
	g.proxied.CloseIdleConnections()
}

func (g *guard) dialChecked(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := g.addresses(ctx, host, port)
	if err != nil {
		return nil, err
	}
	err = fmt.Errorf("%s has no address", host)
	for _, a := range addresses {
		var conn net.Conn
		if conn, err = g.dial(ctx, network, net.JoinHostPort(a.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// addresses resolves host, and refuses it if any of its addresses is not allowed.
func (g *guard) addresses(ctx context.Context, host, port string) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		if addresses, err = g.lookup(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if !g.listed[endpoint(host, port)] && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }) {
		return nil, fmt.Errorf("%s is %w", host, errPrivate)
	}
	return addresses, nil
}

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	notPublic  = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo and 6to4 carry any IPv4 address
		netip.MustParsePrefix("2002::/16"),
	}
)

func isPublic(a netip.Addr) bool {
	if a = a.Unmap(); nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	return a.IsGlobalUnicast() && !a.IsPrivate() && (a.Is4() || globalIPv6.Contains(a)) &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(a) })
}
