package berttest_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/bert/berttest"
)

func ExampleWriteEncoder() {
	dir, err := os.MkdirTemp("", "encoder")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := berttest.WriteEncoder(dir, "the loader drops a file", 1); err != nil {
		log.Panic(err)
	}
	model, err := bert.Load(dir, bert.Options{})
	if err != nil {
		log.Panic(err)
	}
	vectors, err := model.Embed(context.Background(), []string{"The loader sleeps."})
	fmt.Println(len(vectors[0]), err)
	// Output: 32 <nil>
}
