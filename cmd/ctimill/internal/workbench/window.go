package workbench

import (
	"net/http"
	"net/url"
	"strconv"
)

// maxLimit is the most items in one answer.
const maxLimit = 1000

// A Window is the part of a long list that an answer holds.
type Window struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
	Limit  int `json:"limit"`

	list   string // its name, where a page has several
	query  url.Values
	onPage bool
}

func windowOf(r *http.Request, limit int) (Window, error) { return namedWindow(r, "", limit) }

// namedWindow reads the window of one of a page's lists, whose parameters start
// with its name and a dot.
func namedWindow(r *http.Request, list string, limit int) (w Window, err error) {
	w = Window{Limit: limit, list: list, query: r.URL.Query(), onPage: !isAPI(r)}
	w.query.Del("part")
	if s := w.parameter("limit"); s != "" {
		if w.Limit, err = strconv.Atoi(s); err != nil || w.Limit < 1 || w.Limit > maxLimit {
			return w, invalid("limit must be from 1 to %d", maxLimit)
		}
	}
	if s := w.parameter("offset"); s != "" {
		offset, err := strconv.ParseUint(s, 10, 30)
		if err != nil {
			return w, invalid("offset must be a number from 0")
		}
		w.Offset = int(offset)
	}
	return w, nil
}

func (w Window) key(name string) string {
	if w.list == "" {
		return name
	}
	return w.list + "." + name
}

func (w Window) parameter(name string) string { return w.query.Get(w.key(name)) }

// fit notes the list's length. If the list has shrunk to before a page's window,
// that moves to its end, and fit returns true.
func (w *Window) fit(total int) (moved bool) {
	w.Total = total
	if moved = w.onPage && w.Offset > 0 && w.Offset >= total; moved {
		w.Offset = max(0, total-1) / w.Limit * w.Limit
	}
	return moved
}

// cut returns the window's part of a list.
func cut[T any](w *Window, list []T) []T {
	w.fit(len(list))
	return orEmpty(list[min(w.Offset, len(list)):w.Last()])
}

// List returns the name of the list, if its page has several.
func (w Window) List() string { return w.list }

// First returns the number, from 1, of the first item.
func (w Window) First() int { return min(w.Offset+1, w.Total) }

// Last returns the number of the last item.
func (w Window) Last() int { return min(w.Offset+w.Limit, w.Total) }

// Move returns the link to the window so many further on, or "" if there is none.
func (w Window) Move(by int) string {
	if by < 0 && w.Offset == 0 || by > 0 && w.Last() == w.Total {
		return ""
	}
	w.query.Set(w.key("offset"), strconv.Itoa(max(0, w.Offset+by*w.Limit)))
	return "?" + w.query.Encode()
}
