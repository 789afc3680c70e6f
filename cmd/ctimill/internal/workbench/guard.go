package workbench

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// A guard lets through only the requests that the user meant to make.
type guard struct {
	next     http.Handler
	hosts    []string
	token    string
	sessions sessions
}

func newGuard(c Config, next http.Handler) *guard {
	return &guard{next: next, hosts: append([]string{"localhost"}, c.Hosts...), token: c.Token}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	switch {
	case !g.knowsHost(r.Host):
		fail(w, r, refusal(http.StatusForbidden, "the workbench was not started with this host name: open it by its address"))
	case foreign(r):
		fail(w, r, refusal(http.StatusForbidden, "the request comes from another site"))
	case g.token != "" && r.Method == http.MethodPost && r.URL.Path == "/login":
		g.signIn(w, r)
	case r.Method == http.MethodPost && r.URL.Path == "/logout":
		g.sessions.end(w, r)
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case r.URL.Path == "/login": // the address that a wrong token leaves in the browser
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case g.authorized(r) || strings.HasPrefix(r.URL.Path, "/static/"):
		g.next.ServeHTTP(w, r)
	default:
		h.Set("WWW-Authenticate", "Bearer")
		if isTAXII(r) {
			h.Add("WWW-Authenticate", `Basic realm="ctimill"`)
		}
		if isAPI(r) {
			fail(w, r, refusal(http.StatusUnauthorized, "the request needs the header Authorization: Bearer TOKEN"))
		} else {
			render(w, r, http.StatusUnauthorized, frame{Name: "login", Data: signInForm{Next: r.URL.RequestURI()}})
		}
	}
}

// knowsHost refuses the names that someone else's DNS could point here. An IP
// address cannot be pointed anywhere.
func (g *guard) knowsHost(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || g.token != ""
	}
	return slices.ContainsFunc(g.hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// foreign reports whether another site made the request. It may link to a page,
// and nothing more.
func foreign(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	if site == "same-origin" { // the browser knows, whatever a proxy has made of Host
		return false
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(u.Host, r.Host)
	}
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && !isAPI(r)
	return (site == "cross-site" || site == "same-site") && !isLink
}

func (g *guard) authorized(r *http.Request) bool {
	if g.token == "" {
		return true
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return sameSecret(token, g.token)
	}
	if _, password, ok := r.BasicAuth(); ok && isTAXII(r) { // all that many of its clients can send
		return sameSecret(password, g.token)
	}
	return g.sessions.has(r)
}

func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
