package stix

import "strings"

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

var tlpLevels = []struct {
	id    ID
	level string
}{{TLPWhite, "white"}, {TLPGreen, "green"}, {TLPAmber, "amber"}, {TLPAmberStrict, "amber+strict"}, {TLPRed, "red"}}

// tlpDefinition returns a TLP marking exactly as OASIS published it.
func tlpDefinition(id ID, level string, v Version) any {
	w := struct {
		header
		ID             ID                `json:"id"`
		Created        string            `json:"created"`
		Name           string            `json:"name,omitempty"`
		DefinitionType string            `json:"definition_type,omitempty"`
		Definition     map[string]string `json:"definition,omitempty"`
		Extensions     extensions        `json:"extensions,omitempty"`
	}{header: v.header(TypeMarkingDefinition), ID: id}
	if v == V21 {
		w.Name = "TLP:" + strings.ToUpper(level)
	}
	if id == TLPAmberStrict {
		w.Created = "2022-10-01T00:00:00.000Z"
		w.Extensions = propertyExtension(tlp2Extension, map[string]string{"tlp_2_0": level})
	} else {
		w.Created = "2017-01-20T00:00:00.000Z"
		w.DefinitionType, w.Definition = "tlp", map[string]string{"tlp": level}
	}
	return w
}
