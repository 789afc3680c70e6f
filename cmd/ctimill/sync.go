package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

const neo4jHelp = `Neo4j must be 5.26 or later. The credentials come from NEO4J_USERNAME (default
neo4j) and NEO4J_PASSWORD.`

func syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync --store FILE --neo4j URI",
		Short: "Write a store's graph to Neo4j",
		Long: `Bring a Neo4j database up to date with a store: its reports, indicators,
techniques, countermeasures and named groups. Then link all the reports of the
database into events and potential threat groups, as correlate does.

It writes only what changed, takes out the reports that the store has removed,
and touches no node without the label Ctimill. Several machines can sync to one
database at once. TLP:RED reports stay out unless you give --max-tlp red.

` + neo4jHelp,
		Example: `  export NEO4J_URI=neo4j+s://graph.example.org NEO4J_PASSWORD=...
  ctimill sync --store cti.db
  ctimill sync --store cti.db --max-tlp green
  ctimill sync --relink
  ctimill sync --forget 9c1d27e0b4a35f68`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	storeFile := addStoreFlag(cmd)
	forget := flags.String("forget", "", "take out the reports of the lost store that had this `id`")
	relink := flags.Bool("relink", false, "only link the database's reports again, as after loading a cypher file")
	cmd.MarkFlagsMutuallyExclusive("store", "forget", "relink")
	opts := neo4j.Options{MaxTLP: neo4j.DefaultMaxTLP}
	share.AddMaxTLP(flags, &opts.MaxTLP)
	share.AddLifetime(flags, &opts.Lifetime)
	database := addNeo4jFlags(cmd)
	thresholds := addCorrelateFlags(cmd, "")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if *forget != "" || *relink {
			return database.with(cmd, func(d *neo4j.Database) error {
				if *forget != "" {
					n, err := d.Forget(ctx, *forget)
					if err != nil {
						return err
					}
					_, err = fmt.Fprintf(out, "store %s: %d removed\n", *forget, n)
					return cmp.Or(d.Link(ctx, *thresholds), err)
				}
				return d.Link(ctx, *thresholds)
			})
		}
		return storeFile.with(cmd, func(s *store.Store) error {
			return database.with(cmd, func(d *neo4j.Database) error {
				bar := newInputProgress()
				opts.Correlate, opts.Progress = *thresholds, func(done, _ int) { _ = bar.Set(done) }
				counts, err := d.Sync(ctx, s, opts)
				_ = bar.Clear()
				if err != nil {
					return fmt.Errorf("%w; run sync again to finish", err)
				}
				_, err = fmt.Fprintf(out, "store %s: %d written, %d unchanged, %d removed\n", s.ID(), counts.Written, counts.Unchanged, counts.Removed)
				if counts.Withheld > 0 {
					warn(cmd.ErrOrStderr(), fmt.Sprintf("left out %s marked stricter than %s (see --max-tlp)", view.Count(counts.Withheld, "report"), view.TLP(opts.MaxTLP)))
				}
				return err
			})
		})
	}
	return cmd
}

// neo4jFlags are the flags that name a database.
type neo4jFlags struct{ uri, name string }

func addNeo4jFlags(cmd *cobra.Command) *neo4jFlags {
	f := new(neo4jFlags)
	cmd.Flags().StringVar(&f.uri, "neo4j", "", "the server's `URI` (default $NEO4J_URI)")
	cmd.Flags().StringVar(&f.name, "database", "", "the database's `name` (default $NEO4J_DATABASE, else the user's home database)")
	return f
}

// config takes from the environment what the flags leave open.
func (f *neo4jFlags) config() neo4j.Config {
	return neo4j.Config{
		URI: cmp.Or(f.uri, os.Getenv("NEO4J_URI")), Database: cmp.Or(f.name, os.Getenv("NEO4J_DATABASE")),
		Username: os.Getenv("NEO4J_USERNAME"), Password: os.Getenv("NEO4J_PASSWORD"),
	}
}

// with connects to the database for use, and closes it afterwards.
func (f *neo4jFlags) with(cmd *cobra.Command, use func(*neo4j.Database) error) error {
	c := f.config()
	if c.URI == "" {
		return errors.New("name the server with --neo4j URI or NEO4J_URI")
	}
	d, err := neo4j.Connect(cmd.Context(), c)
	if err != nil {
		return err
	}
	defer d.Close(cmd.Context())
	return use(d)
}
