package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

func analyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "analyze INPUT...",
		Aliases: []string{"analyse"},
		Short:   "Find the indicators, techniques and countermeasures in reports",
		Long: `Analyse each document: its summary, the groups and software that it names, its
indicators of compromise, its ATT&CK techniques with their evidence, and what to
do about them.

The encoder is downloaded on first use. If it cannot be had, a lexical model
finds the techniques, and one line on standard error says so.

` + inputHelp,
		Example: `  ctimill analyze examples/report.md
  ctimill analyze --format html --output report.html report.pdf
  ctimill analyze --format stix reports/ > bundle.json
  ctimill analyze --format blocklist --type domain,ipv4 reports/
  ctimill analyze --store cti.db reports/ > /dev/null`,
		Args: cobra.MinimumNArgs(1),
	}
	models := addAnalyzerFlags(cmd)
	have := addHaveFlag(cmd)
	inputs := addInputFlags(cmd)
	inputs.offline = &models.encoder.offline
	output := addOutputFlags(cmd, export.Formats())
	storePath := cmd.Flags().String("store", "", "also keep the reports in this store `file`, which is made if need be")
	force := cmd.Flags().Bool("force", false, "analyse again what the store already has")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *force && *storePath == "" {
			return errors.New("--force needs --store")
		}
		output.store, output.inputs = *storePath, slices.Concat(names, models.allow, have.values, []string{models.graph.path, models.classifier.path})
		return output.writeReports(cmd, func(write func(*ctimill.Report) error) error {
			config, err := models.config()
			if err != nil {
				return err
			}
			site, err := have.advisor(config.Graph)
			if err != nil {
				return err
			}
			// What a site lacks goes to the output alone, and never into a store.
			add := func(r *ctimill.Report) error {
				if site != nil {
					site.Advise(r)
				}
				return write(r)
			}
			if *storePath != "" {
				return analyzeIntoStore(cmd, inputs, names, config, *storePath, *force, add)
			}
			analyzer, err := newAnalyzer(cmd, config)
			if err != nil {
				return err
			}
			defer analyzer.Close()
			return eachInput(cmd, inputs, names, analyzer.Analyze, add)
		})
	}
	return cmd
}

// newStoreAnalyzer returns an analyzer whose graph has the suggestions that a store's analysts accepted.
func newStoreAnalyzer(cmd *cobra.Command, s *store.Store, config ctimill.Config) (_ *ctimill.Analyzer, err error) {
	if config.Graph, err = s.Complete(cmd.Context(), config.Graph); err != nil {
		return nil, err
	}
	return newAnalyzer(cmd, config)
}

func analyzeIntoStore(cmd *cobra.Command, inputs *inputFlags, names []string, config ctimill.Config, path string, force bool, add func(*ctimill.Report) error) (err error) {
	ctx := cmd.Context()
	st, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	defer st.Close()
	analyzer, err := newStoreAnalyzer(cmd, st, config)
	if err != nil {
		return err
	}
	defer analyzer.Close()

	type prepared struct {
		draft *store.Draft
		tlp   document.TLP // as read
	}
	counts := map[store.Status]int{}
	err = eachInput(cmd, inputs, names,
		func(ctx context.Context, source string, d *document.Document) (prepared, error) {
			draft, err := st.Prepare(ctx, analyzer, source, d, force)
			return prepared{draft, d.TLP}, err
		},
		func(p prepared) error {
			r, status, err := st.Commit(ctx, p.draft)
			if err != nil {
				return err
			}
			if counts[status]++; status == store.Replaced {
				if err := nameSuperseded(cmd, st, r); err != nil {
					return err
				}
			}
			if export.Restricted(r.TLP) && r.TLP.Compare(p.tlp) > 0 {
				warn(cmd.ErrOrStderr(), fmt.Sprintf(`%s is %s, as the store had it or an earlier version; "ctimill correct --tlp" changes that`, r.Source, view.TLP(r.TLP)))
			}
			if err := add(r); err != nil {
				warn(cmd.ErrOrStderr(), path+": the output ended early, so any inputs after "+r.Source+" are not stored")
				return err
			}
			return nil
		})
	var parts []string
	for _, status := range []store.Status{store.Added, store.Replaced, store.Reanalyzed, store.Unchanged} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	if parts != nil {
		warn(cmd.ErrOrStderr(), path+": "+strings.Join(parts, ", "))
	}
	return err
}

// nameSuperseded says which stored report a later version has taken the place of.
func nameSuperseded(cmd *cobra.Command, s *store.Store, r *ctimill.Report) error {
	versions, err := s.Versions(cmd.Context(), store.Query{Reports: []string{r.SHA256}})
	if len(versions) > 0 {
		old := versions[0]
		warn(cmd.ErrOrStderr(), fmt.Sprintf("%s supersedes %.*s from %s, which \"ctimill restore\" brings back", r.Source, shortID, old.ID, old.Source))
	}
	return err
}
