package view_test

import (
	"fmt"

	"github.com/ctimill/ctimill/export/view"
)

func ExampleLine() {
	fmt.Println(view.Line("It calls\nhttps://evil.example/gate every hour."))
	// Output: It calls hxxps://evil[.]example/gate every hour.
}
