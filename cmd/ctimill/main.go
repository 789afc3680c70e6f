// Command ctimill turns threat reports into indicators, ATT&CK techniques,
// countermeasures and STIX. Run "ctimill help" for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/tensor"
)

// errReported ends a command whose failures were already printed.
var errReported = errors.New("some inputs failed")

func main() {
	limitGarbage()
	os.Exit(run())
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ctimill",
		Short: "Turn threat reports into indicators, techniques, countermeasures and STIX",
		Long: `Turn threat reports into indicators, techniques, countermeasures and STIX.

Results go to standard output in the order of the inputs, and progress and errors
to standard error. One bad input does not stop the rest, and makes the exit
status 1. After Ctrl-C it is 130, and after a closed pipe 141.`,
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
	root.AddCommand(
		analyzeCommand(), textCommand(), iocsCommand(), classifyCommand(), tagCommand(), embedCommand(),
		counterCommand(), kgCommand(),
		collectCommand(), searchCommand(), profileCommand(), relatedCommand(), correctCommand(), versionsCommand(), restoreCommand(), removeCommand(),
		correlateCommand(), exportCommand(), syncCommand(), serveCommand(),
		modelCommand(), datasetCommand(), trainCommand(), evalCommand(), versionCommand(),
	)
	explainArguments(root)
	return root
}

// explainArguments makes a wrong number of arguments show what a command takes.
func explainArguments(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err == nil || cmd.HasSubCommands() && len(args) > 0 {
				return err // an unknown subcommand is named as that
			}
			what := "an argument is missing"
			for n := range args {
				if check(cmd, args[:n]) == nil {
					what = fmt.Sprintf("unexpected argument %q", args[n])
				}
			}
			return fmt.Errorf("%s; usage: %s (see --help)", what, strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
	}
}

// execute runs a command. Help that cannot be written, which cobra takes for
// success, is an error too.
func execute(ctx context.Context, root *cobra.Command) error {
	var text strings.Builder
	help := root.HelpFunc()
	root.SetOut(os.Stdout)
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.SetOut(&text)
		help(cmd, args)
	})
	err := root.ExecuteContext(ctx)
	if err == nil && text.Len() > 0 {
		_, err = os.Stdout.WriteString(text.String())
	}
	return err
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)   // a second Ctrl-C ends the process at once
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is an error of the write, so that files are closed and cleaned up

	err := execute(ctx, rootCommand())
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		warn(os.Stderr, "interrupted")
		return 130
	case errors.Is(err, syscall.EPIPE):
		return 141 // the reader has seen enough, as head does
	case !errors.Is(err, errReported):
		warn(os.Stderr, err)
	}
	return 1
}
