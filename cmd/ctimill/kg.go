package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

func kgCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kg",
		Short: "Build, update and look into the knowledge graph",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(kgBuildCommand(), kgUpdateCommand(), kgShowCommand())
	return cmd
}

// A graphFlag is the --kg flag.
type graphFlag struct{ path string }

func addGraphFlag(cmd *cobra.Command) *graphFlag {
	f := new(graphFlag)
	cmd.Flags().StringVar(&f.path, "kg", os.Getenv("CTIMILL_KG"), "knowledge graph `file` to use in place of the built-in one ($CTIMILL_KG)")
	return f
}

// load returns the graph that the flag names, or the built-in one.
func (f *graphFlag) load() (*kg.Graph, error) { return openGraph(f.path) }

func openGraph(path string) (*kg.Graph, error) {
	if path == "" || path == "builtin" {
		return builtin.Graph(), nil
	}
	return kg.Load(path)
}

func kgBuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build --out FILE SOURCE...",
		Short: "Make a graph from publishers' files and your own triples",
		Long: `Make a knowledge graph file, for the --kg flag of other commands.

SOURCE is an ATT&CK or CAPEC STIX bundle, the CWE API's JSON, D3FEND's Turtle, a
MISP galaxy's clusters, another graph file, or a table of your own with the
columns head, relation and tail; gzipped or not. The graph holds only these,
unless --base gives one to start from. A source replaces an earlier release of
itself.`,
		Example: `  ctimill kg build --base builtin --out site.kg enterprise-attack.json
  ctimill kg build --base builtin --out site.kg our-triples.csv
  ctimill kg build --out d3fend.kg d3fend.ttl`,
		Args: cobra.MinimumNArgs(1),
	}
	out := cmd.Flags().StringP("out", "o", "", "graph `file` to write")
	base := cmd.Flags().String("base", "", "`graph` to start from: a file, or builtin")
	facts := cmd.Flags().Bool("facts", false, "leave out descriptions and procedure examples")
	_ = cmd.MarkFlagRequired("out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		g := kg.New()
		if *base != "" {
			if g, err = openGraph(*base); err != nil {
				return err
			}
		}
		if g, err = g.Extend(paths...); err != nil {
			return err
		}
		for _, e := range g.Unresolved() {
			warn(cmd.ErrOrStderr(), "your triples name "+e.ID+", which no source of this graph has")
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if *facts {
			g = g.Facts()
		}
		if err := g.Save(*out); err != nil {
			return err
		}
		return printSources(cmd.OutOrStdout(), g)
	}
	return cmd
}

func kgUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [SOURCE...]",
		Short: "Download the publishers' current files into a graph",
		Long: `Download the publishers' current files and put them in place of the older
releases in a graph file. A new file starts from the built-in graph; one that
exists keeps its other sources, such as your own triples. If any download fails,
the file stays as it was.

SOURCE is one of these, and all of them by default:
  ` + strings.Join(slices.Sorted(maps.Keys(kg.Publishers())), "\n  "),
		Example: `  ctimill kg update --out site.kg
  ctimill kg update --out site.kg attack-enterprise d3fend
  ctimill kg update --out site.kg --mirror https://mirror.example.org/cti`,
	}
	out := cmd.Flags().StringP("out", "o", os.Getenv("CTIMILL_KG"), "graph `file` to update or make ($CTIMILL_KG)")
	mirror := cmd.Flags().String("mirror", "", "`URL` of a folder that has copies of the publishers' files, under their names")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *out == "" {
			return errors.New("give the graph file to write with --out")
		}
		g, err := kg.Load(*out)
		if errors.Is(err, fs.ErrNotExist) {
			g, err = builtin.Graph(), nil
		}
		if err != nil {
			return err
		}
		opts := kg.UpdateOptions{Sources: names, Mirror: *mirror}
		if isTerminal(cmd.ErrOrStderr()) {
			opts.Progress = func(url string) { warn(cmd.ErrOrStderr(), "downloading "+url) }
		}
		if g, err = g.Update(cmd.Context(), opts); err != nil {
			return err
		}
		if err := g.Save(*out); err != nil {
			return err
		}
		return printSources(cmd.OutOrStdout(), g)
	}
	return cmd
}

func printSources(w io.Writer, g *kg.Graph) error {
	table := newTable(w)
	fmt.Fprintln(table, "source\trelease\tentities\ttriples")
	releases := g.Releases()
	for _, s := range g.Sources() {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", terminal.Line(s.Name), terminal.Line(releases[s.Name]), len(s.Entities), len(s.Triples))
	}
	return table.Flush()
}
