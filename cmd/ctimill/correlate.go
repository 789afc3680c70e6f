package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

func init() { commands = append(commands, correlateCommand) }

func correlateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "correlate (--store FILE | --neo4j URI)",
		Short: "Link reports into events and potential threat groups",
		Long: `Link reports by the indicators that they share. Reports with three or more shared
values are one event. Events with two or more are one potential threat group, if
it holds four or more reports. Names play no part: the actor shown is the one that
the reports name most, a suggestion and not an attribution.

By default CVEs, sinkholes, file names and values that are all over the store link
nothing, and copies of one report count once. The command changes nothing.

` + neo4jHelp,
		Example: `  ctimill correlate --store cti.db
  ctimill correlate --store cti.db --all --group-reports 3
  ctimill correlate --store cti.db --count-all --format json
  ctimill correlate --neo4j neo4j+s://graph.example.org`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().String("store", "", "the store's `file`")
	addNeo4jFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("store", "neo4j")
	thresholds := addCorrelateFlags(cmd, "")
	format := addFormatFlag(cmd, "text, or json (one line, with the events of one report too)", "json")
	all := cmd.Flags().Bool("all", false, "text: shorten no list of links or values")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := thresholds()
		if err != nil {
			return err
		}
		var result *correlate.Result
		switch {
		case cmd.Flags().Changed("store"):
			err = withStore(cmd, func(s *store.Store) error {
				result, err = s.Correlate(cmd.Context(), store.Query{}, opts)
				return err
			})
		case cmd.Flags().Changed("neo4j") || os.Getenv("NEO4J_URI") != "":
			err = withDatabase(cmd, func(d *neo4j.Database) error {
				result, err = d.Correlate(cmd.Context(), opts)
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

// addCorrelateFlags adds the thresholds, and returns the function that reads them.
func addCorrelateFlags(cmd *cobra.Command, prefix string) func() (correlate.Options, error) {
	var opts correlate.Options
	flags := cmd.Flags()
	flags.IntVar(&opts.EventValues, "event-values", 3, prefix+"shared values that make two reports one event")
	flags.IntVar(&opts.GroupValues, "group-values", 2, prefix+"shared values that put two events in one group")
	flags.IntVar(&opts.GroupReports, "group-reports", 4, prefix+"reports in the smallest group")
	flags.IntVar(&opts.Common, "common", 0, prefix+"a value in more than `n` reports links none (default 2% of the reports, at least 20)")
	flags.BoolVar(&opts.CountAll, "count-all", false, prefix+"count every shared value and every copy, as the GCO paper does")
	cmd.MarkFlagsMutuallyExclusive("common", "count-all")
	return func() (correlate.Options, error) {
		for _, name := range []string{"event-values", "group-values", "group-reports", "common"} {
			if n, _ := flags.GetInt(name); flags.Changed(name) && n < 1 {
				return opts, fmt.Errorf("--%s must be 1 or more", name)
			}
		}
		return opts, nil
	}
}
