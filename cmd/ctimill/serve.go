package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/workbench"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/weights/builtin"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --store FILE",
		Short: "Open the workbench: upload, search and correct reports in a browser",
		Long: `Serve the workbench and its JSON API on a store, which is made if need be, and
the store as a read-only TAXII 2.1 collection at /taxii2/. Without --max-tlp the
workbench shows every report, and the collection none stricter than TLP:AMBER.

By default only this machine can reach it. Any other address needs a token of 16
or more characters in $CTIMILL_TOKEN. The connection is plain HTTP: across a
network, use an SSH tunnel or a proxy that adds TLS.`,
		Example: `  ctimill serve --store cti.db
  ctimill serve --store cti.db --listen 127.0.0.1:9000 --encoder none
  CTIMILL_TOKEN=$(cat token) ctimill serve --store cti.db --listen :8733 --host cti.lab.example`,
		Args: cobra.NoArgs,
	}
	models := addAnalyzerFlags(cmd)
	have := addHaveFlag(cmd)
	path := cmd.Flags().String("store", "", "the store `file`")
	address := cmd.Flags().String("listen", "127.0.0.1:8733", "`address` to listen on; port 0 takes a free one")
	hosts := cmd.Flags().StringSlice("host", nil, "host `names` to answer to, besides localhost and IP addresses")
	maxUpload := cmd.Flags().Int64("max-upload", workbench.DefaultMaxUpload>>20, "the largest upload, in `MiB`")
	var limit document.TLP
	share.AddMaxTLP(cmd.Flags(), &limit)
	_ = cmd.MarkFlagRequired("store")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *maxUpload < 1 || *maxUpload > document.MaxFileSize>>20 {
			return fmt.Errorf("--max-upload must be from 1 to %d", document.MaxFileSize>>20)
		}
		config, err := models.config()
		if err != nil {
			return err
		}
		if config.Graph == nil {
			config.Graph = builtin.Graph()
		}
		site, err := have.advisor(config.Graph)
		if err != nil {
			return err
		}
		token := os.Getenv("CTIMILL_TOKEN")
		listener, err := workbench.Listen(*address, token)
		if errors.Is(err, workbench.ErrNoToken) {
			return fmt.Errorf("%w: set CTIMILL_TOKEN", err)
		} else if err != nil {
			return err
		}
		defer listener.Close()
		if name, _, _ := net.SplitHostPort(*address); name != "" {
			*hosts = append(*hosts, name)
		}
		st, err := store.Create(cmd.Context(), *path)
		if err != nil {
			return err
		}
		defer st.Close()
		bench, err := workbench.New(cmd.Context(), workbench.Config{
			Store: st, Graph: config.Graph, Advisor: site, Token: token, MaxTLP: limit, Hosts: *hosts, MaxUpload: *maxUpload << 20,
			Load: func(_ context.Context, g *kg.Graph) (workbench.Analyzer, error) {
				config.Graph = g
				return newAnalyzer(cmd, config)
			},
		})
		if err != nil {
			return err
		}
		defer bench.Close()
		fmt.Fprintf(cmd.OutOrStdout(), "The workbench is at http://%s/ (Ctrl-C ends it)\n", listener.Addr())
		return bench.Serve(cmd.Context(), listener)
	}
	return cmd
}
