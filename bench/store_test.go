//go:build unix

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/bench/corpus"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/internal/neo4jtest"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

var storeSize = flag.Int("reports", corpus.PaperSize, "the number of reports in BenchmarkStore")

// BenchmarkStore runs on generated reports, by default as many as the GCO paper's
// database has, with one value in every report. Where the work grows linearly,
// the time per report is the same at any size. The sync needs the server of
// .ci/neo4j/with.
func BenchmarkStore(b *testing.B) {
	b.Run(fmt.Sprint("generated=", *storeSize), func(b *testing.B) { benchmarkStore(b, *storeSize) })
}

// storeReport returns a generated report. The first twenty also name the malware
// Rare, and every tenth names Frequent.
func storeReport(i int) *ctimill.Report {
	r := corpus.Report(i, true)
	name := func(name string) {
		r.Entities = append(r.Entities, ctimill.Entity{ID: "malware:" + strings.ToLower(name), Type: ctimill.Malware, Name: name, Role: ctimill.Involved})
	}
	if i < 20 {
		name("Rare")
	}
	if i%10 == 0 {
		name("Frequent")
	}
	return r
}

func benchmarkStore(b *testing.B, size int) {
	ctx, dir := b.Context(), b.TempDir()
	var s *store.Store
	load := func(b *testing.B) {
		folder, err := os.MkdirTemp(dir, "")
		if s != nil {
			s.Close()
		}
		if err == nil {
			s, err = store.Create(ctx, filepath.Join(folder, "store.db"))
		}
		for i := 0; i < size && err == nil; i++ {
			_, err = s.Put(ctx, storeReport(i))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	// run times f, also by the processor, which other programs disturb less.
	run := func(name, unit string, units int, f func(b *testing.B)) {
		b.Run(name, func(b *testing.B) {
			if s == nil && name != "load" {
				load(b)
			}
			start := storeCPU(b)
			for b.Loop() {
				f(b)
			}
			b.ReportMetric(float64((storeCPU(b)-start).Microseconds())/float64(b.N*units), "cpu-µs/"+unit)
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*units), "µs/"+unit)
		})
	}
	defer func() {
		if s != nil {
			s.Close()
		}
	}()

	run("load", "report", size, load)
	for _, all := range []bool{false, true} {
		run(fmt.Sprint("correlate-count-all=", all), "report", size, func(b *testing.B) {
			result, err := s.Correlate(ctx, store.Query{}, correlate.Options{CountAll: all})
			if err != nil || len(result.Groups) == 0 || !all && len(result.Events) != (size+2)/3 {
				b.Fatal("wrong events: ", err)
			}
		})
	}
	i := 0
	run("look-up", "query", 1, func(b *testing.B) {
		i = (i + 7919) % size
		if hits, _, err := s.Search(ctx, store.Query{Terms: []string{corpus.Domain(i)}}); err != nil || len(hits) != 1 {
			b.Fatal(len(hits), err)
		}
	})
	for _, name := range []string{"Rare", "Frequent"} {
		run("profile-"+strings.ToLower(name), "query", 1, func(b *testing.B) {
			if p, err := s.Profile(ctx, name, store.Query{}); err != nil || len(p.Infrastructure) == 0 {
				b.Fatal("no profile: ", err)
			}
		})
	}
	run("related", "query", 1, func(b *testing.B) {
		i = (i + 7919) % (size - size%3)
		near, err := s.Related(ctx, storeReport(i), store.Query{})
		if err != nil || len(near[0].Indicators) < 3 {
			b.Fatal("the first is not of its event: ", err)
		}
	})
	run("verdict", "verdict", 2, func(b *testing.B) {
		i = (i + 7919) % size
		change, err := s.Judge(ctx, fmt.Sprintf("report-%d.txt", i), store.Verdict{Subject: store.Indicator, Value: corpus.Domain(i), Decision: store.Rejected})
		if err == nil {
			_, err = s.Undo(ctx, change.ID)
		}
		if err != nil {
			b.Fatal(err)
		}
	})
	b.Run("sync", func(b *testing.B) {
		server := neo4jtest.New(b)
		if s == nil {
			load(b)
		}
		d, err := neo4j.Connect(ctx, neo4j.Config{URI: server.URI, Password: server.Password})
		if err != nil {
			b.Fatal(err)
		}
		defer d.Close(ctx)
		for b.Loop() {
			b.StopTimer()
			server.Wipe()
			b.StartTimer()
			if counts, err := d.Sync(ctx, s, neo4j.Options{}); err != nil || counts.Written != size {
				b.Fatal(counts, err)
			}
		}
		b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/report")
	})
}

// storeCPU returns the processor time that the process has used.
func storeCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
