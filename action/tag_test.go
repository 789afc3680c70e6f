package action_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

func TestEachActionGetsItsOwnTechniques(t *testing.T) {
	// The id is blanked and the spaces are shortened, and the spans still fit.
	const s = "T0000      Otter captures screenshots and deletes log files."
	var got []string
	for _, a := range mustTag(t, toyTagger(t), s).Sentences[0].Actions {
		got = append(got, fmt.Sprint(s[a.Verb.Start:a.Verb.End], "|", s[a.Object.Start:a.Object.End], a.Techniques, a.Patterns))
	}
	if want := []string{"captures|screenshots[T1113] [CAPEC-648]", "deletes|log files[T1070.004] []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStatedIDs(t *testing.T) {
	result := mustTag(t, toyTagger(t), "See T1107, T1513, T1057.999 and T1999.", "Moth captures screenshots.", "Moth deletes log files.")
	var got []string
	for _, technique := range result.Techniques {
		got = append(got, fmt.Sprint(technique.ID, " ", technique.Stated, technique.Score == 1, technique.Evidence))
	}
	want := []string{"T1057 true true [0]", "T1070.004 true true [2 0]", "T1513 true true [0]", "T1113 false false [1]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTechniqueNewerThanTheModel(t *testing.T) {
	g := toyGraph(kg.Entity{ID: "T1900", Type: kg.Technique, Domain: kg.Enterprise, Name: "Printer Jamming", Description: "Malware jams printers."})
	cache := t.TempDir()
	for _, encoder := range []action.Encoder{{}, toyEncoder(t, 1)} {
		tagger := mustTagger(t, action.Config{Graph: g, Model: keptModel(t), Encoder: encoder, CacheDir: cache})
		if got := ids(mustTag(t, tagger, "Printer Jamming")); !slices.Contains(got, "T1900") {
			t.Errorf("%s: %v", tagger.Method(), got)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(cache, "vectors", "*")); len(files) != 1 {
		t.Errorf("cached vectors: %v", files)
	}
}

func TestDomains(t *testing.T) {
	tagger := mustTagger(t, action.Config{Graph: toyGraph(), Model: keptModel(t), Domains: []kg.Domain{kg.Mobile}})
	if got := ids(mustTag(t, tagger, "Moth captures screenshots.")); !slices.Equal(got, []string{"T1513"}) {
		t.Errorf("got %v, want the namesake in Mobile", got)
	}
	if _, err := action.NewTagger(t.Context(), action.Config{Graph: toyGraph(), Model: keptModel(t), Domains: []kg.Domain{kg.ICS}}); err == nil {
		t.Error("a domain without techniques is accepted")
	}
}

func TestAnotherEncoder(t *testing.T) {
	cfg := action.Config{Graph: toyGraph(), Model: keptModel(t), Encoder: toyEncoder(t, 2)}
	if _, err := action.NewTagger(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "trained with the encoder toy-1") {
		t.Fatal(err)
	}
	cfg.AnyEncoder, cfg.CacheDir = true, t.TempDir()
	tagger := mustTagger(t, cfg)
	want := mustTag(t, tagger, "Moth lists running processes.")
	if tagger.Method() != action.Similarity || !slices.Equal(ids(want), []string{"T1057"}) || len(want.Sentences[0].Spans) > 0 {
		t.Errorf("%s: %+v", tagger.Method(), want)
	}
	// From the cache, and with a cache that cannot be written.
	for _, cfg.CacheDir = range []string{cfg.CacheDir, writeFile(t, "file", "")} {
		if got := mustTag(t, mustTagger(t, cfg), "Moth lists running processes."); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestLongSentenceIsReadToItsEnd(t *testing.T) {
	s := strings.Repeat("The weather was mild. ", 3000) + strings.Repeat("Otter records keystrokes. ", 30)
	actions := mustTag(t, toyTagger(t), s).Sentences[0].Actions
	if len(actions) == 0 || actions[len(actions)-1].Verb.Start < len(s)-400 {
		t.Errorf("actions: %v", actions)
	}
}

func TestRowsOfAReportAreWeighedTogether(t *testing.T) {
	tagger, rows := toyTagger(t), toyRows(2, 5)
	var mixed []action.Row
	var first []string
	for i := range 6 {
		mixed, first = append(mixed, rows[i], rows[6+i]), append(first, rows[i].Text)
	}
	want := mustTag(t, tagger, first...).Sentences
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			found, err := tagger.TagRows(t.Context(), mixed)
			for i := 0; err == nil && i < len(want); i++ {
				if !reflect.DeepEqual(found[2*i], want[i]) {
					err = fmt.Errorf("row %d: got %+v, want %+v", i, found[2*i], want[i])
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAnyTextGivesAConsistentResult(t *testing.T) {
	tagger := toyTagger(t)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"Moth ", "captures ", "screenshots ", "deletes log files", "T1057", "Xylokit ", " did not ", `C:\a\b\c.exe `, "hxxp://a.example/x ", "\xff", "é", "....", "](http",
	}))
	sentence := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		sentences := rapid.SliceOfN(sentence, 0, 4).Draw(t, "sentences")
		result, err := tagger.Tag(t.Context(), sentences)
		if err != nil {
			t.Fatal(err)
		}
		cited := 0
		for i, s := range result.Sentences {
			end := 0
			for _, span := range s.Spans {
				if span.Start < end || span.End <= span.Start || span.End > len(sentences[i]) {
					t.Fatalf("spans %v of %q", s.Spans, sentences[i])
				}
				end = span.End
			}
			cited += len(s.Techniques)
		}
		for _, technique := range result.Techniques {
			for _, i := range technique.Evidence {
				if cited--; !slices.Contains(result.Sentences[i].Techniques, technique.ID) {
					t.Fatalf("sentence %d lacks %s", i, technique.ID)
				}
			}
		}
		if cited != 0 {
			t.Fatalf("the sentences and the report disagree: %+v", result)
		}
	})
}

func TestExplain(t *testing.T) {
	got, err := toyTagger(t).Explain(t.Context(), "Xylokit captures screenshots")
	if err != nil {
		t.Fatal(err)
	}
	got = strings.Join(strings.Fields(got), " ")
	for _, want := range []string{
		"kept Xylokit is malware",
		"1 1 xylokit ####### 2 2 captures #####..", // only the entity sees its branch
		"5 2 └ is ####### branch on token 1 6 3 malware",
		"yes T1113 Screen Capture",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	if strings.Contains(got, "uses") {
		t.Errorf("a branch gives the label away: %s", got)
	}
}
