package workbench

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/taxii"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

// An endpoint answers a request with a value, to be shown as a page or as JSON.
type endpoint func(*http.Request) (any, error)

// maxBody is the size in bytes of the largest request other than an upload.
const maxBody = 64 << 10

// A statusError is a fault of the request.
type statusError struct {
	status int
	error
}

func refusal(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refusal(http.StatusBadRequest, format, args...)
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") || isTAXII(r) }

func isTAXII(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, taxii.Path) }

func fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	if e, ok := errors.AsType[statusError](err); ok {
		status = e.status
	} else if errors.Is(err, store.ErrNotFound) {
		status = http.StatusNotFound
	} else if errors.Is(err, store.ErrInvalid) {
		status = http.StatusBadRequest
	}
	if isAPI(r) {
		writeJSON(w, status, map[string]string{"error": err.Error()})
	} else {
		render(w, r, status, "error", struct{ Title, Message string }{http.StatusText(status), err.Error()})
	}
}

func api(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch value, err := e(r); {
		case err != nil:
			fail(w, r, err)
		case value == nil:
			w.WriteHeader(http.StatusNoContent)
		case r.Method == http.MethodPost:
			writeJSON(w, http.StatusAccepted, value)
		default:
			writeJSON(w, http.StatusOK, value)
		}
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}

func readJSON[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, invalid("the request's JSON: %w", err)
	}
	return body, nil
}

// orEmpty makes a list that JSON writes as one, also if it is empty.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

//go:embed pages
var pageFiles embed.FS

// templates holds a set for each page: the report's, the layout and the page's own.
var templates = sync.OnceValue(func() map[string]*template.Template {
	base := template.Must(view.Templates().Funcs(template.FuncMap{
		"formats": share.Formats,
		"json":    jsonObject,
		"list":    func(items ...any) []any { return items },
	}).ParseFS(pageFiles, "pages/layout.html"))
	entries, _ := pageFiles.ReadDir("pages")
	sets := map[string]*template.Template{}
	for _, entry := range entries {
		sets[strings.TrimSuffix(entry.Name(), ".html")] = template.Must(template.Must(base.Clone()).ParseFS(pageFiles, "pages/"+entry.Name()))
	}
	return sets
})

// jsonObject makes the body of a request from alternating keys and values.
func jsonObject(pairs ...any) (string, error) {
	object := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		object[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	data, err := json.Marshal(object)
	return string(data), err
}

func page(name string, e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if value, err := e(r); err != nil {
			fail(w, r, err)
		} else {
			render(w, r, http.StatusOK, name, value)
		}
	}
}

func render(w http.ResponseWriter, r *http.Request, status int, name string, value any) {
	var buf bytes.Buffer
	err := templates()[name].ExecuteTemplate(&buf, "layout", struct {
		Name, Search string
		Data         any
	}{name, r.URL.Query().Get("q"), value})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = buf.WriteTo(w)
}

// maxLimit is the most items in one answer.
const maxLimit = 1000

// A Window is the part of a long list that an answer holds.
type Window struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
	Limit  int `json:"limit"`

	query url.Values
}

func windowOf(r *http.Request, limit int) (w Window, err error) {
	w = Window{Limit: limit, query: r.URL.Query()}
	if s := w.query.Get("limit"); s != "" {
		if w.Limit, err = strconv.Atoi(s); err != nil || w.Limit < 1 || w.Limit > maxLimit {
			return w, invalid("limit must be from 1 to %d", maxLimit)
		}
	}
	if s := w.query.Get("offset"); s != "" {
		offset, err := strconv.ParseUint(s, 10, 30)
		if err != nil {
			return w, invalid("offset must be a number from 0")
		}
		w.Offset = int(offset)
	}
	return w, nil
}

// cut returns the window's part of a list, and notes the list's length.
func cut[T any](w *Window, list []T) []T {
	w.Total = len(list)
	return orEmpty(list[min(w.Offset, len(list)):w.Last()])
}

// First returns the number, from 1, of the first item.
func (w Window) First() int { return min(w.Offset+1, w.Total) }

// Last returns the number of the last item.
func (w Window) Last() int { return min(w.Offset+w.Limit, w.Total) }

// Move returns the link to the window so many further on, or "" if there is none.
func (w Window) Move(by int) string {
	if by < 0 && w.Offset == 0 || by > 0 && w.Last() == w.Total {
		return ""
	}
	w.query.Set("offset", strconv.Itoa(max(0, w.Offset+by*w.Limit)))
	return "?" + w.query.Encode()
}
