package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/store"
)

// selectionHelp is part of the long help of every command that selects reports.
const selectionHelp = `A TERM is an indicator (defanged or not), a technique's id, the name or alias of
a group or malware, or a phrase of the text. A domain also finds its subdomains
and the URLs on it, a network such as 192.0.2.0/24 its addresses, and a technique
its sub-techniques. A report must match every term and every flag.`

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
	since := flags.String("since", "", "reports published in or after this `date`: a day, a month or a year")
	until := flags.String("until", "", "reports published in or before this `date`")
	flags.StringArrayVar(&q.Reports, "report", nil, "this report, by `id`, source or URL (repeatable)")
	flags.BoolVar(&q.Rejected, "rejected", false, "also match the values that were rejected as indicators")
	return func(terms []string) (_ store.Query, err error) {
		if q.Terms = terms; slices.Contains(terms, "") {
			return q, errors.New("a term is empty")
		}
		if *since != "" {
			if q.Since, _, err = store.ParsePeriod(*since); err != nil {
				return q, fmt.Errorf("--since: %w", err)
			}
		}
		if *until != "" {
			if _, q.Before, err = store.ParsePeriod(*until); err != nil {
				return q, fmt.Errorf("--until: %w", err)
			}
		}
		return q, nil
	}
}
