package correlate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/correlate"
)

func ExampleRun() {
	reports := []correlate.Report{
		{ID: "january", Values: []string{"a.example", "b.example", "192.0.2.1"}},
		{ID: "february", Values: []string{"a.example", "b.example", "192.0.2.1", "192.0.2.2"}},
		{ID: "june", Values: []string{"b.example", "192.0.2.2", "c.example"}, Actors: map[string]int{"Grey Heron": 3}},
		{ID: "july", Values: []string{"a.example", "192.0.2.2"}},
		{ID: "other", Values: []string{"a.example", "d.example"}},
	}
	result, err := correlate.Run(context.Background(), reports, correlate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	event, group := result.Events[0], result.Groups[0]
	fmt.Println("event:", event.Reports, "share", event.Links[0].Values)
	fmt.Println("group:", group.Reports, "perhaps", group.Actor.Name)
	// Output:
	// event: [february january] share [192.0.2.1 a.example b.example]
	// group: [february january july june] perhaps Grey Heron
}
