package workbench

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

//go:embed pages
var pageFiles embed.FS

// templates holds a set for each page: those of package view, those that all
// pages share, and the files whose names start with the page's.
var templates = sync.OnceValue(func() map[string]*template.Template {
	base := template.Must(view.Templates().Funcs(template.FuncMap{
		"formats": share.Formats, "link": linkTo, "ref": refTo, "span": spanOf, "number": number, "hasName": hasName,
		"upper": strings.ToUpper, "catalogued": catalogued,
		"list": func(items ...any) []any { return items },
	}).ParseFS(pageFiles, "pages/shared/*.html"))
	entries, _ := pageFiles.ReadDir("pages")
	sets := map[string]*template.Template{}
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		name, _, _ := strings.Cut(entry.Name(), ".")
		if sets[name] == nil {
			sets[name] = template.Must(base.Clone())
		}
		template.Must(sets[name].ParseFS(pageFiles, "pages/"+entry.Name()))
	}
	return sets
})

// A frame is what the layout puts around a page.
type frame struct {
	Name              string
	Data              any
	Scope             scope
	ReadOnly, SignOut bool
}

func (w *Workbench) page(name string, e endpoint) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		value, err := e(r)
		if err != nil {
			fail(rw, r, err)
			return
		}
		render(rw, r, http.StatusOK, frame{name, value, scope{Values: selected(r)}, w.store.ReadOnly(), w.signsIn})
	}
}

// partOf returns the name of the part of a page that a request asks for, or ""
// for the whole. Part NAME is the template "part NAME": elements with ids, which
// the script puts in the place of those that it has.
func partOf(r *http.Request) string { return r.URL.Query().Get("part") }

func render(w http.ResponseWriter, r *http.Request, status int, f frame) {
	t, data := templates()[f.Name].Lookup("layout"), any(f)
	if part := partOf(r); part != "" && status == http.StatusOK {
		if t, data = t.Lookup("part "+part), f.Data; t == nil {
			fail(w, r, refusal(http.StatusNotFound, "the page has no part %q", part))
			return
		}
	}
	var buf bytes.Buffer
	if err := t.Execute(&buf, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = buf.WriteTo(w)
}

// techniqueType is the Type of a [store.Match] that is a technique.
const techniqueType = "technique"

func isEntity(typ string) bool {
	t := ctimill.EntityType(typ)
	return t == ctimill.Group || t == ctimill.Campaign || t == ctimill.Malware || t == ctimill.Tool
}

func isTarget(typ string) bool {
	return typ == string(ctimill.Sector) || typ == string(ctimill.Country)
}

// hasName tells the things that people call by a name from the values.
func hasName(typ string) bool { return isEntity(typ) || isTarget(typ) || typ == techniqueType }

// linkTo returns the address of the page on a thing, given as in a [store.Match].
func linkTo(typ, id string) string {
	switch {
	case isEntity(typ) || typ == string(ioc.CVE):
		return "/profiles/" + url.PathEscape(id)
	case typ == techniqueType:
		return "/techniques/" + url.PathEscape(id)
	case isTarget(typ):
		return "/?target=" + url.QueryEscape(id)
	}
	return "/indicator?value=" + url.QueryEscape(ioc.Defang(id))
}

// refTo returns what the template "ref" shows as a link.
func refTo(typ, id, name string) store.Match { return store.Match{Type: typ, Value: id, Name: name} }

// spanOf writes a span as the script reads it, such as in the address "#at12-40".
func spanOf(s document.Span) string { return strconv.Itoa(s.Start) + "-" + strconv.Itoa(s.End) }

// number writes a count with its thousands apart.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// catalogued returns an entity's id if it is a catalogue's, which people use, and else "".
func catalogued(id string) string {
	if strings.Contains(id, ":") {
		return ""
	}
	return id
}
