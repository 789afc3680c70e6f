package document_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/ctimill/ctimill/document"
)

func ExampleRead() {
	page := `<title>A Quiet Loader</title>
		<nav><a href="/">Home</a></nav>
		<p>TLP:GREEN
		<p>The loader needs .NET 4.5. It calls two hosts.
		<table><tr><th>Host<th>Role<tr><td>c2[.]example<td>orders</table>`
	d, err := document.Read(context.Background(), strings.NewReader(page), document.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.Format, d.TLP, d.Title)
	for s := range d.Sentences() {
		fmt.Printf("%s %q %q\n", s.Node.Tag, s.Node.Header, d.Text[s.Start:s.End])
	}
	// Output:
	// html green A Quiet Loader
	// p "" "TLP:GREEN"
	// p "" "The loader needs .NET 4.5."
	// p "" "It calls two hosts."
	// td "" "Host"
	// td "" "Role"
	// td "Host" "c2[.]example"
	// td "Role" "orders"
}
