package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

func removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove --store FILE REPORT...",
		Short: "Remove reports from a store",
		Long: `Remove reports from a store, with their verdicts and earlier versions, and write the
store anew so that none of their words stay in it. The documents stay where they
are. The next sync or export takes the reports out of Neo4j and the platforms.

` + reportHelp + ` If one fits no report,
or several, nothing is removed.`,
		Example: `  ctimill remove --store cti.db 3fa9c2d41b07
  ctimill remove --store cti.db reports/draft.pdf`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFile := addStoreFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return storeFile.with(cmd, func(s *store.Store) error {
			removed, err := s.Remove(cmd.Context(), names...)
			for _, r := range removed {
				if _, err := fmt.Fprintf(cmd.OutOrStdout(), "removed %.*s  %s\n", shortID, r.ID, view.Source(r.Source)); err != nil {
					return err
				}
			}
			return err
		})
	}
	return cmd
}
