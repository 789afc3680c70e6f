package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --store FILE [TERM...]",
		Short: "Write stored reports in any output format",
		Long: `Write the stored reports that match, newest first, with the analysts' verdicts
and the standing exclusions applied. With no term it writes all.

Beside the formats of analyze there are two more. cypher is the graph that sync
writes, as a file for cypher-shell. training is the sentences whose techniques
analysts accepted, added or rejected, as rows for "ctimill train".

` + selectionHelp,
		Example: `  ctimill export --store cti.db --format stix --max-tlp green -o share.json
  ctimill export --store cti.db --format blocklist --since 2025
  ctimill export --store cti.db --format navigator APT28
  ctimill export --store cti.db --format html --report 3fa9c2d41b07 -o report.html
  ctimill export --store cti.db --format cypher -o graph.cypher`,
	}
	storeFile := addStoreFlag(cmd)
	selection := addSelectionFlags(cmd)
	output := addOutputFlags(cmd, "cypher", "training")
	thresholds := addCorrelateFlags(cmd, "cypher: ")
	cmd.RunE = func(cmd *cobra.Command, terms []string) error {
		q, err := selection(terms)
		if err != nil {
			return err
		}
		output.store = storeFile.path
		return storeFile.with(cmd, func(s *store.Store) error {
			if format := strings.ToLower(output.format); format == "cypher" || format == "training" {
				return exportStore(cmd, s, q, format, output, *thresholds)
			} else if _, err := export.ParseFormat(format); err != nil {
				return fmt.Errorf("%w, cypher, training", err)
			}
			return output.writeReports(cmd, func(add func(*ctimill.Report) error) error {
				none := true
				for r, err := range s.Reports(cmd.Context(), q) {
					if none = false; err == nil {
						err = add(r)
					}
					if err != nil {
						return err
					}
				}
				if none {
					warn(cmd.ErrOrStderr(), "no report matches")
				}
				return nil
			})
		})
	}
	return cmd
}

// exportStore writes the formats that need more of the store than its reports.
func exportStore(cmd *cobra.Command, s *store.Store, q store.Query, format string, output *outputFlags, linking correlate.Options) error {
	opts := output.options
	if len(opts.Types) > 0 {
		return fmt.Errorf("--type does not apply to the format %s", format)
	}
	if format == "cypher" && opts.MaxTLP == "" {
		opts.MaxTLP = neo4j.DefaultMaxTLP
	}
	withheld := 0
	write := func(w io.Writer) error {
		if format == "cypher" {
			counts, err := neo4j.WriteCypher(cmd.Context(), w, s, q, neo4j.Options{MaxTLP: opts.MaxTLP, Lifetime: opts.Lifetime, Correlate: linking})
			if withheld = counts.Withheld; err == nil && counts.Written+withheld == 0 {
				warn(cmd.ErrOrStderr(), "no report matches")
			}
			return err
		}
		rows, left, err := share.WriteTraining(cmd.Context(), w, s, q, opts.MaxTLP)
		if withheld = left; err == nil && rows+withheld == 0 {
			warn(cmd.ErrOrStderr(), `no technique has a verdict; give some in "ctimill serve"`)
		}
		return err
	}
	err := output.write(cmd, write)
	if err == nil && withheld > 0 {
		warn(cmd.ErrOrStderr(), fmt.Sprintf("left out %s marked stricter than %s", view.Count(withheld, "report"), view.TLP(opts.MaxTLP)))
	}
	return err
}
