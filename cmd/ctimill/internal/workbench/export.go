package workbench

import (
	"net/http"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/internal/spool"
)

// exportParameters returns the names of the parameters of an export.
func exportParameters() []string {
	names, options := []string{"format", "q", "report"}, new(pflag.FlagSet)
	share.AddOptions(options, new(export.Options))
	options.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// export answers with a download. It is made in full first, so that a failure
// is an error and never half a file.
func (w *Workbench) export(rw http.ResponseWriter, r *http.Request) {
	request, name := share.Request{Store: w.store, Query: selection(r)}, "json"
	var options pflag.FlagSet
	options.StringVar(&name, "format", name, "")
	share.AddOptions(&options, &request.Options)
	if err := setParameters(&options, r.URL.Query()); err != nil {
		fail(rw, r, err)
		return
	}
	request.Options.MaxTLP = gateOf(r).Max
	format, err := share.ParseFormat(name)
	if err != nil {
		fail(rw, r, invalid("%w", err))
		return
	}
	var content spool.Buffer
	defer content.Close()
	outcome, err := request.Write(r.Context(), &content, format)
	if err != nil {
		fail(rw, r, err)
		return
	}
	rw.Header().Set("Content-Type", format.MediaType)
	rw.Header().Set("Content-Length", strconv.FormatInt(content.Len(), 10))
	rw.Header().Set("Content-Disposition", `attachment; filename="ctimill`+format.Extension+`"`)
	for _, notice := range outcome.Notices {
		rw.Header().Add("Ctimill-Notice", notice)
	}
	_, _ = content.WriteTo(rw)
}
