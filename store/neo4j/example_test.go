package neo4j_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/store/neo4j"
)

func Example() {
	ctx := context.Background()
	s, err := store.Open(ctx, "cti.db")
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	d, err := neo4j.Connect(ctx, neo4j.Config{URI: "neo4j+s://graph.example.org", Password: os.Getenv("NEO4J_PASSWORD")})
	if err != nil {
		log.Fatal(err)
	}
	defer d.Close(ctx)
	counts, err := d.Sync(ctx, s, neo4j.Options{})
	fmt.Println(counts.Written, err)
}

func ExampleWriteCypher() {
	ctx := context.Background()
	file, err := os.CreateTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(file.Name())
	file.Close()
	s, err := store.Create(ctx, file.Name())
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	report := &ctimill.Report{Source: "ports.txt", SHA256: "4f2a", Title: "Two ports attacked", TLP: document.TLPRed}
	if _, err := s.Put(ctx, report); err != nil {
		log.Fatal(err)
	}
	counts, err := neo4j.WriteCypher(ctx, io.Discard, s, store.Query{}, neo4j.Options{})
	fmt.Println(counts.Written, counts.Withheld, err)
	// Output: 0 1 <nil>
}
