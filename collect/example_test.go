package collect_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"testing/fstest"
	"time"

	"github.com/ctimill/ctimill/collect"
)

func ExampleRun() {
	blog := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"feed.xml":    {Data: []byte(`<rss version="2.0"><channel><item><link>/loader.html</link></item></channel></rss>`)},
		"loader.html": {Data: []byte(`<html><title>A new loader</title><p>It fetches a backdoor.</p></html>`)},
	}))
	defer blog.Close()
	dir, err := os.MkdirTemp("", "articles")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	sources := []collect.Source{{URL: blog.URL + "/feed.xml", Name: "Example Labs"}}
	for range 2 {
		results, articles, err := collect.Run(context.Background(), dir, sources, collect.Options{Delay: time.Millisecond})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %d new, %d in the folder\n", results[0].Source, results[0].New, len(articles))
	}
	// Output:
	// Example Labs: 1 new, 1 in the folder
	// Example Labs: 0 new, 1 in the folder
}
