package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/store"
)

// selectionHelp is part of the long help of every command that selects reports.
const selectionHelp = `A TERM is an indicator (defanged or not), a technique's id, the name or alias of
a group or malware, a file's name, or a phrase of the text; a final * makes it a
prefix. A domain also finds its subdomains and the URLs on it, a network such as
192.0.2.0/24 its addresses, and a technique its sub-techniques. A report must
match every term and every flag.`

// reportHelp is part of the long help of every command that names stored reports.
const reportHelp = "A REPORT is an id as search prints it, a source or a URL."

// A storeFlag is the --store flag of a command that needs an existing store.
type storeFlag struct{ path string }

func addStoreFlag(cmd *cobra.Command) *storeFlag {
	f := new(storeFlag)
	cmd.Flags().StringVar(&f.path, "store", "", "the store's `file`")
	return f
}

// with opens the store for use, and closes it afterwards.
func (f *storeFlag) with(cmd *cobra.Command, use func(*store.Store) error) error {
	if f.path == "" {
		return errors.New("name the store with --store FILE")
	}
	s, err := store.Open(cmd.Context(), f.path)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

// addSelectionFlags adds the flags that select reports. The function
// that it returns makes the query, given the terms.
func addSelectionFlags(cmd *cobra.Command) func(terms []string) (store.Query, error) {
	var q store.Query
	flags := cmd.Flags()
	flags.Var(&onceValue{&q.Indicator}, "indicator", "reports with this `value`")
	flags.Var(&onceValue{&q.Technique}, "technique", "reports with this technique, by `id` or name")
	flags.Var(&onceValue{&q.Entity}, "group", "reports that name this group, campaign, malware or tool, by id, `name` or alias")
	flags.Var(&onceValue{&q.Text}, "text", "reports with all these `words`; \"quotes\" make a phrase, a final * a prefix")
	flags.Var(&onceValue{(*string)(&q.Role)}, "role", "reports in which the name has this `role`: involved or mentioned")
	flags.StringArrayVar(&q.Targets, "target", nil, "reports on attacks on this `sector` or country (repeatable)")
	addPeriodFlags(cmd, &q)
	flags.StringArrayVar(&q.Reports, "report", nil, "this report, by `id`, source or URL (repeatable)")
	flags.BoolVar(&q.Rejected, "rejected", false, "let --indicator match rejected values too, as a term does")
	return func(terms []string) (store.Query, error) {
		if q.Terms = terms; slices.Contains(terms, "") {
			return q, errors.New("a term is empty")
		}
		return q, nil
	}
}

// addPeriodFlags adds the flags that bound a query's dates.
func addPeriodFlags(cmd *cobra.Command, q *store.Query) {
	cmd.Flags().Func("since", "reports published in or after this `date`: a day, a month or a year", func(text string) (err error) {
		q.Since, _, err = store.ParsePeriod(text)
		return err
	})
	cmd.Flags().Func("until", "reports published in or before this `date`", func(text string) (err error) {
		_, q.Before, err = store.ParsePeriod(text)
		return err
	})
}

// tellOfWithheld says how many reports only a query's TLP limit leaves out.
func tellOfWithheld(cmd *cobra.Command, s *store.Store, q store.Query) error {
	gate := export.Gate{Max: q.MaxTLP}
	if gate.Max == "" {
		return nil
	}
	q.MaxTLP, q.Limit = "", 0
	all, err := s.List(cmd.Context(), q)
	for _, r := range all {
		gate.Admit(r.TLP)
	}
	tellOfGate(cmd, gate)
	return err
}
