// Command experiments repeats the experiments of the K-CTIAA paper on public
// data, and makes tables and a plot of their results.
//
//	go run ./bench/experiments -data labelled -out results
//
// Each run leaves a result file and its model in the output folder, and a run
// that has its result is not repeated. After Ctrl-C the same command goes on
// from the last checkpoint. docs/experiments.md describes the runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "experiments:", err)
		os.Exit(1)
	}
}

func run() error {
	l := lab{graph: builtin.Graph(), log: os.Stderr}
	flag.StringVar(&l.data, "data", "", "`folder` with the rows of malwaretextdb, tram2, annoctr and model-labelled; without it, only the tables are made")
	flag.StringVar(&l.out, "out", "", "`folder` for results, models, tables and the plot")
	flag.StringVar(&l.small, "encoder", hub.Default, "folder or hub id of the encoder")
	flag.StringVar(&l.base, "base", "google-bert/bert-base-uncased", "folder or hub id of the paper's encoder")
	flag.Float64Var(&l.share, "share", 1, "share of each report's rows to use, for a trial")
	seeds := flag.Int("seeds", 3, "seeds of each compared variant")
	epochs := flag.Int("epochs", 2, "epochs of each run; half as many for the paper's encoder and for names")
	only := flag.String("only", "", "do only the runs whose name matches this `regexp`")
	list := flag.Bool("list", false, "print the names of the runs, in order")
	flag.Parse()

	chosen, err := regexp.Compile(*only)
	switch {
	case err != nil:
		return err
	case flag.NArg() > 0 || l.out == "" && !*list:
		flag.Usage()
		return errors.New("give -out, and no arguments")
	case !(l.share > 0 && l.share <= 1) || *seeds < 1 || *epochs < 1:
		return errors.New("-share must be above 0 and at most 1, and -seeds and -epochs at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, t := range plan(*seeds, *epochs) {
		switch {
		case !chosen.MatchString(t.name()):
		case *list:
			fmt.Println(t.name())
		case l.data != "":
			if err := l.do(ctx, t); err != nil {
				return fmt.Errorf("%s: %w", t.name(), err)
			}
		}
	}
	for seed := 1; seed <= *seeds; seed++ {
		for _, v := range nameVariants {
			switch name := nameRun(v, seed); {
			case !chosen.MatchString(name):
			case *list:
				fmt.Println(name)
			case l.data != "":
				if err := l.doNames(ctx, v, seed, (*epochs+1)/2); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	if *list {
		return nil
	}
	return summarise(l.out)
}
