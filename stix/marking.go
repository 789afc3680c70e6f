package stix

import (
	"strings"
	"time"
)

// The ids that OASIS gave to the markings of the Traffic Light Protocol. A
// [Bundle] includes the definition of each one that its objects carry.
const (
	TLPWhite ID = "marking-definition--613f2e26-407d-48c7-9eca-b8e91df99dc9" // also for TLP 2.0's CLEAR
	TLPGreen ID = "marking-definition--34098fce-860f-48ae-8e50-ebd3cc5e41da"
	TLPAmber ID = "marking-definition--f88d31f6-486f-44da-b317-01333bde0b82"
	TLPRed   ID = "marking-definition--5e57c739-391a-4eb3-b6be-7d15ca92d5ed"

	// TLPAmberStrict is defined by an extension, which STIX 2.0 cannot carry.
	TLPAmberStrict ID = "marking-definition--939a9414-2ddd-4d32-a0cd-375ea402b003"
)

const tlp2Extension ID = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"

var tlpLevels = map[ID]string{TLPWhite: "white", TLPGreen: "green", TLPAmber: "amber", TLPAmberStrict: "amber+strict", TLPRed: "red"}

type tlpDefinition struct{ Common }

// TLPDefinition returns one of the TLP markings exactly as OASIS published it,
// and nil for any other id.
func TLPDefinition(id ID) Object {
	if tlpLevels[id] == "" {
		return nil
	}
	created := Time(time.Date(2017, 1, 20, 0, 0, 0, 0, time.UTC))
	if id == TLPAmberStrict {
		created = Time(time.Date(2022, 10, 1, 0, 0, 0, 0, time.UTC))
	}
	return &tlpDefinition{Common{ID: id, Created: created, Modified: created}}
}

func (*tlpDefinition) objectType() Type { return TypeMarkingDefinition }

func (o *tlpDefinition) wire(h header, v Version) any {
	w := struct {
		header
		ID             ID                `json:"id"`
		Created        Time              `json:"created"`
		Name           string            `json:"name,omitempty"`
		DefinitionType string            `json:"definition_type,omitempty"`
		Definition     map[string]string `json:"definition,omitempty"`
		Extensions     extensions        `json:"extensions,omitempty"`
	}{header: h, ID: o.ID, Created: o.Created}
	level := tlpLevels[o.ID]
	if v == V21 {
		w.Name = "TLP:" + strings.ToUpper(level)
	}
	if o.ID == TLPAmberStrict {
		w.Extensions = propertyExtension(tlp2Extension, map[string]string{"tlp_2_0": level})
	} else {
		w.DefinitionType, w.Definition = "tlp", map[string]string{"tlp": level}
	}
	return w
}
