package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/collect"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

// defaultPause is the time between the runs of --watch.
const defaultPause = time.Hour

func collectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "collect --out DIR SOURCES...",
		Short: "Download what security blogs publish, and keep up with it",
		Long: `Save the articles of feeds, sitemaps and index pages in a folder that the other
commands read as it is, each marked as a threat article or not. The first run
takes a source's whole history, and later runs what is new or changed. A run may
be stopped at any moment: the next goes on from there.

SOURCES are addresses, or files of them: OPML, an address a line, or YAML:

  - url: https://blog.example/feed.xml
    name: Example Labs
    type: company          # or team, individual, forum
  - url: https://lab.example/research/
    links: article h2 a    # CSS selector of an index page's articles
    next: a.older          # and of its next page
    match: /research/20    # regular expression for the articles' addresses

--encoder and the other flags of the analysis matter only with --store.`,
		Example: `  ctimill collect --starter > sources.yaml
  ctimill collect --out articles --limit 10 sources.yaml
  ctimill collect --out articles https://blog.example/feed.xml
  ctimill collect --out articles --store cti.db --watch feeds.opml`,
	}
	flags, c := cmd.Flags(), collection{cmd: cmd, models: addAnalyzerFlags(cmd)}
	starter := flags.Bool("starter", false, "print a sources file of well-known feeds, and do nothing else")
	watch := flags.Bool("watch", false, "run again and again, until interrupted")
	every := flags.Duration("every", defaultPause, "pause between the runs of --watch")
	maxSize := flags.Uint16("max-size", collect.DefaultMaxSize>>20, "`MiB` of one download")
	flags.StringVar(&c.dir, "out", "", "the `folder` of articles, which is made if need be")
	flags.StringVar(&c.store, "store", "", "also analyse the threat articles into this store `file`")
	c.format = addFormatFlag(cmd, "of the line for each source: text or json", "json")
	flags.IntVar(&c.opts.Limit, "limit", 0, "fetch at most this `number` of articles of each source in a run")
	flags.BoolVar(&c.opts.Recheck, "recheck", false, "ask whether each saved article has changed, and try again all that failed")
	flags.DurationVar(&c.opts.Delay, "delay", collect.DefaultDelay, "least time between requests to one host")
	flags.DurationVar(&c.opts.Timeout, "timeout", collect.DefaultTimeout, "most time for one download")
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		switch {
		case *starter:
			_, err := io.WriteString(cmd.OutOrStdout(), collect.Starter)
			return err
		case c.dir == "" || len(names) == 0:
			return errors.New("give --out and at least one source; --starter prints some")
		case c.models.encoder.offline:
			return errors.New("collect cannot work with --offline")
		case *every != defaultPause && !*watch || *every <= 0:
			return errors.New("--every needs --watch and a positive time")
		}
		c.opts.MaxSize = int64(*maxSize) << 20
		if c.opts.Classifier, err = c.models.classifier.load(); err != nil {
			return err
		}
		if c.sources, err = collect.ReadSources(names...); err != nil {
			return err
		}
		for {
			if err := c.run(); !*watch || err != nil && !errors.Is(err, errReported) {
				return err
			}
			c.opts.Recheck = false
			select {
			case <-cmd.Context().Done():
				return cmd.Context().Err()
			case <-time.After(*every):
			}
		}
	}
	return cmd
}

// A collection is what the flags of collect ask for.
type collection struct {
	cmd        *cobra.Command
	models     *modelFlags
	sources    []collect.Source
	opts       collect.Options
	dir, store string
	format     *string
}

func (c collection) run() error {
	bar := newInputProgress()
	c.opts.Saved = func() { _ = bar.Add(1) }
	results, articles, err := collect.Run(c.cmd.Context(), c.dir, c.sources, c.opts)
	_ = bar.Clear()
	var status error
	for _, r := range results {
		if len(r.Failures) > 0 {
			status = errReported
		}
		err = cmp.Or(err, c.print(r))
	}
	if err != nil || c.store == "" {
		return cmp.Or(err, status)
	}
	paths, err := collect.Unstored(c.cmd.Context(), c.store, articles)
	if err != nil || len(paths) == 0 {
		return cmp.Or(err, status)
	}
	config, err := c.models.config()
	if err != nil {
		return err
	}
	return cmp.Or(analyzeIntoStore(c.cmd, new(inputFlags), paths, config, c.store, false, func(*ctimill.Report) error { return nil }), status)
}

func (c collection) print(r collect.Result) error {
	if *c.format == "json" {
		return terminal.WriteJSON(c.cmd.OutOrStdout(), r)
	}
	const shown = 5
	for _, failure := range r.Failures[:min(len(r.Failures), shown)] {
		warn(c.cmd.ErrOrStderr(), r.Source+": "+ioc.Defang(failure))
	}
	line := fmt.Sprintf("%s: %d new, %d changed, %d about threats", terminal.Line(r.Source), r.New, r.Changed, r.Threats)
	for i, n := range []int{len(r.Failures), r.Disallowed, r.Waiting} {
		if n > 0 {
			line += fmt.Sprintf(", %d %s", n, []string{"failed", "disallowed by robots.txt", "left for later"}[i])
		}
	}
	_, err := fmt.Fprintln(c.cmd.OutOrStdout(), line)
	return err
}
