package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

func init() { commands = append(commands, syncCommand) }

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
	flags.String("store", "", "the store's `file`")
	forget := flags.String("forget", "", "take out the reports of the lost store that had this `id`")
	relink := flags.Bool("relink", false, "only link the database's reports again, as after loading a cypher file")
	cmd.MarkFlagsMutuallyExclusive("store", "forget", "relink")
	settings := map[string]*string{
		"max-tlp":  flags.String("max-tlp", "amber+strict", "leave out, and take out, reports marked stricter than this `level`"),
		"lifetime": flags.String("lifetime", fmt.Sprint(export.DefaultLifetime), "`days` after its report's date at which an address expires"),
	}
	addNeo4jFlags(cmd)
	thresholds := addCorrelateFlags(cmd, "")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		linking, err := thresholds()
		if err != nil {
			return err
		}
		output, err := export.ParseOptions(func(name string) string { return *cmp.Or(settings[name], new(string)) })
		if err != nil {
			return err
		}
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if *forget != "" || *relink {
			return withDatabase(cmd, func(d *neo4j.Database) error {
				if *forget != "" {
					n, err := d.Forget(ctx, *forget)
					if err != nil {
						return err
					}
					_, err = fmt.Fprintf(out, "store %s: %d removed\n", *forget, n)
					return cmp.Or(d.Link(ctx, linking), err)
				}
				return d.Link(ctx, linking)
			})
		}
		return withStore(cmd, func(s *store.Store) error {
			return withDatabase(cmd, func(d *neo4j.Database) error {
				bar := newInputProgress()
				counts, err := d.Sync(ctx, s, neo4j.Options{
					MaxTLP: output.MaxTLP, Lifetime: output.Lifetime, Correlate: linking,
					Progress: func(done, _ int) { _ = bar.Set(done) },
				})
				_ = bar.Clear()
				if err != nil {
					return fmt.Errorf("%w; run sync again to finish", err)
				}
				_, err = fmt.Fprintf(out, "store %s: %d written, %d unchanged, %d removed\n", s.ID(), counts.Written, counts.Unchanged, counts.Removed)
				if counts.Withheld > 0 {
					warn(cmd.ErrOrStderr(), fmt.Sprintf("left out %s marked stricter than %s (see --max-tlp)", view.Count(counts.Withheld, "report"), view.TLP(output.MaxTLP)))
				}
				return err
			})
		})
	}
	return cmd
}

// addNeo4jFlags adds the flags that [withDatabase] reads.
func addNeo4jFlags(cmd *cobra.Command) {
	cmd.Flags().String("neo4j", "", "the server's `URI` (default $NEO4J_URI)")
	cmd.Flags().String("database", "", "the database's `name` (default $NEO4J_DATABASE, else the user's home database)")
}

// withDatabase runs f on the database that the flags or the environment name.
func withDatabase(cmd *cobra.Command, f func(*neo4j.Database) error) error {
	uri, _ := cmd.Flags().GetString("neo4j")
	name, _ := cmd.Flags().GetString("database")
	c := neo4j.Config{
		URI: cmp.Or(uri, os.Getenv("NEO4J_URI")), Database: cmp.Or(name, os.Getenv("NEO4J_DATABASE")),
		Username: os.Getenv("NEO4J_USERNAME"), Password: os.Getenv("NEO4J_PASSWORD"),
	}
	if c.URI == "" {
		return errors.New("name the server with --neo4j URI or NEO4J_URI")
	}
	d, err := neo4j.Connect(cmd.Context(), c)
	if err != nil {
		return err
	}
	defer d.Close(cmd.Context())
	return f(d)
}
