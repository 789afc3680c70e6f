package entity_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/weights/builtin"
)

const toolHash = "5f1c0e6b7a9d43c2b8e4a7d1906c3f52"

// inventedReport tells of a group that uses Quillwort, which no catalogue has.
func inventedReport(group, compared, country, home string) (string, *entity.Labels) {
	text := fmt.Sprintf("%[1]s uses Quillwort and Mimikatz against %[3]s. Its servers are in %[4]s. %[1]s hides well, unlike %[2]s. "+
		"Quillwort is also known as Quillroot. The Play button is blue, as is the Play ransomware.\n\n%[5]s Quillwort", group, compared, country, home, toolHash)
	code, _ := entity.LookupTarget(country)
	identities := map[string]bool{"Mimikatz|S0002": true}
	for _, e := range builtin.Graph().Named("Play") {
		identities["Play|"+e.ID] = false
	}
	return text, &entity.Labels{
		Actors: [][]string{{group}}, OtherActors: [][]string{{compared}}, Software: [][]string{{"Quillwort", "Quillroot"}, {"Mimikatz"}},
		Countries: []string{code.Value}, Indicates: map[string]string{toolHash: "Quillwort"}, Identities: identities,
		Claims: map[string]bool{group + "|uses|Quillwort": true, group + "|uses|Mimikatz": false},
	}
}

func inventedLabels() (examples []entity.Example, sentences []action.Row) {
	groups := strings.Fields("APT28 APT29 APT32 APT33 APT41 FIN7 FIN8 Kimsuky")
	countries := strings.Fields("Poland Chile Kenya Japan Norway Peru Ghana")
	for i := range 24 {
		report, group, country, home := fmt.Sprint("report ", i), groups[i%len(groups)], countries[i%len(countries)], countries[(i+3)%len(countries)]
		text, labels := inventedReport(group, groups[(i+3)%len(groups)], country, home)
		for _, mentions := range []bool{true, false} {
			in := inputOf(text)
			in.Mentions = mentions
			examples = append(examples, entity.Example{Report: report, Input: in, Labels: labels})
		}
		row := action.Row{Doc: report, Text: group + " uses Quillwort against " + country + " from " + home + ".", Relations: []action.Relation{{Type: "uses", To: 1}}}
		for _, span := range [][2]string{{group, "group"}, {"Quillwort", "malware"}, {country, "country"}} {
			start := strings.Index(row.Text, span[0])
			row.Spans = append(row.Spans, action.Span{Start: start, End: start + len(span[0]), Label: action.Label(span[1]), Role: "involved"})
		}
		sentences = append(sentences, row)
	}
	return examples, sentences
}

func TestFitLearnsAndSaves(t *testing.T) {
	examples, sentences := inventedLabels()
	fitted, scores, err := entity.Fit(t.Context(), builtin.Graph(), examples, sentences)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range scores {
		if s.Precision < 0.9 {
			t.Errorf("%+v", s)
		}
	}
	var file bytes.Buffer
	if err := fitted.Save(&file); err != nil {
		t.Fatal(err)
	}
	saved, err := entity.ParseModel(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	text, _ := inventedReport("Turla", "OilRig", "Spain", "Nepal")
	got := facts(saved.Read(builtin.Graph(), inputOf(text)))
	if diff := cmp.Diff(facts(fitted.Read(builtin.Graph(), inputOf(text))), got); diff != "" {
		t.Errorf("saving changed the brief:\n%s", diff)
	}
	for _, want := range []string{"Turla involved", "OilRig mentioned", "malware:quillwort alias Quillroot", "target ES", toolHash + " indicates malware:quillwort"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
	if slices.Contains(got, "target NP") {
		t.Error("the servers' country is a target")
	}

	file.Bytes()[file.Len()-1]++
	if _, err := entity.ParseModel(file.Bytes()); err == nil {
		t.Error("a damaged file was read")
	}
}

func TestFitNamesWhatLacksLabels(t *testing.T) {
	examples, sentences := inventedLabels()
	for _, e := range examples {
		e.Labels.Identities = nil
	}
	if _, _, err := entity.Fit(t.Context(), builtin.Graph(), examples, sentences); err == nil || !strings.Contains(err.Error(), "identities") {
		t.Errorf("got %v", err)
	}
}
