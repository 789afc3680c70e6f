package workbench

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/spool"
	"github.com/ctimill/ctimill/store"
)

// exportParameters returns the names of the parameters of an export.
func exportParameters() []string {
	names, options := append(slices.Clone(selectors), "format"), new(pflag.FlagSet)
	share.AddOptions(options, new(export.Options))
	options.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// export answers with a download. It is made in full first, so that a failure
// is an error and never half a file.
func (w *Workbench) export(rw http.ResponseWriter, r *http.Request) {
	var content spool.Buffer
	defer content.Close()
	if err := w.writeExport(&content, rw.Header(), r); err != nil {
		fail(rw, r, err)
		return
	}
	_, _ = content.WriteTo(rw)
}

func (w *Workbench) writeExport(content *spool.Buffer, header http.Header, r *http.Request) error {
	s, err := w.scopeOf(r)
	if err != nil {
		return err
	}
	request, name := share.Request{Store: w.store, Query: s.query, Advisor: w.advisor}, "json"
	var options pflag.FlagSet
	options.StringVar(&name, "format", name, "")
	share.AddOptions(&options, &request.Options)
	if err := setParameters(&options, r.URL.Query()); err != nil {
		return err
	}
	request.Options.MaxTLP = gateOf(r).Max
	format, err := share.ParseFormat(name)
	if err != nil {
		return invalid("%w", err)
	}
	s.query.Limit = 1
	first, err := w.store.List(r.Context(), s.query)
	if err != nil {
		return err
	}
	outcome, err := request.Write(r.Context(), content, format)
	if err != nil {
		return reworded{err}
	}
	written, err := content.Reader()
	if err != nil {
		return err
	}
	outlivesReports := slices.Contains([]string{string(export.STIX), string(export.STIX20), "triples"}, format.Name) // revocations, decisions
	if len(first) == 0 && !outlivesReports || holdsNothing(format, written) {
		header.Set("Ctimill-Empty", "true")
	}
	header.Set("Content-Type", format.MediaType)
	header.Set("Content-Length", strconv.FormatInt(content.Len(), 10))
	header.Set("Content-Disposition", `attachment; filename="`+fileName(s, first, outcome)+format.Extension+`"`)
	for _, notice := range outcome.Notices {
		header.Add("Ctimill-Notice", withoutFlags(notice))
	}
	return nil
}

var (
	flagName   = regexp.MustCompile(`--([a-z-]+)`)
	notInAName = regexp.MustCompile(`[^a-z0-9]+`)
)

// withoutFlags words a message of the command line for the workbench, where each
// flag is a parameter, and a field of the export's form.
func withoutFlags(message string) string {
	return strings.TrimSuffix(flagName.ReplaceAllString(message, `"$1"`), ` in "ctimill serve"`)
}

// A reworded is an error whose message names no flags.
type reworded struct{ error }

func (e reworded) Error() string { return withoutFlags(e.error.Error()) }
func (e reworded) Unwrap() error { return e.error }

// fileName says what an export holds, under which marking, and when it was made.
func fileName(s scope, first []store.Summary, outcome share.Outcome) string {
	subject := view.Join(" ", s.name(s.Get("entity")), s.Get("q"), s.Get("target"))
	if s.Has("report") && len(first) > 0 {
		subject = view.Shorten(first[0].Title, 40) + " " + first[0].ID[:min(8, len(first[0].ID))]
	}
	name := view.Join(" ", "ctimill", view.Shorten(subject, 60), view.TLP(outcome.Marking), ctimill.Now().Format("2006-01-02 150405"))
	return notInAName.ReplaceAllString(strings.ToLower(name), "-")
}

// holdsNothing reports whether an export has no more than the frame of its format.
func holdsNothing(format share.Format, content io.Reader) bool {
	const longestFrame = 16 << 10
	head, _ := bufio.NewReaderSize(content, longestFrame).Peek(longestFrame)
	if len(head) == longestFrame {
		return false
	}
	type object struct{ Type string }
	var file struct{ Objects, Techniques []object }
	if json.Unmarshal(head, &file) == nil {
		switch export.Format(format.Name) {
		case export.Navigator:
			return len(file.Techniques) == 0
		case export.STIX, export.STIX20:
			return !slices.ContainsFunc(file.Objects, func(o object) bool { return o.Type != "identity" && o.Type != "marking-definition" })
		default:
		}
	}
	lines := slices.DeleteFunc(strings.Split(string(head), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' })
	hasHeader := format.MediaType == export.CSV.MediaType()
	return len(lines) == 0 || len(lines) == 1 && hasHeader
}
