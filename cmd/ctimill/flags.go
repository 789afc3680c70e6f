package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// A choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(s string) error {
	if s = strings.ToLower(s); !slices.Contains(c.words, s) {
		last := len(c.words) - 1
		return fmt.Errorf("use %s or %s", strings.Join(c.words[:last], ", "), c.words[last])
	}
	*c.value = s
	return nil
}

// addFormatFlag adds --format, which is "text" or one of the others.
func addFormatFlag(cmd *cobra.Command, usage string, others ...string) *string {
	format := new("text")
	cmd.Flags().VarP(choice{format, append([]string{"text"}, others...)}, "format", "f", usage)
	return format
}

// A positive is a flag that takes a whole number of 1 or more.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "int" }

func (p *positive) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return errors.New("it must be 1 or more")
	}
	*p = positive(n)
	return nil
}

// A onceValue is a flag that selects. An empty one would select everything, and
// a second one would silently replace the first.
type onceValue struct{ value *string }

func (v *onceValue) String() string { return *v.value }
func (v *onceValue) Type() string   { return "string" }

func (v *onceValue) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("it is empty")
	}
	if *v.value != "" {
		return errors.New("it is given twice; give the others as terms")
	}
	*v.value = s
	return nil
}
