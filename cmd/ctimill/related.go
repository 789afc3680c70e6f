package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
)

func relatedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "related --store FILE (REPORT | INPUT)...",
		Short: "Find the stored reports that are nearest to one",
		Long: `List the stored reports that are nearest to a stored report or to a new document,
each with what the two share: indicators, names, CVEs, techniques and words. What
is rare in the store counts most. A new document is analysed, and is not stored.

` + reportHelp + "\n\n" + inputHelp,
		Example: `  ctimill related --store cti.db report.pdf
  ctimill related --store cti.db --limit 3 --format json 3fa9c2d41b07`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFile := addStoreFlag(cmd)
	models := addAnalyzerFlags(cmd)
	inputs := addInputFlags(cmd)
	inputs.offline = &models.encoder.offline
	q := store.Query{Limit: store.DefaultRelatedLimit}
	cmd.Flags().Var((*positive)(&q.Limit), "limit", "list at most `n` reports for each")
	addPeriodFlags(cmd, &q)
	share.AddMaxTLP(cmd.Flags(), &q.MaxTLP)
	format := addFormatFlag(cmd, "text, or json (a line for each report asked about)", "json")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return storeFile.with(cmd, func(s *store.Store) error {
			gate := export.Gate{Max: q.MaxTLP}
			defer func() { tellOfGate(cmd, gate) }()
			return eachReport(cmd, s, models, inputs, names, func(r *ctimill.Report) error {
				if !gate.Admit(r.TLP) {
					return nil
				}
				neighbors, err := s.Related(cmd.Context(), r, q)
				if err != nil {
					return err
				}
				if *format == "json" {
					return terminal.WriteJSON(cmd.OutOrStdout(), struct {
						ID      string           `json:"id"`
						Source  string           `json:"source"`
						TLP     document.TLP     `json:"tlp,omitempty"`
						Related []store.Neighbor `json:"related"`
					}{r.SHA256, r.Source, r.TLP, neighbors})
				}
				out := bufio.NewWriter(cmd.OutOrStdout())
				printNeighbors(out, r, neighbors)
				return out.Flush()
			})
		})
	}
	return cmd
}

// eachReport calls emit on what each name stands for: a stored report, or else
// documents. The models are loaded only for a document that the store lacks.
func eachReport(cmd *cobra.Command, s *store.Store, models *modelFlags, inputs *inputFlags, names []string, emit func(*ctimill.Report) error) (status error) {
	var analyzer *ctimill.Analyzer
	load := sync.OnceValue(func() error {
		config, err := models.config()
		if err == nil {
			analyzer, err = newStoreAnalyzer(cmd, s, config)
		}
		return err
	})
	defer func() {
		if analyzer != nil {
			analyzer.Close()
		}
	}()
	analyze := func(ctx context.Context, source string, d *document.Document) (*ctimill.Report, error) {
		if review, err := s.Review(ctx, d.SHA256); err == nil {
			review.Report.Source, review.Report.TLP = source, review.Report.TLP.Stricter(d.TLP)
			return review.Report, nil
		}
		if err := load(); err != nil {
			return nil, err
		}
		return analyzer.Analyze(ctx, source, d)
	}
	for _, name := range names {
		_, missing := os.Stat(name)
		review, err := s.Review(cmd.Context(), name)
		switch {
		case missing == nil || name == "-" || errors.Is(err, store.ErrNotFound) && strings.Contains(name, "://"):
			err = eachInput(cmd, inputs, []string{name}, analyze, emit)
		case err == nil:
			err = emit(review.Report)
		case errors.Is(err, store.ErrNotFound):
			warn(cmd.ErrOrStderr(), name+": no such file, and no such report in the store")
			err = errReported
		}
		if errors.Is(err, errReported) {
			status = err
		} else if err != nil {
			return err
		}
	}
	return status
}

func printNeighbors(w io.Writer, r *ctimill.Report, neighbors []store.Neighbor) {
	fmt.Fprintf(w, "Nearest to %s\n", view.Join("  ", view.Source(r.Source), view.TLP(r.TLP), view.Shorten(view.Title(r), 80)))
	if len(neighbors) == 0 {
		fmt.Fprintln(w, "No stored report shares anything with it.")
	}
	for _, n := range neighbors {
		strength := fmt.Sprintf("score %.2f", n.Score)
		if n.Weak {
			strength += ", weak"
		}
		fmt.Fprintf(w, "\n%s\n    %s (%s)\n", reportLine(n.Summary), view.Source(n.Source), strength)
		for _, kind := range []struct {
			name   string
			shared []store.Match
		}{{"indicators", n.Indicators}, {"names", n.Names}, {"CVEs", n.CVEs}, {"techniques", n.Techniques}} {
			if len(kind.shared) > 0 {
				fmt.Fprintf(w, "    %-10s  %s\n", kind.name, matchNames(kind.shared, 3))
			}
		}
		if len(n.Words) > 0 {
			fmt.Fprintf(w, "    %-10s  %s\n", "words", view.Line(strings.Join(n.Words, ", ")))
		}
	}
	fmt.Fprintln(w)
}
