package hbksl_test

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

// TestTrain fits a model to words that the built-in one has never seen.
func TestTrain(t *testing.T) {
	words := map[string]hbksl.Rejection{"grumble": "", "mumble": hbksl.Victim, "tumble": hbksl.Benign, "fumble": hbksl.NoAddress}
	set := new(hbksl.TrainingSet)
	for i := range 300 {
		word, value := [...]string{"grumble", "mumble", "tumble", "fumble"}[i%4], fmt.Sprintf("host%d.example", i)
		set.Add(document.FromText("We saw them "+word+" "+value+" today."), []hbksl.Label{{Value: value, Rejection: words[word], Random: true}, {Value: "absent.example"}})
	}
	model, outcomes, err := hbksl.Train(t.Context(), set)
	if err != nil || set.Len() != 300 || len(outcomes) != 300 {
		t.Fatal(err, set.Len(), len(outcomes))
	}
	for _, o := range outcomes {
		if (o.Confidence > 0.5) != (o.Rejection == "") || o.Safe && o.Rejection != "" {
			t.Errorf("held out: %+v", o)
		}
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := hbksl.LoadModel(file.Bytes())
	if err != nil || loaded.ID() != model.ID() || loaded.ID() == hbksl.Builtin().ID() {
		t.Fatal(err)
	}
	for word, want := range words {
		d := document.FromText("We saw them " + word + " other.example today.")
		r := hbksl.Extract(d, hbksl.Options{Model: loaded})
		if got := find(t, r, "other.example"); got.Rejection != want || !reflect.DeepEqual(r, hbksl.Extract(d, hbksl.Options{Model: model})) {
			t.Errorf("%s: got %+v", word, got)
		}
	}
	if _, err := hbksl.LoadModel(file.Bytes()[:file.Len()/2]); err == nil {
		t.Error("half a file loads")
	}
}
