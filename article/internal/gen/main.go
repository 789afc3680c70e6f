// Command gen makes the word tables of package article.
//
//	gen frequencies ARTICLES... > frequencies.txt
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
	if len(os.Args) < 3 || os.Args[1] != "frequencies" {
		log.Fatal("usage: gen frequencies ARTICLES...")
	}
	var corpus tfidf.Corpus
	for in := range ctimill.Inputs(os.Args[2:], ctimill.InputOptions{}) {
		d, err := in.Read(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		corpus.Add(tfidf.Terms(d.Text))
	}
	fmt.Println(corpus.Documents)
	for _, stem := range slices.Sorted(maps.Keys(corpus.Frequency)) {
		if corpus.IDF(stem) < 4 { // package article treats all rarer stems alike
			fmt.Println(stem, corpus.Frequency[stem])
		}
	}
}
