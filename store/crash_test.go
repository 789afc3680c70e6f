//go:build linux || darwin

package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/bench/corpus"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

// The load of these tests: its last two documents are later versions of its first two.
const loadSize = 10

func loaded(i int) *ctimill.Report {
	r := corpus.Report(i, true)
	article := i % (loadSize - 2)
	r.Title, r.URL, r.Date = fmt.Sprint("Article ", article), fmt.Sprint("https://blog.example/", article), time.Time{}
	if article != i {
		first := corpus.Report(article, true)
		r.Text += "\n" + first.Text
		for _, in := range first.Indicators {
			if !slices.ContainsFunc(r.Indicators, func(own hbksl.Indicator) bool { return own.Value == in.Value }) {
				r.Indicators = slices.Insert(r.Indicators, 0, in)
			}
		}
	}
	return r
}

type generator struct{}

func (generator) Provenance() ctimill.Provenance { return ctimill.Provenance{} }

func (generator) Analyze(_ context.Context, _ string, d *document.Document) (*ctimill.Report, error) {
	return loaded(must(strconv.Atoi(d.Text))), nil
}

func loadAll(ctx context.Context, path string) (err error) {
	s, err := Create(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	for i := range loadSize {
		r := loaded(i)
		draft, err := s.Prepare(ctx, generator{}, r.Source, &document.Document{SHA256: r.SHA256, Text: strconv.Itoa(i)}, false)
		if err != nil {
			return err
		}
		if _, _, err := s.Commit(ctx, draft); err != nil {
			return err
		}
	}
	return nil
}

// TestMain is also the process that the tests kill and starve.
func TestMain(m *testing.M) {
	path := os.Getenv("STORE_TEST_LOAD")
	if path == "" {
		os.Exit(m.Run())
	}
	if room, _ := strconv.ParseUint(os.Getenv("STORE_TEST_ROOM"), 10, 64); room > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
			panic(err)
		}
	}
	fmt.Println("starting")
	if err := loadAll(context.Background(), path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// startLoad returns once a process is about to open the store. If room is not
// 0, no file of that process can grow beyond it.
func startLoad(t *testing.T, path string, room int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), "STORE_TEST_LOAD="+path, "STORE_TEST_ROOM="+strconv.Itoa(room))
	cmd.Stderr = new(bytes.Buffer)
	out := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	must(bufio.NewReader(out).ReadString('\n'))
	return cmd
}

// inspect checks that a store opens and holds only whole reports. It returns
// the rows of its tables, and the number of its reports.
func inspect(t *testing.T, path string) (rows []string, reports int) {
	t.Helper()
	ctx := t.Context()
	s, err := Create(ctx, path)
	check(t, err)
	defer s.Close()
	check(t, s.read(ctx, func(tx tx) error {
		if verdict := must(column[string](tx, "PRAGMA integrity_check")); verdict[0] != "ok" {
			t.Fatal(verdict)
		}
		for _, table := range []string{"reports", "bodies", "places", "removed", "indicators", "mentions", "names", "claims", "versions", "sightings", "withdrawals", "records", "revocations"} {
			columns := must(column[string](tx, "SELECT 'quote(' || name || ')' FROM pragma_table_info(?)", table))
			rows = append(rows, must(column[string](tx, "SELECT concat("+strings.Join(columns, ", ")+") FROM "+table+" ORDER BY 1"))...)
		}
		return nil
	}))
	for review, err := range s.Reviews(ctx, Query{}) {
		check(t, err)
		reports++
		r, summary := review.Report, review.Summary
		q := Query{Indicator: r.Indicators[len(r.Indicators)-2].Value, Technique: r.Techniques[2].ID, Entity: r.Entities[0].ID, Text: r.Summary[0], Reports: []string{summary.ID}}
		if sources(t, s, q) != r.Source || summary.Indicators != len(r.Indicators) {
			t.Errorf("%s is not whole", r.Source)
		}
	}
	return rows, reports
}

// undisturbed returns the rows after a load, and how long that took.
func undisturbed(t *testing.T) ([]string, time.Duration) {
	t.Setenv("SOURCE_DATE_EPOCH", "1700000000") // for every load of the test
	path := filepath.Join(t.TempDir(), "undisturbed.db")
	cmd := startLoad(t, path, 0)
	start := time.Now()
	check(t, cmd.Wait())
	took := time.Since(start)
	rows, reports := inspect(t, path)
	if reports != loadSize-2 {
		t.Fatalf("%d reports", reports)
	}
	return rows, took
}

// resume finishes a load, and returns the number of reports that it found.
func resume(t *testing.T, path string, want []string) int {
	t.Helper()
	_, reports := inspect(t, path)
	check(t, loadAll(t.Context(), path))
	if rows, _ := inspect(t, path); !slices.Equal(rows, want) {
		t.Errorf("resumed from %d reports, the store differs from an undisturbed one", reports)
	}
	return reports
}

func TestFiftyKills(t *testing.T) {
	want, took := undisturbed(t)
	random, found := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for kills := 0; kills < 50; {
		path := filepath.Join(t.TempDir(), "killed.db")
		cmd := startLoad(t, path, 0)
		time.Sleep(time.Duration(random.Int64N(int64(took))))
		_ = cmd.Process.Kill()
		if err := cmd.Wait(); err == nil { // too late
			took -= took / 8
			continue
		} else if cmd.ProcessState.Exited() {
			t.Fatal(err, cmd.Stderr)
		}
		kills++
		took += took / 20
		found[resume(t, path, want)]++
	}
	if t.Log("kills by the number of reports that they left:", found); len(found) < 3 {
		t.Error("the kills were not spread over the load")
	}
}

func TestFullDisk(t *testing.T) {
	want, _ := undisturbed(t)
	found := map[int]int{}
	for room := 1000; room < 900_000; room += 15_000 + room/2 {
		path := filepath.Join(t.TempDir(), "full.db")
		cmd := startLoad(t, path, room)
		if err := cmd.Wait(); err == nil || !strings.Contains(fmt.Sprint(cmd.Stderr), "the disk is full") {
			t.Errorf("with %d bytes: %v: %s", room, err, cmd.Stderr)
		}
		found[resume(t, path, want)]++
	}
	if len(found) < 3 {
		t.Errorf("the disk always filled at the same point: %v", found)
	}
}

func TestSeveralProcesses(t *testing.T) {
	want, _ := undisturbed(t)
	for range 3 {
		path := filepath.Join(t.TempDir(), "shared.db")
		var loads []*exec.Cmd
		for range 4 {
			loads = append(loads, startLoad(t, path, 0))
		}
		for _, cmd := range loads {
			if err := cmd.Wait(); err != nil {
				t.Error(err, cmd.Stderr)
			}
		}
		if rows, reports := inspect(t, path); !slices.Equal(rows, want) {
			t.Errorf("four loads at once differ from one: %d reports", reports)
		}
	}
}
