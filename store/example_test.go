package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/store"
)

// Where was a domain seen?
func Example() {
	path := exampleStore()
	defer os.RemoveAll(filepath.Dir(path))

	ctx := context.Background()
	s, err := store.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	hits, _, err := s.Search(ctx, store.Query{Terms: []string{"tide-relay[.]com"}, MaxTLP: document.TLPGreen})
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Println(hit.Source, hit.Matches[0].Value)
	}
	// Output: ports.txt cdn.tide-relay.com
}

func ExampleStore_Profile() {
	path := exampleStore()
	defer os.RemoveAll(filepath.Dir(path))

	ctx := context.Background()
	s, err := store.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	p, err := s.Profile(ctx, "Fancy Bear", store.Query{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Name, p.Involved.Total, p.Infrastructure[0].Name)
	// Output: APT28 1 cdn.tide-relay.com
}

func ExampleStore_Judge() {
	path := exampleStore()
	defer os.RemoveAll(filepath.Dir(path))

	ctx := context.Background()
	s, err := store.Open(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	_, err = s.Judge(ctx, "ports.txt",
		store.Verdict{Subject: store.Indicator, Value: "cdn.tide-relay[.]com", Decision: store.Rejected},
		store.Verdict{Subject: store.Marking, Value: "amber", Decision: store.Accepted})
	if err != nil {
		log.Fatal(err)
	}
	for r, err := range s.Reports(ctx, store.Query{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.TLP, r.Rejected[0].Reason)
	}
	// Output: amber rejected by the analyst
}

// exampleStore makes a store with one report, and returns its path.
func exampleStore() string {
	const text = "APT28 attacked two ports last week. The APT28 backdoor beacons to its C2 server cdn.tide-relay[.]com."
	ctx := context.Background()
	dir := orExit(os.MkdirTemp("", "example"))
	s := orExit(store.Create(ctx, filepath.Join(dir, "cti.db")))
	defer s.Close()
	analyzer := orExit(ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder}))
	defer analyzer.Close()
	d := orExit(document.Read(ctx, strings.NewReader(text), document.Options{}))
	orExit(s.Put(ctx, orExit(analyzer.Analyze(ctx, "ports.txt", d))))
	return filepath.Join(dir, "cti.db")
}

func orExit[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
