package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

type versionInfo struct {
	Version    string            `json:"version"`
	Build      string            `json:"build,omitempty"`
	Go         string            `json:"go"`
	Platform   string            `json:"platform"`
	Kernels    string            `json:"kernels"`
	Precision  bert.Precision    `json:"precision"`
	Threads    int               `json:"threads"`
	Model      string            `json:"model"`
	Classifier string            `json:"classifier"`
	Encoder    encoderInfo       `json:"encoder"`
	Knowledge  map[string]string `json:"knowledge"`
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the build, the models, the knowledge releases and the kernels in use",
		Long: `Print the build, the kernels that this processor gets, the built-in models, the
encoder and where it is, and the release of each source of the knowledge graph.
It opens no connection.`,
		Example: `  ctimill version
  ctimill version --kg newer.kg --format json`,
		Args: cobra.NoArgs,
	}
	format := addFormatFlag(cmd, "text or json", "json")
	encoder := cmd.Flags().String("encoder", hub.Default, "`folder` or hub id of the encoder to look for")
	graphFile := addGraphFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		graph, graphErr := graphFile.load()
		model, modelErr := action.ParseModel(builtin.Techniques())
		classifier := sha256.New()
		if err := errors.Join(graphErr, modelErr, builtin.Classifier().Save(classifier)); err != nil {
			return err
		}
		v := versionInfo{
			Version: ctimill.Version, Build: moduleVersion(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
			Kernels: tensor.Kernels(), Precision: bert.Fastest(), Threads: runtime.GOMAXPROCS(0),
			Model: model.ID(), Classifier: fmt.Sprintf("%.6x", classifier.Sum(nil)),
			Encoder: describeEncoder(cmd, *encoder), Knowledge: graph.Releases(),
		}
		if *format == "json" {
			return terminal.WriteJSON(cmd.OutOrStdout(), v)
		}
		return v.print(cmd.OutOrStdout())
	}
	return cmd
}

// moduleVersion returns the tag, or the date and commit, that Go built from.
func moduleVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "(devel)" {
		return ""
	}
	return info.Main.Version
}

func (v versionInfo) print(w io.Writer) error {
	table := newTable(w)
	row := func(label, text string) { fmt.Fprintf(table, "%s\t%s\n", label, terminal.Line(text)) }
	row("ctimill", v.Version)
	row("build", fmt.Sprint(v.Build, " ", v.Go, " ", v.Platform))
	row("kernels", fmt.Sprintf("%s, %s by default, %d threads", v.Kernels, v.Precision, v.Threads))
	row("technique model", v.Model)
	row("classifier", v.Classifier)
	row("encoder", fmt.Sprintf("%s %.12s", v.Encoder.Name, v.Encoder.SHA256))
	row("", cmp.Or(v.Encoder.Folder, v.Encoder.Problem))
	label := "knowledge"
	for _, source := range slices.Sorted(maps.Keys(v.Knowledge)) {
		row(label, source+" "+v.Knowledge[source])
		label = ""
	}
	return table.Flush()
}
