package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
)

func versionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "versions --store FILE [REPORT...]",
		Short: "List the earlier versions of stored reports",
		Long: `List the versions that later ones have superseded, of some reports or of all. They
take no part in searches and exports. "ctimill restore" brings one back, and
"ctimill remove" wipes one.

` + reportHelp,
		Example: "  ctimill versions --store cti.db",
	}
	storeFile := addStoreFlag(cmd)
	var q store.Query
	share.AddMaxTLP(cmd.Flags(), &q.MaxTLP)
	format := addFormatFlag(cmd, "text, or json (a line a version)", "json")
	cmd.RunE = func(cmd *cobra.Command, reports []string) error {
		q.Reports = reports
		return storeFile.with(cmd, func(s *store.Store) error {
			versions, err := s.Versions(cmd.Context(), q)
			if err != nil {
				return err
			}
			if len(versions) == 0 {
				warn(cmd.ErrOrStderr(), "there is no earlier version")
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, v := range versions {
				if *format == "text" {
					fmt.Fprintf(out, "%.*s  %s\n    %s, superseded on %s by %.*s\n", shortID, v.ID, view.Join("  ", view.TLP(v.TLP), view.Shorten(view.Line(v.Title), 100)),
						view.Source(v.Source), view.Date(v.Superseded), shortID, v.Report)
				} else if err := terminal.WriteJSON(out, v); err != nil {
					return err
				}
			}
			return out.Flush()
		})
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore --store FILE ID",
		Short: "Bring back an earlier version of a stored report",
		Long: `Make a version that "ctimill versions" lists a report again, with the verdicts that
it had. The later version stays beside it.`,
		Example: "  ctimill restore --store cti.db 7be04a19c2d5",
		Args:    cobra.ExactArgs(1),
	}
	storeFile := addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		return storeFile.with(cmd, func(s *store.Store) error {
			restored, err := s.Restore(cmd.Context(), ids[0])
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "restored", reportLine(restored))
			}
			return err
		})
	}
	return cmd
}
