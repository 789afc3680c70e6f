package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/store"
)

// gated gives each command that writes out what reports say the arguments with
// which it tells of the report that is TLP:RED.
var gated = map[string]string{
	"analyze":   "--encoder none zorilla.md",
	"text":      "zorilla.md",
	"iocs":      "zorilla.md",
	"classify":  "zorilla.md",
	"tag":       "--encoder none",
	"export":    "--store cti.db",
	"search":    "--store cti.db",
	"correlate": "--store cti.db",
	"profile":   "--store cti.db APT28",
	"related":   "--store cti.db open.md",
	"versions":  "--store cti.db",
}

// ungated says why each other command needs no gate.
var ungated = map[string]string{
	"sync": "it has one, which package neo4j tests", "serve": "it has one, which package workbench tests",
	"correct": namedByUser, "remove": namedByUser, "restore": namedByUser,
	"collect": "it fetches public pages", "embed": "it prints numbers", "dataset": "it converts public data",
	"train": "it writes a model", "eval": "it measures a model on the user's labels",
	"counter": noReports, "kg": noReports, "model": noReports, "version": noReports,
}

const (
	namedByUser = "it confirms a change to the report that the user named"
	noReports   = "it reads no report"
)

// formatsOf returns the values of a command's --format.
func formatsOf(cmd *cobra.Command) []string {
	flag := cmd.Flags().Lookup("format")
	if flag == nil {
		return []string{""}
	}
	if c, ok := flag.Value.(choice); ok {
		return c.words
	}
	return strings.Split(flag.Usage, ", ")
}

// TestEveryOutputHasTheGate walks every command and format, so that a new one
// fails here until it is known to leak nothing.
func TestEveryOutputHasTheGate(t *testing.T) {
	dir := t.TempDir()
	run := func(line string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "ctimill", strings.Fields(line)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(`{"doc":"a","tlp":"red","text":"Zorilla adds a Run key."}`+"\n"+`{"doc":"b","text":"It sleeps."}`)
		feed := filepath.Join(dir, "feed")
		out, err := cmd.CombinedOutput()
		_ = filepath.WalkDir(feed, func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			out = append(out, content...)
			return nil
		})
		_ = os.RemoveAll(feed)
		return string(bytes.ToLower(out)), err
	}
	fillMarkedStore(t, dir, run)

	secret, marking := regexp.MustCompile(`zorilla|emotet|s0367`), regexp.MustCompile(`tlp:red|"tlp":(\{"\w+":)?"red"|tlp: 'red'`)
	for _, cmd := range rootCommand().Commands() {
		args, ok := gated[cmd.Name()]
		if !ok {
			if ungated[cmd.Name()] == "" {
				t.Errorf("%s is neither gated nor known to need no gate", cmd.Name())
			}
			continue
		}
		for i, format := range formatsOf(cmd) {
			line := cmd.Name() + " " + args
			if format != "" {
				line += " --format " + format
			}
			if format == feedFormat {
				line += " --output feed"
			}
			if out, err := run(line + " --max-tlp red"); err != nil || !secret.MatchString(out) || !marking.MatchString(out) {
				t.Errorf("%s does not give the report with its marking: %v\n%.600s", line, err, out)
			}
			if out, err := run(line + " --max-tlp amber+strict"); err != nil || secret.MatchString(out) {
				t.Errorf("%s leaks: %v\n%.600s", line, err, out)
			}
			if slices.Contains([]string{feedFormat, "cypher"}, format) {
				if out, err := run(line); err != nil || secret.MatchString(out) {
					t.Errorf("%s leaks by default: %v\n%.600s", line, err, out)
				}
			}
			for _, limit := range []string{"--max-tlp=", "--max-tlp=gren"} {
				if i > 0 {
					break
				}
				if out, err := run(line + " " + limit); err == nil || secret.MatchString(out) {
					t.Errorf("%s takes %s", line, limit)
				}
			}
		}
	}
}

// fillMarkedStore stores an open report and a like one that is TLP:RED, with a
// verdict, an accepted triple and an earlier version.
func fillMarkedStore(t *testing.T, dir string, run func(string) (string, error)) {
	must := func(out string, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(out, err)
		}
	}
	write := func(name, text string) {
		text += "\n\n## Indicators of compromise\n\n- C2 server a[.]moth[.]example\n- C2 server b[.]moth[.]example\n- C2 server c[.]moth[.]example\n"
		must(name, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		must(run("analyze --encoder none --store cti.db " + name))
	}
	const red = "# Zorilla\n\nTLP:RED\n\nAPT28 deployed Emotet. APT28 dumped the credentials of Zorilla from LSASS memory (T1003.001). Its C2 server is zorilla[.]example."
	write("open.md", "# Open\n\nAPT28 deployed Zebrocy against shipping firms, which all noticed within a week.")
	write("zorilla.md", red)
	write("zorilla.md", red+" That is all.")
	must(run("correct --store cti.db zorilla.md accept technique T1003.001"))
	s, err := store.Open(t.Context(), filepath.Join(dir, "cti.db"))
	must("", err)
	defer s.Close()
	must("", s.Decide(t.Context(), store.Triple{Source: "G0007", Relation: "uses", Target: "S0367"}, store.Accepted))
}
