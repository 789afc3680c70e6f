package workbench

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// sessions are what browsers hold in place of the token, until they sign out or
// the server ends.
type sessions struct{ digests sync.Map }

// sessionCookie returns the cookie without its value. A browser sends a host's
// cookies to all its ports, so the name tells the workbenches of one host apart.
func sessionCookie(r *http.Request) *http.Cookie {
	return &http.Cookie{
		Name: fmt.Sprintf("ctimill-%.6x", sha256.Sum256([]byte(strings.ToLower(r.Host)))), Path: "/", HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // a link from elsewhere opens its page; the guard refuses all else
		Secure:   strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
}

func sessionOf(r *http.Request) (digest [sha256.Size]byte) {
	if cookie, err := r.Cookie(sessionCookie(r).Name); err == nil {
		digest = sha256.Sum256([]byte(cookie.Value))
	}
	return digest
}

func (s *sessions) start(w http.ResponseWriter, r *http.Request) {
	cookie := sessionCookie(r)
	cookie.Value = rand.Text()
	s.digests.Store(sha256.Sum256([]byte(cookie.Value)), true)
	http.SetCookie(w, cookie)
}

func (s *sessions) has(r *http.Request) bool {
	_, ok := s.digests.Load(sessionOf(r))
	return ok
}

func (s *sessions) end(w http.ResponseWriter, r *http.Request) {
	s.digests.Delete(sessionOf(r))
	cookie := sessionCookie(r)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
}

// A signInForm asks for the token in place of the page that was opened.
type signInForm struct {
	Next  string // that page
	Wrong bool
}

func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	next := ownPage(r.PostFormValue("next"))
	if !sameSecret(strings.TrimSpace(r.PostFormValue("token")), g.token) {
		render(w, r, http.StatusUnauthorized, frame{Name: "login", Data: signInForm{next, true}})
		return
	}
	g.sessions.start(w, r)
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}

// ownPage returns an address if it stays on the workbench, and else the first page.
func ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
		return "/"
	}
	return u.String() // which escapes the backslash that a browser takes for a slash
}
