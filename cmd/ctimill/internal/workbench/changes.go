package workbench

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

// A change is the answer to verdicts.
type change struct {
	store.Change
	Label string `json:"label"` // of the first verdict, defanged
}

// record stores verdicts on a request's report as one change.
func (w *Workbench) record(r *http.Request, verdicts ...store.Verdict) (c change, err error) {
	id, err := w.permitted(r)
	if err != nil {
		return c, err
	}
	if c.Change, err = w.store.Judge(r.Context(), id, verdicts...); err == nil {
		c.Label = view.Line(c.Verdicts[0].Label)
	}
	return c, err
}

// permitted is stored for those who need only the report's id.
func (w *Workbench) permitted(r *http.Request) (string, error) {
	q := visible(r)
	q.Reports = []string{r.PathValue("id")}
	found, err := w.store.List(r.Context(), q)
	if err != nil {
		return "", err
	} else if len(found) == 0 {
		return "", tooStrict(r)
	}
	return found[0].ID, nil
}

func (w *Workbench) judge(r *http.Request) (any, error) {
	body, err := readJSON[struct {
		Verdicts []store.Verdict `json:"verdicts"`
	}](r)
	if err != nil {
		return nil, err
	}
	return w.record(r, body.Verdicts...)
}

// judgeOne takes a single verdict, whose evidence is words of the text.
func (w *Workbench) judgeOne(r *http.Request) (any, error) {
	body, err := readJSON[struct {
		store.Verdict
		Words string `json:"evidence"`
	}](r)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(body.Words) != "" {
		body.Evidence = []document.Passage{{Text: body.Words}}
	}
	_, err = w.record(r, body.Verdict)
	return nil, err
}

// judgeAll gives one verdict to every finding that a filter lets through.
func (w *Workbench) judgeAll(r *http.Request) (any, error) {
	body, err := readJSON[struct {
		Decision store.Decision `json:"decision"`
		Note     string         `json:"note"`
	}](r)
	if err != nil {
		return nil, err
	}
	list, err := w.listOf(r)
	if err != nil {
		return nil, err
	}
	verdicts := make([]store.Verdict, len(list.matching))
	for i, f := range list.matching {
		verdicts[i] = store.Verdict{Subject: f.Subject, Value: f.Value, Decision: body.Decision, Note: body.Note}
	}
	return w.record(r, verdicts...)
}

func (w *Workbench) changesOf(r *http.Request) ([]store.Change, error) {
	id, err := w.permitted(r)
	if err != nil {
		return nil, err
	}
	return w.store.Changes(r.Context(), id)
}

func (w *Workbench) changes(r *http.Request) (any, error) {
	changes, err := w.changesOf(r)
	return map[string]any{"changes": changes}, err
}

func (w *Workbench) undo(r *http.Request) (any, error) {
	changes, err := w.changesOf(r)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(changes, func(c store.Change) bool { return strconv.FormatInt(c.ID, 10) == r.PathValue("change") })
	if i < 0 {
		return nil, refusal(http.StatusNotFound, "the report has no such change: it may be undone already")
	}
	return w.store.Undo(r.Context(), changes[i].ID)
}

func (w *Workbench) versionsOf(r *http.Request) ([]store.Version, error) {
	id, err := w.permitted(r)
	if err != nil {
		return nil, err
	}
	q := visible(r)
	q.Reports = []string{id}
	return w.store.Versions(r.Context(), q)
}

func (w *Workbench) versions(r *http.Request) (any, error) {
	versions, err := w.versionsOf(r)
	return map[string]any{"versions": versions}, err
}

func (w *Workbench) restore(r *http.Request) (any, error) {
	versions, err := w.versionsOf(r)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(versions, func(v store.Version) bool { return v.ID == r.PathValue("version") }) {
		return nil, refusal(http.StatusNotFound, "the report has no such earlier version")
	}
	return w.store.Restore(r.Context(), r.PathValue("version"))
}

func (w *Workbench) remove(r *http.Request) (any, error) {
	id, err := w.permitted(r)
	if err == nil {
		_, err = w.store.Remove(r.Context(), id)
	}
	return nil, err
}
