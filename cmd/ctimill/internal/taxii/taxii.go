// Package taxii serves a store as one read-only collection of TAXII 2.1, from
// which OpenCTI and SIEMs pull. It leaves access control to its caller.
package taxii

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/stix"
	"github.com/ctimill/ctimill/store"
)

// Path is that of the discovery document. All other paths start with it.
const Path = "/taxii2/"

const (
	apiRoot   = Path + "ctimill/"
	mediaType = "application/taxii+json;version=2.1"
)

// A Server is an [http.Handler] for the paths under [Path].
type Server struct {
	mux   http.ServeMux
	store *store.Store
	limit document.TLP

	mu       sync.Mutex
	snapshot *snapshot // made when it is first asked for, and again after a change
}

type object = map[string]any

// New returns a Server of the reports up to a marking, by default
// [export.DefaultFeedTLP]. The caller closes it.
func New(st *store.Store, limit document.TLP) *Server {
	s := &Server{store: st, limit: cmp.Or(limit, export.DefaultFeedTLP)}
	// Another limit is another collection: what it adds is older than where its clients have got to.
	id := stix.NewID("collection", st.ID(), string(s.limit)).UUID()
	collection := object{
		"id": id, "alias": "reports", "title": "ctimill", "description": "Analysed reports, up to " + view.TLP(s.limit) + ".",
		"can_read": true, "can_write": false, "media_types": []string{export.STIX.MediaType()},
	}
	s.document(Path, object{"title": "ctimill", "default": apiRoot, "api_roots": []string{apiRoot}})
	s.document(apiRoot, object{"title": "ctimill", "versions": []string{mediaType}, "max_content_length": 1})
	s.document(apiRoot+"collections/", object{"collections": []object{collection}})
	for _, name := range []string{id, "reports"} {
		path := apiRoot + "collections/" + name + "/"
		s.document(path, collection)
		s.list(path+"objects/", "objects", s.object)
		s.list(path+"objects/{id}/", "objects", s.object)
		s.list(path+"objects/{id}/versions/", "versions", func(e entry) (any, error) { return versionText(e.version), nil })
		s.list(path+"manifest/", "objects", func(e entry) (any, error) {
			return object{"id": e.id, "date_added": addedText(e.added), "version": versionText(e.version), "media_type": export.STIX.MediaType()}, nil
		})
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, "there is no such resource")
	})
	return s
}

// Close releases what the Server holds.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.snapshot != nil {
		s.snapshot.content.Close()
		s.snapshot = nil
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		fail(w, http.StatusForbidden, "the collection is read-only")
	case !accepts(strings.Join(r.Header.Values("Accept"), ",")):
		fail(w, http.StatusNotAcceptable, "the server speaks only "+mediaType)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

func accepts(header string) bool {
	return header == "" || slices.ContainsFunc(strings.Split(header, ","), func(wanted string) bool {
		name, parameters, _ := mime.ParseMediaType(wanted)
		return name == "*/*" || name == "application/json" || name == "application/taxii+json" && cmp.Or(parameters["version"], "2.1") == "2.1"
	})
}

func (s *Server) document(path string, content object) {
	s.mux.HandleFunc(path+"{$}", func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, content) })
}

// list adds a path that gives a page of the collection, each entry as show has it.
func (s *Server) list(path, key string, show func(entry) (any, error)) {
	s.mux.HandleFunc(path+"{$}", func(w http.ResponseWriter, r *http.Request) {
		f, err := parseFilter(r.URL.RawQuery)
		if err != nil {
			fail(w, http.StatusBadRequest, err.Error())
			return
		}
		id := r.PathValue("id")
		if id != "" {
			f.ids = []string{id}
		}
		page, items, more, err := s.page(r, f, show)
		switch {
		case err != nil:
			fail(w, http.StatusInternalServerError, err.Error())
		case len(page) == 0 && id != "":
			fail(w, http.StatusNotFound, "there is no such object")
		case len(page) == 0:
			respond(w, http.StatusOK, object{})
		default:
			last, envelope := page[len(page)-1], object{"more": more, key: items}
			if more {
				envelope["next"] = nextText(last)
			}
			w.Header().Set("X-TAXII-Date-Added-First", addedText(page[0].added))
			w.Header().Set("X-TAXII-Date-Added-Last", addedText(last.added))
			respond(w, http.StatusOK, envelope)
		}
	})
}

func (s *Server) page(r *http.Request, f filter, show func(entry) (any, error)) (page []entry, items []any, more bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(r); err != nil {
		return nil, nil, false, err
	}
	page, more = f.page(s.snapshot.entries)
	items = make([]any, len(page))
	for i, e := range page {
		if items[i], err = show(e); err != nil {
			break
		}
	}
	return page, items, more, err
}

func (s *Server) refresh(r *http.Request) error {
	old := cmp.Or(s.snapshot, new(snapshot))
	if s.snapshot != nil {
		if stale, err := old.stale(r.Context(), s.store, s.limit); err != nil || !stale {
			return err
		}
	}
	fresh, err := build(r.Context(), s.store, s.limit, old.entries)
	if err == nil {
		old.content.Close()
		s.snapshot = fresh
	}
	return err
}

func (s *Server) object(e entry) (any, error) {
	data := make(json.RawMessage, e.length)
	_, err := s.snapshot.reader.ReadAt(data, e.offset)
	return data, err
}

func respond(w http.ResponseWriter, status int, content object) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(content) // fails only if the client has gone
}

func fail(w http.ResponseWriter, status int, description string) {
	respond(w, status, object{"title": http.StatusText(status), "description": description})
}
