package stix_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ctimill/ctimill/stix"
)

func Example() {
	day := stix.Time(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))
	pattern := stix.DomainPattern("update.example.net")
	bundle := stix.Bundle{Version: stix.V20, Objects: []stix.Object{
		&stix.Indicator{
			Common: stix.Common{
				ID:       stix.NewID(stix.TypeIndicator, string(pattern)),
				Created:  day,
				Modified: day,
				Markings: []stix.ID{stix.TLPGreen},
			},
			Types:     []string{"malicious-activity"},
			Pattern:   pattern,
			ValidFrom: day,
		},
	}}
	if err := bundle.Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"type":"bundle","spec_version":"2.0","objects":[
	// {"type":"marking-definition","id":"marking-definition--34098fce-860f-48ae-8e50-ebd3cc5e41da","created":"2017-01-20T00:00:00.000Z","definition_type":"tlp","definition":{"tlp":"green"}},
	// {"type":"indicator","id":"indicator--088862d1-4305-433c-aae6-2b3b767b151e","created":"2026-03-01T00:00:00.000Z","modified":"2026-03-01T00:00:00.000Z","labels":["malicious-activity"],"object_marking_refs":["marking-definition--34098fce-860f-48ae-8e50-ebd3cc5e41da"],"pattern":"[domain-name:value = 'update.example.net']","valid_from":"2026-03-01T00:00:00.000Z"}
	// ],"id":"bundle--d4387998-f27b-418b-9aa5-ed98f1c835f4"}
}

func ExampleFilePattern() {
	fmt.Println(stix.FilePattern(`C:\Users\Public\bob's.exe`))
	// Output: [file:name = 'bob\'s.exe' AND file:parent_directory_ref.path = 'C:\\Users\\Public']
}
