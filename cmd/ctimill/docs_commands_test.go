package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctimill/ctimill/internal/neo4jtest"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/hub"
)

var (
	commandLine = regexp.MustCompile(`(?m)^(?:    |  |\./|go run \./cmd/)?ctimill (.*)`)
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```|(?-s:^    .*)")
	usage       = regexp.MustCompile(`Usage:(\n  .*)+`)
	shellWord   = regexp.MustCompile(`'[^']*'|(?:"[^"]*"|[^\s"])+`)

	needsNeo4j   = regexp.MustCompile(`^sync|--neo4j`)
	needsData    = regexp.MustCompile(`^dataset (tram2|annoctr|malwaretextdb)`)
	needsEncoder = regexp.MustCompile(`^train entities|--entities`)
	endless      = regexp.MustCompile(`^serve|--watch`)
)

// commandsOf returns the arguments of each call of ctimill in a page's code.
func commandsOf(page string) (calls [][]string) {
	page = strings.ReplaceAll(usage.ReplaceAllString(page, ""), "\\\n", " ")
	for _, block := range codeBlock.FindAllString(page, -1) {
		for _, m := range commandLine.FindAllStringSubmatch(block, -1) {
			var args []string
			for _, word := range shellWord.FindAllString(m[1], -1) {
				if strings.ContainsAny(word[:1], "#<>|&") {
					break
				}
				if unquoted, ok := strings.CutPrefix(word, "'"); ok {
					args = append(args, strings.TrimSuffix(unquoted, "'"))
				} else {
					args = append(args, strings.ReplaceAll(word, `"`, ""))
				}
			}
			calls = append(calls, args)
		}
	}
	return calls
}

// TestCommandsInTheDocs runs every documented command, each page's in their
// order, on small stand-ins for the files, servers and encoders that it names.
func TestCommandsInTheDocs(t *testing.T) {
	t.Run("alone", func(t *testing.T) {
		runDocumented(t, func(line string) bool {
			return !needsNeo4j.MatchString(line) && !needsData.MatchString(line) && !needsEncoder.MatchString(line)
		}, nil)
	})
	t.Run("with the encoder", func(t *testing.T) {
		encoder := testenv.Encoder(t, hub.Default)
		runDocumented(t, needsEncoder.MatchString, func(env *testscript.Env) error {
			env.Setenv("ENCODER", encoder)
			return layBriefs(env.WorkDir)
		})
	})
	t.Run("with Neo4j", func(t *testing.T) {
		runDocumented(t, needsNeo4j.MatchString, func(env *testscript.Env) error {
			server := neo4jtest.New(env.T().(testing.TB))
			env.Setenv("NEO4J_URI", server.URI)
			env.Setenv("NEO4J_PASSWORD", server.Password)
			return nil
		})
	})
	t.Run("with the publishers' files", func(t *testing.T) {
		tar, dir := testenv.Program(t, "tar"), t.TempDir()
		checkouts := map[string]string{"tram": "tram", "sok": "SoK_CTI_TTP", "annoctr": "anno-ctr-lrec-coling-2024", "malwaretextdb": "secureNLP"}
		for name := range checkouts {
			if out, err := exec.Command(tar, "-xf", testenv.Data(t, "labelled", "upstream", name+".tar.xz"), "-C", dir).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
		}
		runDocumented(t, needsData.MatchString, func(env *testscript.Env) error {
			for name, checkout := range checkouts {
				if err := os.Symlink(filepath.Join(dir, name), filepath.Join(env.WorkDir, checkout)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// runDocumented runs the chosen commands, a script a page.
func runDocumented(t *testing.T, chosen func(line string) bool, setup func(*testscript.Env) error) {
	scripts := t.TempDir()
	for page, text := range pages(t) {
		var lines []string
		for _, args := range commandsOf(text) {
			if line := strings.Join(args, " "); chosen(line) {
				verb := "exec"
				if endless.MatchString(line) {
					verb = "briefly"
				}
				lines = append(lines, fmt.Sprintln("stdin train.jsonl\n"+verb, "ctimill", withStandIns(args)))
				if strings.HasPrefix(line, "sync --store") {
					lines = append(lines, "notestore\n")
				}
			}
		}
		if lines == nil {
			continue
		}
		script := strings.Join(slices.Compact(lines), "")
		if err := os.WriteFile(filepath.Join(scripts, filepath.Base(page)+".txtar"), []byte(preludeOf(script)+script), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	params := scriptParams(t, scripts)
	offline := params.Setup
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"briefly": briefly, "notestore": noteStore}
	params.Setup = func(env *testscript.Env) error {
		err := layStandIns(env)
		if err == nil && setup != nil {
			err = setup(env)
		}
		if err != nil {
			return err
		}
		return offline(env)
	}
	testscript.Run(t, params)
}

// noteStore sets $STORE to the id that a sync has just printed.
func noteStore(ts *testscript.TestScript, _ bool, _ []string) {
	id, _, _ := strings.Cut(strings.TrimPrefix(ts.ReadFile("stdout"), "store "), ":")
	ts.Setenv("STORE", id)
}

// briefly runs a command that does not end, until it has printed a line.
func briefly(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = ts.MkAbs("."), ts.Stderr(), []string{"HOME=" + ts.Getenv("HOME"), "HF_HUB_OFFLINE=1"}
	out, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	_, _ = cmd.Process.Kill(), cmd.Wait()
	ts.Check(err)
}
