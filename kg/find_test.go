package kg_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

func found(g *kg.Graph, text string, named bool) string {
	var list []string
	for _, m := range g.Find(text) {
		if m.Entity.Type.IsNamed() == named {
			list = append(list, text[m.Start:m.End]+"="+m.Entity.Name)
		}
	}
	return strings.Join(list, "; ")
}

func TestFindProperNames(t *testing.T) {
	for text, want := range map[string]string{
		"APT 28, apt-28 and Fancy Bear's lures":            "APT 28=APT28; apt-28=APT28; Fancy Bear=APT28",
		"They ran mimikatz.exe, then CobaltStrike.":        "mimikatz=Mimikatz; CobaltStrike=Cobalt Strike",
		"The Lazarus Group, or Lazarus for short":          "Lazarus Group=Lazarus Group; Lazarus=Lazarus Group",
		"Sandworm wiped the disks.":                        "Sandworm=Sandworm Team",
		"Group 5 holds the newer samples.":                 "",
		"See www.mimikatz.example or emotet[.]example.":    "",
		"At first they looked at the net gain of a play.":  "",
		"Play it safe. First, stop at command and control": "",
		"A .NET tool written for Android malware":          "",
		"Russian malware that packs its data with zlib":    "",
		"A fancy bear stood by a cobalt, Strike said.":     "",
		"They used the at command and at.exe.":             "at=at; at.exe=at",
		"It runs net user /domain and the ping utility.":   "net=Net; ping=Ping",
		"The Play ransomware spread. Play locks files.":    "Play=Playcrypt; Play=Playcrypt",
		"The Play ransomware came into play.":              "Play=Playcrypt",
		"Play locks files.":                                "",
		"The implant, CHOPSTICK, came later.":              "CHOPSTICK=CHOPSTICK",
	} {
		equal(t, text, found(builtin.Graph(), text, true), want)
	}
}

func TestFindTellsGroupFromMalware(t *testing.T) {
	mentions := builtin.Graph().Find("The Carbanak gang wrote the Carbanak backdoor.")
	if len(mentions) != 2 || mentions[0].Entity.Type != kg.Group || mentions[1].Entity.Type != kg.Malware {
		t.Errorf("got %+v", mentions)
	}
}

func TestFindInSample(t *testing.T) {
	g := open(t, sampleFiles...)
	equal(t, "common nouns", found(g, "Memory scraping of small vaults on a server, a note.", false),
		"Memory scraping=Memory Scraping; small vaults=Small Vault; note=Note")
	equal(t, "a user's names", found(g, "BRULOT, alias Cinder Drop", true), "BRULOT=Brûlot; Cinder Drop=Brûlot")
	equal(t, "a galaxy's alias alone", found(g, "We met Larkspur.", true), "")
	equal(t, "with its group", found(g, "We met Larkspur, or BrassOtter.", true), "Larkspur=Quillon Team; BrassOtter=Quillon Team")
}

// anyText mixes names, words and bytes that are not UTF-8.
var anyText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		" ", " ", " ", ". ", "-", "\xff", "\u0301", "APT28 ", " Mimikatz ", " phishing ", "file", " PowerShell ", "Cobalt", "Strike", "at", "the", "command", "s",
	}))
	return strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")
})

func TestMentionsAreOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, end := anyText.Draw(t, "text"), 0
		for _, m := range builtin.Graph().Find(text) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) {
				t.Fatalf("mention %d to %d after %d", m.Start, m.End, end)
			}
			end = m.End
		}
	})
}
