package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

// feedFormat is the one format that is a folder.
const feedFormat = "misp-feed"

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --store FILE [TERM...]",
		Short: "Write stored reports in any output format",
		Long: `Write the stored reports that match, newest first, with the analysts' verdicts
and the standing exclusions applied. With no term it writes all, and tells STIX
platforms and MISP feeds what has been removed.

Beside the formats of analyze there are four more:

  misp-feed  a folder that MISP pulls; by default nothing stricter than TLP:AMBER
  cypher     the graph that sync writes, for cypher-shell; by default no TLP:RED
  training   the sentences whose techniques have a verdict, for "ctimill train"
  triples    the accepted suggestions, for "ctimill kg build"

` + selectionHelp,
		Example: `  ctimill export --store cti.db --format stix --max-tlp green -o share.json
  ctimill export --store cti.db --format misp-feed -o feed
  ctimill export --store cti.db --format blocklist --since 2025
  ctimill export --store cti.db --format navigator APT28
  ctimill export --store cti.db --format html --report 3fa9c2d41b07 -o report.html`,
	}
	storeFile := addStoreFlag(cmd)
	selection := addSelectionFlags(cmd)
	output := addOutputFlags(cmd, append(share.FormatNames(), feedFormat))
	have := addHaveFlag(cmd)
	thresholds := addCorrelateFlags(cmd, "cypher: ")
	cmd.RunE = func(cmd *cobra.Command, terms []string) error {
		q, err := selection(terms)
		if err != nil {
			return err
		}
		site, err := have.advisor(nil)
		if err != nil {
			return err
		}
		output.store, output.inputs = storeFile.path, have.values
		return storeFile.with(cmd, func(s *store.Store) error {
			return writeSelection(cmd, share.Request{Store: s, Query: q, Correlate: *thresholds, Advisor: site}, output)
		})
	}
	return cmd
}

// writeSelection writes what a request selects as the output flags ask.
func writeSelection(cmd *cobra.Command, request share.Request, output *outputFlags) error {
	request.Options = output.options
	if err := checkMatches(cmd, request, output.path); err != nil {
		return err
	}
	if strings.EqualFold(output.format, feedFormat) {
		return writeFeed(cmd, request, output.path)
	}
	format, err := share.ParseFormat(output.format)
	if err != nil {
		return fmt.Errorf("%w, %s", err, feedFormat)
	}
	return output.write(cmd, func(w io.Writer) (share.Outcome, error) { return request.Write(cmd.Context(), w, format) })
}

// checkMatches keeps a mistyped selection from emptying an earlier output.
func checkMatches(cmd *cobra.Command, r share.Request, path string) error {
	selects := r.Searches() || !r.Query.Since.IsZero() || !r.Query.Before.IsZero()
	old, err := os.Stat(path)
	if atStake := err == nil && (old.IsDir() || old.Mode().IsRegular() && old.Size() > 0); !selects || !atStake {
		return nil
	}
	n, err := r.Store.Count(cmd.Context(), r.Query)
	if err == nil && n == 0 {
		err = fmt.Errorf("no report matches, so %s stays as it was", path)
	}
	return err
}

func writeFeed(cmd *cobra.Command, r share.Request, dir string) error {
	if dir == "" || dir == "-" {
		return errors.New("a feed is a folder: name it with --output")
	}
	outcome, err := r.WriteFeed(cmd.Context(), dir)
	if err != nil {
		return err
	}
	for _, notice := range outcome.Notices {
		warn(cmd.ErrOrStderr(), notice)
	}
	if export.Restricted(outcome.Marking) {
		warn(cmd.ErrOrStderr(), fmt.Sprintf("%s is %s, so only you can read its index and its marked events", dir, view.TLP(outcome.Marking)))
	}
	return nil
}
