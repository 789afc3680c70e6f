package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search --store FILE [TERM...]",
		Short: "Find stored reports by indicator, technique, name, target, date or text",
		Long: `List the stored reports that match, newest first, each with what matched and the
evidence. With no term it lists all.

` + selectionHelp,
		Example: `  ctimill search --store cti.db 'evil[.]example'
  ctimill search --store cti.db 203.0.113.0/24
  ctimill search --store cti.db Fancy Bear T1566 --since 2020
  ctimill search --store cti.db --role involved --target Ukraine APT28
  ctimill search --store cti.db --text '"watering hole" energy' --format json`,
	}
	storeFile := addStoreFlag(cmd)
	selection := addSelectionFlags(cmd)
	format := addFormatFlag(cmd, "text, or json (a line a report)", "json")
	limit := cmd.Flags().Uint("limit", 0, "show at most `n` reports (default all)")
	var maxTLP document.TLP
	share.AddMaxTLP(cmd.Flags(), &maxTLP)
	cmd.RunE = func(cmd *cobra.Command, terms []string) error {
		q, err := selection(terms)
		if err != nil {
			return err
		}
		q.Limit, q.MaxTLP = int(*limit), maxTLP
		return storeFile.with(cmd, func(s *store.Store) error {
			hits, total, err := s.Search(cmd.Context(), q)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, hit := range hits {
				if *format == "text" {
					printHit(out, hit)
				} else if err := terminal.WriteJSON(out, hit); err != nil {
					return err
				}
			}
			if err := out.Flush(); err != nil {
				return err
			}
			switch {
			case total > len(hits):
				warn(cmd.ErrOrStderr(), fmt.Sprintf("%d of %s", len(hits), view.Count(total, "report")))
			case total == 0:
				q.Rejected = true
				if others, err := s.List(cmd.Context(), q); err == nil && len(others) > 0 {
					warn(cmd.ErrOrStderr(), "no report matches; --rejected finds "+view.Count(len(others), "report")+" in which the value is not taken for an indicator")
				} else {
					warn(cmd.ErrOrStderr(), "no report matches")
				}
			}
			return tellOfWithheld(cmd, s, q)
		})
	}
	return cmd
}

// shortID is how many characters of a report's id people see.
const shortID = 12

// reportLine returns a stored report's id, date, marking and title.
func reportLine(r store.Summary) string {
	title := view.Title(&ctimill.Report{Title: r.Title, Source: r.Source})
	return fmt.Sprintf("%.*s  %-10s  %s", shortID, r.ID, view.Date(r.Date), view.Join("  ", view.TLP(r.TLP), view.Shorten(title, 100)))
}

func printHit(w io.Writer, hit store.Hit) {
	fmt.Fprintf(w, "%s\n    %s (%s, %s)\n", reportLine(hit.Summary), view.Source(hit.Source), view.Count(hit.Indicators, "indicator"), view.Count(hit.Techniques, "technique"))
	if len(hit.Matches) > 0 {
		fmt.Fprintf(w, "    matches %s\n", matchNames(hit.Matches, 5))
	}
	quotes := []document.Passage{hit.Evidence}
	if hit.At.Start < hit.Evidence.Start || hit.At.End > min(hit.Evidence.End, hit.Evidence.Start+longestQuote) {
		quotes = append(quotes, hit.Line)
	}
	for _, quote := range slices.Compact(quotes) {
		page := ""
		if quote.Page > 0 {
			page = fmt.Sprintf(" (page %d)", quote.Page)
		}
		if quote.Text != "" {
			fmt.Fprintf(w, "    \"%s\"%s\n", view.Shorten(view.Line(quote.Text), longestQuote), page)
		}
	}
}

// longestQuote is in characters.
const longestQuote = 220

// matchName returns a value defanged, or a name with its id if people use that.
func matchName(m store.Match) string {
	switch {
	case m.Name == "" || m.Name == m.Value:
		return view.Value(hbksl.Indicator{Type: ioc.Type(m.Type), Value: m.Value})
	case strings.Contains(m.Value, ":") || m.Type == string(ctimill.Sector):
		return view.Line(m.Name)
	}
	return view.Line(m.Name + " (" + m.Value + ")")
}

// matchNames lists up to n matches.
func matchNames(matches []store.Match, n int) string {
	names := make([]string, len(matches))
	for i, m := range matches {
		if names[i] = matchName(m); m.Rejected {
			names[i] += " (" + view.Join(": ", "rejected", view.Line(strings.TrimPrefix(m.Reason, "rejected "))) + ")"
		} else if m.Role == ctimill.Mentioned {
			names[i] += " (only mentioned)"
		}
	}
	return firstOf(names, n)
}

// firstOf lists up to n items, and counts the rest.
func firstOf(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}
