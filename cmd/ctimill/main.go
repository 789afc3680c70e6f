// Command ctimill turns threat reports into indicators, ATT&CK techniques,
// countermeasures and STIX. Run "ctimill help" for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/tensor"
)

// commands holds a constructor for each subcommand; each file adds its own.
var commands []func() *cobra.Command

// errReported ends a command whose failures were already printed.
var errReported = errors.New("some inputs failed")

func main() { os.Exit(run()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ctimill",
		Short: "Turn threat reports into indicators, techniques, countermeasures and STIX",
		Long: `Turn threat reports into indicators, techniques, countermeasures and STIX.

Results go to standard output in the order of the inputs, and progress and errors
to standard error. One bad input does not stop the rest, and makes the exit
status 1. After Ctrl-C it is 130.`,
		Example: `  ctimill analyze report.pdf
  ctimill iocs --format list reports/
  ctimill serve --store cti.db`,
		Version:       ctimill.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if err := tensor.UseKernels(cmp.Or(os.Getenv("CTIMILL_KERNELS"), tensor.Kernels())); err != nil {
				return fmt.Errorf("CTIMILL_KERNELS: %w", err)
			}
			return nil
		},
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	err := rootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		warn(os.Stderr, "interrupted")
		return 130
	case !errors.Is(err, errReported):
		warn(os.Stderr, err)
	}
	return 1
}

// warn prints an error or a notice as one line.
func warn(w io.Writer, message any) {
	fmt.Fprintln(w, "ctimill:", terminal.Line(fmt.Sprint(message)))
}
