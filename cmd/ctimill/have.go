package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// A haveFlag is the --have flag.
type haveFlag struct{ values []string }

func addHaveFlag(cmd *cobra.Command) *haveFlag {
	f := new(haveFlag)
	cmd.Flags().StringSliceVar(&f.values, "have", nil,
		"`defences` that you have, so that advice is on the rest: ids, names, words such as MFA, EDR or backups, or a file of them")
	return f
}

// advisor returns the advisor for the site, or nil if the flag is not given. A nil
// graph is the built-in one.
func (f *haveFlag) advisor(g *kg.Graph) (*ctimill.Advisor, error) {
	if len(f.values) == 0 {
		return nil, nil
	}
	var names []string
	for _, value := range f.values {
		if info, err := os.Stat(value); err != nil || info.IsDir() {
			names = append(names, value)
			continue
		}
		listed, err := readDefenses(value)
		if err != nil {
			return nil, fmt.Errorf("--have %s: %w", value, err)
		}
		names = append(names, listed...)
	}
	if g == nil {
		g = builtin.Graph()
	}
	advisor, err := ctimill.NewAdvisor(g, names...)
	if err != nil {
		return nil, fmt.Errorf("--have: %w", err)
	}
	return advisor, nil
}

// readDefenses returns the names in a file, which has one or more on each line, and
// comments after "#".
func readDefenses(path string) (names []string, err error) {
	const limit = 1 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := plaintext.ReadAll(f, limit)
	if err == nil {
		data, err = plaintext.Decode(data, "text/plain")
	}
	if err != nil {
		return nil, err
	}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ';' || r == '\t' }) {
			if name = strings.Trim(name, `" `); name != "" {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return nil, errors.New("the file names no defence")
	}
	return names, nil
}
