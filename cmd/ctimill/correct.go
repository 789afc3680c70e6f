package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

// correctFlags are those of the correct command.
type correctFlags struct {
	verdict             store.Verdict // what all verdicts on findings share
	evidence, tlp, date string
	undo                bool
}

func correctCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "correct --store FILE REPORT [accept|reject|withdraw SUBJECT VALUE...]",
		Short: "Correct a stored report's findings, date or marking",
		Long: `Give verdicts on a stored report, as the workbench does, or list those that it has.
They outlive a new analysis, and hold in every search and export.

SUBJECT is indicator, technique, entity (a group, campaign, malware or tool),
target or claim. To accept what the report lacks adds it, and withdraw takes a
verdict back, also that on the date or the marking. Only --tlp can loosen a marking.

` + reportHelp,
		Example: `  ctimill correct --store cti.db 3fa9c2d41b07 --tlp green --date 2024-03-12
  ctimill correct --store cti.db 3fa9c2d41b07 reject indicator 'evil[.]example'
  ctimill correct --store cti.db 3fa9c2d41b07 accept entity Mimikatz --role mentioned
  ctimill correct --store cti.db 3fa9c2d41b07 --undo`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFile := addStoreFlag(cmd)
	flags, f := cmd.Flags(), new(correctFlags)
	flags.Var(&onceValue{&f.tlp}, "tlp", "set the marking to this `level`: clear, green, amber, amber+strict, red or none")
	flags.Var(&onceValue{&f.date}, "date", "set the `day` of publication, or none")
	flags.StringVar((*string)(&f.verdict.Role), "role", "", "an entity's `role`: involved or mentioned")
	flags.StringVar((*string)(&f.verdict.Type), "type", "", "an entity's `type`: group, campaign, malware or tool")
	flags.StringVar(&f.verdict.Name, "name", "", "the `name` or id of what an entity really is")
	flags.StringVar(&f.evidence, "evidence", "", "`words` of the text that show the finding")
	flags.StringVar(&f.verdict.Note, "note", "", "a `note` to keep with the verdict")
	flags.BoolVar(&f.undo, "undo", false, "take back the latest change to the report")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		verdicts, err := f.verdicts(args[1:])
		if err != nil {
			return err
		}
		return storeFile.with(cmd, func(s *store.Store) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			return errors.Join(f.apply(cmd.Context(), out, s, args[0], verdicts), out.Flush())
		})
	}
	return cmd
}

// verdicts returns those that the flags and the words after REPORT give.
func (f *correctFlags) verdicts(words []string) (all []store.Verdict, err error) {
	v := f.verdict
	if f.evidence != "" {
		v.Evidence = []document.Passage{{Text: f.evidence}}
	}
	if len(words) > 1 {
		v.Decision = map[string]store.Decision{"accept": store.Accepted, "reject": store.Rejected, "withdraw": store.Pending}[strings.ToLower(words[0])]
		v.Subject = store.Subject(strings.ToLower(words[1]))
		if len(words) == 2 && v.Decision == store.Pending && (v.Subject == store.Date || v.Subject == store.Marking) {
			all = append(all, v)
		}
		for _, v.Value = range words[2:] {
			all = append(all, v)
		}
	}
	switch {
	case len(words) > 0 && (v.Decision == "" || len(all) == 0):
		return nil, errors.New("after the report, give accept, reject or withdraw, then a subject and its values")
	case v.Subject != store.Entity && (v.Role != "" || v.Type != "" || v.Name != ""):
		return nil, errors.New("--role, --type and --name go with \"accept entity NAME\"")
	}
	if f.date != "" {
		all = append(all, store.Verdict{Subject: store.Date, Value: f.date, Decision: store.Accepted, Note: v.Note, Evidence: v.Evidence})
	}
	if f.tlp != "" {
		all = append(all, store.Verdict{Subject: store.Marking, Value: f.tlp, Decision: store.Accepted, Note: v.Note, Evidence: v.Evidence})
	}
	switch {
	case f.undo && len(all) > 0:
		return nil, errors.New("--undo goes with no verdict")
	case len(all) == 0 && (v.Note != "" || f.evidence != ""):
		return nil, errors.New("--note and --evidence go with a verdict")
	}
	return all, nil
}

// apply makes the change, if any, and prints it under the report as it is then.
func (f *correctFlags) apply(ctx context.Context, w io.Writer, s *store.Store, report string, verdicts []store.Verdict) (err error) {
	var change store.Change
	prefix := ""
	if f.undo {
		changes, err := s.Changes(ctx, report)
		if err == nil && len(changes) == 0 {
			err = errors.New("the report has no change to undo")
		}
		if err != nil {
			return err
		}
		if change, err = s.Undo(ctx, changes[0].ID); err != nil {
			return err
		}
		prefix = "undone: "
	} else if len(verdicts) > 0 {
		if change, err = s.Judge(ctx, report, verdicts...); err != nil {
			return err
		}
	}
	review, err := s.Review(ctx, report)
	if err != nil {
		return err
	}
	if change.Verdicts == nil {
		change.Verdicts = review.Verdicts
	}
	fmt.Fprintln(w, reportLine(review.Summary))
	for _, v := range change.Verdicts {
		decision := string(v.Decision)
		if v.Decision == store.Pending {
			decision = "withdrew the verdict on"
		}
		fmt.Fprintf(w, "    %s%s %s %s\n", prefix, decision, v.Subject, view.Line(view.Join(", ", v.Label, string(v.Type), string(v.Role), v.Note)))
	}
	return nil
}
