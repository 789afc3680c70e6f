package document

import (
	"slices"
	"strings"
	"testing"
)

func TestTitleAndPublisherInText(t *testing.T) {
	d := FromText("TLP:CLEAR\n3 March 2024\nA Quiet Loader\n\nIt waits.\n\nCopyright © 2024 Example Labs. All rights reserved.")
	if d.Title != "A Quiet Loader" || d.Publisher != "Example Labs" {
		t.Errorf("%q by %q", d.Title, d.Publisher)
	}
}

func TestSplitSentences(t *testing.T) {
	for _, want := range [][]string{
		{"It needs .NET 4.5, e.g. on Windows.", "It calls a.example.", "svchost.exe runs it."},
		{"See Fig. 2 by J. Doe of Acme Inc. for more.[3]", "Is it new?", "Yes."},
		{"1. It hit the U.S.", "The rest were spared."},
	} {
		text := strings.Join(want, " ")
		var got []string
		for _, s := range SplitSentences(text) {
			got = append(got, text[s.Start:s.End])
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
