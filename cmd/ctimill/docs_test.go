package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

// pages returns the text of the README and of each page under docs, by path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(text)
	}
	return all
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	t.Setenv("CTIMILL_KG", "") // it shows as a default
	var b strings.Builder
	b.WriteString("# Commands\n\nThis is what `ctimill help COMMAND` prints.\n")
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() && !strings.Contains(cmd.Example+cmd.Parent().Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		fmt.Fprintf(&b, "\n## %s\n\n```text\n", cmd.CommandPath())
		cmd.SetOut(&b)
		if err := cmd.Help(); err != nil {
			t.Fatal(err)
		}
		b.WriteString("```\n")
		for _, sub := range cmd.Commands() {
			describe(sub)
		}
	}
	describe(rootCommand())

	const path = "../../docs/commands.md"
	if *update {
		if err := os.WriteFile(path, []byte(b.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if pages(t)[path] != b.String() {
		t.Error("docs/commands.md is out of date: run this test with -update")
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInLinks = regexp.MustCompile(`[^a-z0-9 -]`)
)

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for page, text := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			content, _ := os.ReadFile(target)
			if m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(content), -1), func(h []string) bool {
				return strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: %s has no heading #%s", page, target, m[2])
			}
		}
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^(?:    |  |\./|go run \./cmd/)?ctimill (.*)`)
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```|(?-s:^    .*)")
	usage       = regexp.MustCompile(`Usage:(\n  .*)+`)
	shellWord   = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	// needsMore matches the commands that need a network, a server, an encoder or
	// other people's data, or that do not end. Other tests run those on stand-ins.
	needsMore = regexp.MustCompile(`^(collect|dataset|model pull|kg update|sync|serve|train|eval|tag|embed)\b|--neo4j|--model|--classifier|--encoder [^n]|attack.*\.json|\$`)
)

// commandsOf returns the arguments of each call of ctimill in a page's code.
func commandsOf(page string) (calls [][]string) {
	for _, block := range codeBlock.FindAllString(strings.ReplaceAll(page, "\\\n", " "), -1) {
		for _, m := range commandLine.FindAllStringSubmatch(block, -1) {
			var args []string
			for _, word := range shellWord.FindAllString(m[1], -1) {
				if strings.ContainsAny(word[:1], "#<>|&") {
					break
				}
				args = append(args, strings.TrimPrefix(strings.Trim(word, `'"`), "~/"))
			}
			calls = append(calls, args)
		}
	}
	return calls
}

// TestCommandsInTheDocs checks the flags and arguments of every documented
// command, and runs those that need only files, each page's in their order.
func TestCommandsInTheDocs(t *testing.T) {
	const prelude = "exec ctimill analyze --store cti.db report.pdf\n"
	scripts := t.TempDir()
	for page, text := range pages(t) {
		var script strings.Builder
		for _, args := range commandsOf(usage.ReplaceAllString(text, "")) {
			cmd, rest, err := rootCommand().Find(args)
			if err == nil {
				cmd.InitDefaultHelpFlag()
				err = cmd.ParseFlags(rest)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			line := strings.Join(args, " ")
			if err != nil {
				t.Errorf("%s: ctimill %s: %v", page, line, err)
			} else if !needsMore.MatchString(line) && !strings.HasSuffix(page, "commands.md") {
				fmt.Fprintf(&script, "exec ctimill '%s'\n", strings.Join(args, "' '"))
			}
		}
		if script.Len() > 0 {
			if err := os.WriteFile(filepath.Join(scripts, filepath.Base(page)+".txtar"), []byte(prelude+script.String()), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}

	params := scriptParams(t, scripts)
	offline := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := os.CopyFS(env.WorkDir, os.DirFS("testdata/manual")); err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS("../../examples")); err != nil {
			return err
		}
		return offline(env)
	}
	testscript.Run(t, params)
}
