package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search --store FILE [TERM...]",
		Short: "Find stored reports by indicator, technique, group, date or text",
		Long: `List the stored reports that match, newest first, each with what matched and the
evidence. With no term it lists all.

` + selectionHelp,
		Example: `  ctimill search --store cti.db 'evil[.]example'
  ctimill search --store cti.db 203.0.113.0/24
  ctimill search --store cti.db "Fancy Bear" T1566 --since 2020
  ctimill search --store cti.db --text '"watering hole" energy' --format json`,
	}
	storeFile := addStoreFlag(cmd)
	selection := addSelectionFlags(cmd)
	format := addFormatFlag(cmd, "text, or json (a line a report)", "json")
	limit := cmd.Flags().Uint("limit", 0, "show at most `n` reports (default all)")
	cmd.RunE = func(cmd *cobra.Command, terms []string) error {
		q, err := selection(terms)
		if err != nil {
			return err
		}
		q.Limit = int(*limit)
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
			return nil
		})
	}
	return cmd
}

// shortID is how many characters of a report's id people see.
const shortID = 12

func printHit(w io.Writer, hit store.Hit) {
	title := view.Title(&ctimill.Report{Title: hit.Title, Source: hit.Source})
	fmt.Fprintf(w, "%.*s  %-10s  %s\n", shortID, hit.ID, view.Date(hit.Date), view.Join("  ", view.TLP(hit.TLP), view.Shorten(title, 100)))
	fmt.Fprintf(w, "    %s (%s, %s)\n", view.Source(hit.Source), view.Count(hit.Indicators, "indicator"), view.Count(hit.Techniques, "technique"))
	var matches []string
	for _, m := range hit.Matches {
		text := view.Value(hbksl.Indicator{Type: ioc.Type(m.Type), Value: m.Value})
		if m.Name != "" {
			text = view.Line(m.Name + " (" + m.Value + ")")
		} else if m.Rejected {
			text += " (rejected)"
		}
		matches = append(matches, text)
	}
	if len(matches) > 0 {
		fmt.Fprintf(w, "    matches %s\n", firstOf(matches, 5))
	}
	if hit.Evidence.Text != "" {
		page := ""
		if hit.Evidence.Page > 0 {
			page = fmt.Sprintf(" (page %d)", hit.Evidence.Page)
		}
		fmt.Fprintf(w, "    \"%s\"%s\n", view.Shorten(view.Line(hit.Evidence.Text), 220), page)
	}
}

// firstOf lists up to n items, and counts the rest.
func firstOf(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}
