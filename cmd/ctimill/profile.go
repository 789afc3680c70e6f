package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
)

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile --store FILE NAME",
		Short: "Say what a store knows of a group, a campaign, software or a CVE",
		Long: `Sum up the stored reports on one thing: its other names, the reports that involve
it and those that only mention it, and the software, techniques, targets, CVEs,
addresses and other groups in the first kind, each with its evidence.

NAME is a name, an alias, an id or a CVE. What a report ties only to another group
is left out. A * marks what a claim ties to this one directly.

The formats text and json give the profile. Any other writes the reports that
involve it, as export does.`,
		Example: `  ctimill profile --store cti.db Fancy Bear
  ctimill profile --store cti.db --max-tlp amber --format json APT28
  ctimill profile --store cti.db --format navigator -o layer.json APT28`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFile := addStoreFlag(cmd)
	var q store.Query
	addPeriodFlags(cmd, &q)
	q.Limit = store.DefaultProfileLimit
	cmd.Flags().Var((*positive)(&q.Limit), "limit", "read the newest `n` reports that involve it")
	formats := slices.DeleteFunc(share.FormatNames(), func(name string) bool { return name == "triples" }) // it takes no selection
	output := addOutputFlags(cmd, append(formats, feedFormat))
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		output.store, q.MaxTLP = storeFile.path, output.options.MaxTLP
		return storeFile.with(cmd, func(s *store.Store) error {
			p, err := s.Profile(cmd.Context(), strings.Join(words, " "), q)
			if err != nil {
				return err
			}
			format := strings.ToLower(output.format)
			if format != "text" && format != "json" {
				return writeSelection(cmd, share.Request{Store: s, Query: p.Query}, output)
			}
			if len(output.options.Types) > 0 || output.options.MinScore > 0 {
				return errors.New("--type and --min-score apply only to the formats that write reports")
			}
			return output.write(cmd, func(w io.Writer) (share.Outcome, error) {
				if format == "json" {
					return share.Outcome{Marking: p.TLP}, terminal.WriteJSON(w, p)
				}
				out := bufio.NewWriter(w)
				profilePrinter{out, output.options.All}.print(p)
				return share.Outcome{Marking: p.TLP}, out.Flush()
			})
		})
	}
	return cmd
}

type profilePrinter struct {
	w   io.Writer
	all bool
}

func (pp profilePrinter) print(p *store.Profile) {
	fmt.Fprintln(pp.w, view.Join("  ", view.TLP(p.TLP), matchName(store.Match{Type: p.Type, Value: p.ID, Name: p.Name})+", "+p.Type))
	if len(p.Aliases) > 0 {
		fmt.Fprintln(pp.w, "Also called", view.Line(firstOf(p.Aliases, pp.shown(len(p.Aliases), 12))))
	}
	for _, other := range p.Namesakes {
		fmt.Fprintf(pp.w, "The name can also mean the %s %s, with the id %s\n", other.Type, view.Line(other.Name), view.Line(other.Value))
	}
	pp.timeline("Involved in", p.Involved, 10)
	pp.timeline("Only mentioned in", p.Mentioned, 5)
	if read := len(p.Involved.Reports); read < p.Involved.Total {
		fmt.Fprintf(pp.w, "\nThe rest is from the newest %s (see --limit).\n", view.Count(read, "report"))
	}
	pp.findings("Software", p.Software, 8)
	pp.findings("Targets", p.Targets, 8)
	pp.findings("CVEs", p.CVEs, 5)
	pp.findings("Techniques", p.Techniques, 10)
	pp.findings("Groups and campaigns", p.Related, 5)
	pp.findings("Infrastructure", p.Infrastructure, 10)
	pp.findings("Files", p.Files, 3)
}

// shown returns how many of n items to print.
func (pp profilePrinter) shown(n, usual int) int {
	if pp.all {
		return n
	}
	return min(n, usual)
}

func (pp profilePrinter) more(n int) {
	if n > 0 {
		fmt.Fprintf(pp.w, "  and %d more (see --all)\n", n)
	}
}

func (pp profilePrinter) timeline(heading string, line store.Timeline, usual int) {
	if line.Total == 0 {
		return
	}
	fmt.Fprintf(pp.w, "\n%s %s\n", heading, view.Count(line.Total, "report"))
	n := pp.shown(len(line.Reports), usual)
	for _, hit := range line.Reports[:n] {
		fmt.Fprintf(pp.w, "  %s\n", reportLine(hit.Summary))
	}
	pp.more(len(line.Reports) - n)
}

func (pp profilePrinter) findings(heading string, list []store.Finding, usual int) {
	if len(list) == 0 {
		return
	}
	fmt.Fprintf(pp.w, "\n%s (%d)\n", heading, len(list))
	n := pp.shown(len(list), usual)
	for _, f := range list[:n] {
		name, seen := matchName(store.Match{Type: f.Type, Value: f.ID, Name: f.Name}), view.Date(f.First)
		if len(f.Claims) > 0 {
			name += " *"
		}
		if !f.Last.Equal(f.First) {
			seen += " to " + view.Date(f.Last)
		}
		fmt.Fprintf(pp.w, "  %s: %s\n", name, view.Join(", ", view.Count(f.Reports, "report"), seen))
		if quote := view.Line(f.Quote.Evidence.Text); quote != "" && !strings.HasPrefix(name, quote) {
			fmt.Fprintf(pp.w, "      \"%s\" (%.*s)\n", view.Shorten(quote, 160), shortID, f.Quote.Report.ID)
		}
	}
	pp.more(len(list) - n)
}
