package hub_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/weights/hub"
)

func ExampleFind() {
	// With Download: true, this would ask the hub.
	model, err := hub.Find(context.Background(), "example/encoder", hub.Options{})
	switch {
	case errors.Is(err, hub.ErrUnavailable):
		fmt.Println("going on without an encoder")
	case err != nil:
		log.Fatal(err)
	default:
		fmt.Println("ready for bert.Load:", model.Dir)
	}
	// Output: going on without an encoder
}
