package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/weights/hub"
)

// encoderFlags are the flags of every command that runs an encoder.
type encoderFlags struct {
	name      string // "" unless the user named one
	offline   bool
	precision string
	update    bool // see hub.Options
}

func addEncoderFlags(cmd *cobra.Command) *encoderFlags {
	f := new(encoderFlags)
	cmd.Flags().StringVar(&f.name, "encoder", "", "`folder` or hub id of the encoder, or none (default "+hub.Default+")")
	cmd.Flags().BoolVar(&f.offline, "offline", false, "open no connection")
	cmd.Flags().Var(choice{&f.precision, []string{string(bert.Float32), string(bert.BFloat16), string(bert.Int8)}}, "precision", "the encoder's arithmetic: f32, bf16 or int8 (default int8 where the processor suits it)")
	return f
}

// none reports whether the user asked to do without an encoder.
func (f *encoderFlags) none() bool { return f.name == ctimill.NoEncoder }

// hubOptions allows downloads unless --offline is given, and shows them on a terminal.
func (f *encoderFlags) hubOptions() hub.Options {
	opts := hub.Options{Download: !f.offline, Update: f.update}
	if isTerminal(os.Stderr) {
		var bar *progressbar.ProgressBar
		opts.Progress = func(file string, done, total int64) {
			if done == 0 {
				bar = progressbar.NewOptions64(total,
					progressbar.OptionSetWriter(os.Stderr),
					progressbar.OptionSetDescription("downloading "+file),
					progressbar.OptionShowBytes(true),
					progressbar.OptionSetWidth(20),
					progressbar.OptionSetSpinnerChangeInterval(0),
					progressbar.OptionClearOnFinish(),
					progressbar.OptionThrottle(100*time.Millisecond))
			}
			_ = bar.Set64(done)
		}
	}
	return opts
}

// find returns the encoder, and never does without one.
func (f *encoderFlags) find(cmd *cobra.Command) (hub.Model, error) {
	if f.none() {
		return hub.Model{}, fmt.Errorf("%s needs an encoder, so --encoder cannot be none", cmd.Name())
	}
	found, err := hub.Find(cmd.Context(), f.name, f.hubOptions())
	return found, explainEncoder(err)
}
