package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/weights/hub"
)

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "Download and list pretrained encoders",
		Example: `  ctimill model pull
  ctimill model list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(modelPullCommand(), modelListCommand())
	return cmd
}

func modelPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull [HUB-ID]",
		Short: "Download an encoder, check it, and print its folder",
		Long: `Download an encoder into the Hugging Face cache, check it, and print its folder.
The default is ` + hub.Default + `. An encoder that is not pinned
is brought up to the revision that the hub has now.

For a machine with no network, pull with --to on another one and carry the
folder over. Name it there with --encoder, or put it in models/ beside the
program, where it is found without a flag.

HF_HOME moves the cache, HF_ENDPOINT names a mirror, and HF_TOKEN or the token
that "hf auth login" saved opens a private model.`,
		Example: `  ctimill model pull
  ctimill model pull --to models/all-MiniLM-L6-v2
  ctimill model pull google-bert/bert-base-uncased --to /media/usb/bert-base-uncased`,
		Args: cobra.MaximumNArgs(1),
	}
	encoder := encoderFlags{update: true}
	to := cmd.Flags().String("to", "", "also copy the encoder's files into this `folder`")
	cmd.Flags().StringVar(&encoder.name, "encoder", "", "the same as HUB-ID")
	cmd.Flags().BoolVar(&encoder.offline, "offline", false, "take the encoder from this machine only")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 1 {
			if encoder.name != "" {
				return errors.New("name the encoder once: as HUB-ID or with --encoder")
			}
			encoder.name = args[0]
		}
		var found hub.Model
		if *to == "" {
			found, err = hub.Find(cmd.Context(), encoder.name, encoder.hubOptions())
		} else {
			found, err = hub.Pull(cmd.Context(), encoder.name, *to, encoder.hubOptions())
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), found.Dir)
		return err
	}
	return cmd
}

func modelListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the encoders with pinned checksums, and where each is on this machine",
		Example: "  ctimill model list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := newTable(cmd.OutOrStdout())
			for _, id := range hub.Pinned() {
				info := describeEncoder(cmd, id)
				fmt.Fprintf(table, "%s\t%s\n", id, terminal.Line(cmp.Or(info.Folder, info.Problem)))
			}
			return table.Flush()
		},
	}
}

// encoderInfo says where an encoder is on this machine, or why it is not.
type encoderInfo struct {
	Name    string `json:"name"`
	SHA256  string `json:"sha256,omitempty"`
	Folder  string `json:"folder,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func describeEncoder(cmd *cobra.Command, name string) encoderInfo {
	found, err := hub.Find(cmd.Context(), name, hub.Options{})
	switch {
	case errors.Is(err, hub.ErrUnavailable):
		return encoderInfo{Name: name, Problem: "not on this machine"}
	case err != nil:
		return encoderInfo{Name: name, Problem: err.Error()}
	}
	return encoderInfo{Name: found.Name, SHA256: found.SHA256, Folder: found.Dir}
}
