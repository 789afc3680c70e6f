package workbench

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/taxii"
	"github.com/ctimill/ctimill/store"
)

// An endpoint answers a request with a value, to be shown as a page or as JSON.
type endpoint func(*http.Request) (any, error)

// maxBody is the size in bytes of the largest request other than an upload.
const maxBody = 1 << 20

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
	} else if errors.Is(err, store.ErrReadOnly) {
		status = http.StatusForbidden
	}
	if isAPI(r) || partOf(r) != "" {
		writeJSON(w, status, map[string]string{"error": err.Error()})
	} else {
		render(w, r, status, frame{Name: "error", Data: struct{ Title, Message string }{http.StatusText(status), err.Error()}})
	}
}

func api(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch value, err := e(r); {
		case err != nil:
			fail(w, r, err)
		case value == nil:
			w.WriteHeader(http.StatusNoContent)
		case r.Method == http.MethodPost && r.URL.Path == uploadsPath:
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
