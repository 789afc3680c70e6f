package article_test

import (
	"fmt"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/weights/builtin"
)

func Example() {
	d := document.FromText(`We recently analysed Marlinspike, a new backdoor that a phishing campaign delivers to shipping companies.
The attached document drops a loader, which decrypts Marlinspike and injects it into a system process.
Marlinspike then sends stolen files to the attacker's server at 203.0.113[.]9. Thanks for reading!`)

	fmt.Println(builtin.Classifier().Classify(d).Threat)
	fmt.Println(article.Topics(d, 1))
	for _, span := range article.Summary(d, 1) {
		fmt.Println(d.Passage(span).Text)
	}
	// Output:
	// true
	// [marlinspike]
	// We recently analysed Marlinspike, a new backdoor that a phishing campaign delivers to shipping companies.
}
