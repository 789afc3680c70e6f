package valuelist_test

import (
	"fmt"
	"log"

	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/ioc/valuelist"
)

func Example() {
	list, err := valuelist.Parse([]byte("ours[.]example # and all under it\n192.0.2.1-20"))
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range ioc.Scan("https://mail.ours.example/a 192.0.2.7 192.0.2.21") {
		fmt.Println(c.Value, list.Covers(c))
	}
	// Output:
	// https://mail.ours.example/a true
	// 192.0.2.7 true
	// 192.0.2.21 false
}
