package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/internal/neo4j"
	"github.com/ctimill/ctimill/internal/store"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/internal/view"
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
	format := cmd.Flags().StringP("format", "f", "text", "text, or json (one line, with the events of one report too)")
	all := cmd.Flags().Bool("all", false, "text: shorten no list of links or values")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := thresholds()
		if err = errors.Join(err, checkTextOrJSON(*format)); err != nil {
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

// printCorrelation prints each group with its events, and then the other events
// that link reports.
func printCorrelation(w io.Writer, result *correlate.Result, all bool) {
	p := clusterPrinter{w: w, all: all, names: map[string]string{}}
	events, reports := map[string]correlate.Event{}, 0
	for _, e := range result.Events {
		events[e.ID], p.names[e.ID] = e, e.ID
		reports += len(e.Reports)
		for i, id := range e.ReportIDs {
			p.names[id] = view.Source(e.Reports[i])
		}
		if len(e.Reports) == 1 {
			p.names[e.ID] = p.names[e.ReportIDs[0]]
		}
	}
	for _, g := range result.Groups {
		p.heading("", "Potential threat group", g.Cluster)
		for _, id := range g.Events {
			p.event("  ", events[id])
			delete(events, id)
		}
		p.links("  ", g.Links)
		fmt.Fprintln(w)
	}
	alone := 0
	for _, e := range result.Events {
		if _, ungrouped := events[e.ID]; ungrouped && len(e.Reports) == 1 {
			alone++
		} else if ungrouped {
			p.event("", e)
			fmt.Fprintln(w)
		}
	}
	fmt.Fprintf(w, "%s: %s, %s, %d in neither a group nor an event with another.\n",
		view.Count(reports, "report"), view.Count(len(result.Events), "event"), view.Count(len(result.Groups), "group"), alone)
	if len(result.Common) > 0 {
		fmt.Fprintf(w, "Too common to link reports: %s\n", p.values(result.Common))
	}
}

type clusterPrinter struct {
	w     io.Writer
	all   bool
	names map[string]string // of reports and events, by id
}

func (p clusterPrinter) heading(indent, kind string, c correlate.Cluster) {
	fmt.Fprintf(p.w, "%s%s %s: %s", indent, kind, c.ID, view.Count(c.Size, "report"))
	if c.Actor.Name != "" {
		fmt.Fprintf(p.w, "; suggestion: %s, named in %d", view.Line(c.Actor.Name), c.Actor.Reports)
	}
	fmt.Fprintln(p.w)
}

func (p clusterPrinter) event(indent string, e correlate.Event) {
	if len(e.Reports) == 1 {
		fmt.Fprintf(p.w, "%s%s\n", indent, p.names[e.ID])
		return
	}
	p.heading(indent, "Event", e.Cluster)
	original := map[string]string{}
	for _, copies := range e.Copies {
		for _, id := range copies[1:] {
			original[id] = " (a copy of " + p.names[copies[0]] + ")"
		}
	}
	var lines []string
	for _, id := range e.ReportIDs {
		lines = append(lines, p.names[id]+original[id])
	}
	slices.Sort(lines)
	for _, line := range lines {
		fmt.Fprintf(p.w, "%s  %s\n", indent, line)
	}
	p.links(indent+"  ", e.Links)
}

func (p clusterPrinter) links(indent string, links []correlate.Link) {
	const shown = 10
	for i, link := range links {
		if i == shown && !p.all {
			fmt.Fprintf(p.w, "%s- and %s (see --all)\n", indent, view.Count(len(links)-shown, "weaker link"))
			return
		}
		fmt.Fprintf(p.w, "%s- %s and %s share\n%s    %s\n", indent, p.names[link.A], p.names[link.B], indent, p.values(link.Values))
	}
}

func (p clusterPrinter) values(values []string) string {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = view.Line(v)
	}
	if p.all {
		return firstOf(shown, len(shown))
	}
	return firstOf(shown, 3)
}
