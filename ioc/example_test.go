package ioc_test

import (
	"fmt"

	"github.com/ctimill/ctimill/ioc"
)

func ExampleScan() {
	text := "It fetches hxxps://CDN.evil[.]example/a.bin, then calls 203.0.113[.]7:443 (CVE-2021-44228)."
	for _, c := range ioc.Scan(text) {
		fmt.Println(c.Type, c.Value, c.Defanged, text[c.Start:c.End])
	}
	// Output:
	// url https://cdn.evil.example/a.bin true hxxps://CDN.evil[.]example/a.bin
	// ipv4 203.0.113.7 true 203.0.113[.]7
	// cve CVE-2021-44228 false CVE-2021-44228
}

func ExampleDefang() {
	fmt.Println(ioc.Defang("Mail from ann@evil.example links to https://evil.example/a.php."))
	// Output: Mail from ann[@]evil[.]example links to hxxps://evil[.]example/a.php.
}

func ExampleRefang() {
	fmt.Println(ioc.Refang("hXXps[://]evil(dot)example/a"))
	// Output: https://evil.example/a
}
