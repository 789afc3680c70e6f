package main

import (
	"bufio"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

func correlateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "correlate (--store FILE | --neo4j URI)",
		Short: "Link reports into events and potential threat groups",
		Long: `Link reports by the indicators that they share. Reports with three or more shared
values are one event. Events with two or more are one potential threat group, if
it holds four or more reports. Names play no part: the actor shown is the one that
the reports name most, a suggestion and not an attribution. A marked report is
shown with its marking.

By default CVEs, sinkholes, file names and values that are all over the store link
nothing, and copies of one report count once. The command changes nothing.

` + neo4jHelp,
		Example: `  ctimill correlate --store cti.db
  ctimill correlate --store cti.db --all --group-reports 3
  ctimill correlate --store cti.db --count-all --format json
  ctimill correlate --neo4j neo4j+s://graph.example.org`,
		Args: cobra.NoArgs,
	}
	storeFile := addStoreFlag(cmd)
	database := addNeo4jFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("store", "neo4j")
	thresholds := addCorrelateFlags(cmd, "")
	var limit document.TLP
	share.AddMaxTLP(cmd.Flags(), &limit)
	format := addFormatFlag(cmd, "text, or json (one line, with the events of one report too)", "json")
	all := cmd.Flags().Bool("all", false, "text: shorten no list of links or values")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var result *correlate.Result
		switch {
		case storeFile.path != "":
			err = storeFile.with(cmd, func(s *store.Store) error {
				q := store.Query{MaxTLP: limit}
				if result, err = s.Correlate(cmd.Context(), q, *thresholds); err != nil {
					return err
				}
				return tellOfWithheld(cmd, s, q)
			})
		case database.config().URI != "":
			err = database.with(cmd, func(d *neo4j.Database) error {
				result, err = d.Correlate(cmd.Context(), limit, *thresholds)
				return err
			})
		default:
			err = errors.New("name a store with --store FILE, or a database with --neo4j URI")
		}
		if err != nil {
			return err
		}
		if *format == "json" {
			return terminal.WriteJSON(cmd.OutOrStdout(), result)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		printCorrelation(out, result, *all)
		return out.Flush()
	}
	return cmd
}

// addCorrelateFlags adds the thresholds, with a prefix before their help.
func addCorrelateFlags(cmd *cobra.Command, prefix string) *correlate.Options {
	flags, opts := cmd.Flags(), &correlate.Options{EventValues: 3, GroupValues: 2, GroupReports: 4}
	flags.Var((*positive)(&opts.EventValues), "event-values", prefix+"shared values that make two reports one event")
	flags.Var((*positive)(&opts.GroupValues), "group-values", prefix+"shared values that put two events in one group")
	flags.Var((*positive)(&opts.GroupReports), "group-reports", prefix+"reports in the smallest group")
	flags.Var((*positive)(&opts.Common), "common", prefix+"a value in more than `n` reports links none (default 2% of the reports, at least 20)")
	flags.BoolVar(&opts.CountAll, "count-all", false, prefix+"count every shared value and every copy, as the GCO paper does")
	cmd.MarkFlagsMutuallyExclusive("common", "count-all")
	return opts
}
