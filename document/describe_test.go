package document

import (
	"slices"
	"strings"
	"testing"
)

func TestMarking(t *testing.T) {
	const legend = "TLP:RED\nFor named people.\nTLP:AMBER\nFor one organisation.\nTLP:GREEN\nFor a community.\nTLP:CLEAR\nFor all.\n"
	for text, want := range map[string]TLP{
		"TLP:AMBER\nA report.":                                TLPAmber,
		"Example CERT    TLP: WHITE\nA report.":               TLPClear,
		"A report.\nClassification: tlp:amber+strict":         TLPAmberStrict,
		"[TLP:GREEN] A loader\n(TLP:RED) The victim is X.":    TLPRed,
		"A report.\nThis document is marked TLP:GREEN. Read.": TLPGreen,
		"TLP:GREEN\nA report.\n\n" + legend:                   TLPGreen,
		"This report is TLP:AMBER.\n\n" + legend:              TLPAmber,
		"The Traffic Light Protocol\n\n" + legend:             "",
		legend: "",
		"What does TLP:RED mean?\nSources may use TLP:RED when there is a risk.": "",
		"Understanding TLP:AMBER\nTLP:AMBER means limited disclosure.":           "",
		"If this document is marked TLP:RED, keep it.":                           "",
		"The file nettlp-red.exe runs.":                                          "",
	} {
		if got := FromText(text).TLP; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestDateInText(t *testing.T) {
	for line, want := range map[string]string{
		"March 3rd, 2024":                      "2024-03-03",
		"By A. Writer | 3 Sept. 2024 | 5 mins": "2024-09-03",
		"Version 1.0, MARCH 2024":              "2024-03-01",
		"Date: 2024/03/04":                     "2024-03-04",
		"04.03.2024":                           "2024-03-04",
		"Date: 13/03/2024":                     "2024-03-13",
		"Date: 03/04/2024":                     "",
		"May 2023\nPublished: 2 June 2024":     "2024-06-02",
		"On 3 March 2024 the loader came.":     "",
		"First seen: 2024-03-03":               "",
		"192.0.2.1 2024-03-03":                 "",
	} {
		got := ""
		if d := FromText("A Quiet Loader\n" + line); !d.Date.IsZero() {
			got = d.Date.Format("2006-01-02")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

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
