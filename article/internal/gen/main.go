// Command gen prints the word tables of package article.
//
//	gen frequencies ARTICLES...
//	gen actions JSON...
//	gen targets JSON...
//
// The JSON files, gzipped or not, are those of ATT&CK, CWE and the STIX schemas.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/tfidf"
)

func main() {
	log.SetFlags(0)
	tables := map[string]func(names []string) error{
		"frequencies": printFrequencies,
		"actions":     func(names []string) error { return printWords(names, isVerb) },
		"targets":     func(names []string) error { return printWords(names, isHeadNoun) },
	}
	if len(os.Args) < 3 || tables[os.Args[1]] == nil {
		log.Fatal("usage: gen frequencies|actions|targets FILE...")
	}
	if err := tables[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func printFrequencies(names []string) error {
	var corpus tfidf.Corpus
	for in := range ctimill.Inputs(names, ctimill.InputOptions{}) {
		d, err := in.Read(context.Background())
		if err != nil {
			return err
		}
		corpus.Add(tfidf.Terms(d.Text))
	}
	fmt.Println(corpus.Documents)
	for _, stem := range slices.Sorted(maps.Keys(corpus.Frequency)) {
		if corpus.IDF(stem) < 4 { // package article treats all rarer stems alike
			fmt.Println(stem, corpus.Frequency[stem])
		}
	}
	return nil
}
