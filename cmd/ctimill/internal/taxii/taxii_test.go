package taxii

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

const objects = apiRoot + "collections/reports/objects/"

type stixObject struct {
	ID, Type string
	Revoked  bool
	Refs     []string `json:"object_refs"`
}

// newServer serves three reports, each with 40 indicators of its own and one that they share.
func newServer(t *testing.T) *Server {
	s, err := store.Create(t.Context(), filepath.Join(t.TempDir(), "store"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b", "c"} {
		r := &ctimill.Report{Source: name, SHA256: strings.Repeat(name, 64), Title: name, Publisher: "Moth Labs", Analyzed: ctimill.Now()}
		for i := range 41 {
			r.Indicators = append(r.Indicators, hbksl.Indicator{Type: ioc.Domain, Value: fmt.Sprint(strings.Repeat(name, min(i, 1)), i, ".moth.example")})
		}
		if _, err := s.Put(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	server := New(s, "")
	t.Cleanup(func() { server.Close(); _ = s.Close() })
	return server
}

func ask(t *testing.T, s *Server, method, path, accept string) *httptest.ResponseRecorder {
	r, answer := httptest.NewRequestWithContext(t.Context(), method, path, nil), httptest.NewRecorder()
	r.Header.Set("Accept", accept)
	s.ServeHTTP(answer, r)
	return answer
}

// pull pages by date alone, as some clients do, and returns the last date.
func pull(t *testing.T, s *Server, after string) (all []stixObject, last string) {
	for more := true; more; {
		answer := ask(t, s, http.MethodGet, objects+"?limit=5&added_after="+url.QueryEscape(after), mediaType)
		var page struct {
			More    bool
			Objects []stixObject
		}
		if err := json.Unmarshal(answer.Body.Bytes(), &page); err != nil || answer.Code != http.StatusOK {
			t.Fatal(err, answer.Body)
		}
		if more, all = page.More, append(all, page.Objects...); len(page.Objects) > 0 {
			after = answer.Header().Get("X-TAXII-Date-Added-Last")
		}
	}
	return all, after
}

func TestPagingByDateMissesNothing(t *testing.T) {
	s := newServer(t)
	all, last := pull(t, s, "1960-01-01T00:00:00Z")
	if want := 2 + 3 + 3*40 + 1; len(all) != want {
		t.Errorf("%d objects, not %d", len(all), want)
	}
	if _, err := s.store.Remove(t.Context(), "b"); err != nil {
		t.Fatal(err)
	}
	changes, last := pull(t, s, last)
	standing := slices.DeleteFunc(slices.Clone(changes), func(o stixObject) bool { return o.Revoked })
	if len(changes) != 42 || len(standing) != 1 || standing[0].Type != "indicator" {
		t.Errorf("%d changes, of which these stand: %v", len(changes), standing)
	}
	if again, _ := pull(t, s, last); len(again) > 0 {
		t.Errorf("without a change: %v", again)
	}
}

func TestRefusals(t *testing.T) {
	s := newServer(t)
	for _, c := range []struct {
		status               int
		method, path, accept string
	}{
		{200, "GET", Path, "application/taxii+json"},
		{200, "GET", objects + "?match[version]=all&match[spec_version]=2.1", "*/*"},
		{406, "GET", Path, "application/vnd.oasis.taxii+json; version=2.0"},
		{403, "POST", objects, mediaType},
		{404, "GET", apiRoot + "collections/other/objects/", mediaType},
		{404, "GET", objects + "indicator--0/", mediaType},
		{400, "GET", objects + "?added_after=yesterday", mediaType},
		{400, "GET", objects + "?limit=0", mediaType},
		{400, "GET", objects + "?added-after=2026-01-01T00:00:00Z", mediaType},
	} {
		if answer := ask(t, s, c.method, c.path, c.accept); answer.Code != c.status || answer.Header().Get("Content-Type") != mediaType {
			t.Errorf("%v: %d %s", c, answer.Code, answer.Body)
		}
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("limit=1&next=5_a&match[type]=report&match[version]=2026-01-01T00:00:00Z&added_after=1960-01-01T00:00:00Z")
	entries := []entry{{id: "a", added: 5}, {id: "b", added: 5}, {id: "c", added: 6}}
	f.Fuzz(func(t *testing.T, query string) {
		if filter, err := parseFilter(query); err == nil {
			if page, more := filter.page(entries); len(page) > filter.limit || more && len(page) == 0 {
				t.Errorf("%v, %v", page, more)
			}
		}
	})
}
