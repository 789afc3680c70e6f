package ioc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/ioc"
)

const (
	md5    = "3f9a1c7e5b2d48a6c0e19d7b4f6a2c85"
	sha1   = md5 + "7e41b9d3"
	sha256 = sha1 + "a05c62f8d17e93b4c8a2f601"
	sha512 = sha256 + sha256
)

// scanCases pair a text with its values, each as "type value", joined by "; ".
var scanCases = []struct{ name, text, want string }{
	{"bracketed dot", "at a.evil[.]example now", "domain a.evil.example"},
	{"other brackets", "a(.)evil{.}example b<.>example", "domain a.evil.example; domain b.example"},
	{"word for dot", "one[dot]example two(DOT)example", "domain one.example; domain two.example"},
	{"padded dot", "evil [.] example and bad[ . ]example", "domain evil.example; domain bad.example"},
	{"spaced dot", "harborlight . example, harborlight dot example", "domain harborlight.example; domain harborlight.example"},
	{"dot com in English", "the dot com years", ""},
	{"half a bracket", "evil[.example bad.]example", "domain evil.example; domain bad.example"},
	{"last label in brackets", "evil.[example] 192.0.2.[7]", "domain evil.example; ipv4 192.0.2.7"},
	{"escaped dot", `evil\.example`, "domain evil.example"},
	{"wide dots", "evil．example bad。example", "domain evil.example; domain bad.example"},
	{"hxxps stays https", "hXXps://evil[.]example/a", "url https://evil.example/a"},
	{"masked schemes", "h[tt]ps://a.example/1 h**p://a.example/2 fxp://a.example/3 meow://a.example/4", "url https://a.example/1; url http://a.example/2; url ftp://a.example/3; url http://a.example/4"},
	{"masked separators", `hxxp[://]a.example/1 http[:]//a.example/2 http:\/\/a.example\/3`, "url http://a.example/1; url http://a.example/2; url http://a.example/3"},
	{"bracketed scheme", "[hxxp]://a.example/1 [https]://a.example/2", "url http://a.example/1; url https://a.example/2"},
	{"no scheme", "a[.]example/x/y.php", "url a.example/x/y.php"},
	{"host lowered, path kept", "HXXP://CDN.Evil[.]EXAMPLE/Cfg/A.Dat", "url http://cdn.evil.example/Cfg/A.Dat"},
	{"port and query", "https://a.example:8443/p?u=1&o=w x", "url https://a.example:8443/p?u=1&o=w"},
	{"sentence punctuation", "(http://a.example/k.txt), “http://a.example/s.hta”. http://a.example/r.exe.", "url http://a.example/k.txt; url http://a.example/s.hta; url http://a.example/r.exe"},
	{"brackets in path", "http://a.example/w_(x)/y http://a.example/z[12]", "url http://a.example/w_(x)/y; url http://a.example/z"},
	{"colon in path", "https://a.example/r/n:%2Fm/t=9 x", "url https://a.example/r/n:%2Fm/t=9"},
	{"host that starts like an address", "https://192.0.2.9.login.evil[.]example/v", "url https://192.0.2.9.login.evil.example/v"},
	{"user before host", "http://bank.example@evil.example/a", "url http://bank.example@evil.example/a"},
	{"URL in a row", "192.0.2[.]58,hxxp://a[.]example/a.bin," + md5, "ipv4 192.0.2.58; url http://a.example/a.bin; md5 " + md5},
	{"URL above a hash", "http://a.example/i.exe\n" + sha256, "url http://a.example/i.exe; sha256 " + sha256},
	{"two URLs that touch", "http://a.example/xhttp://b.example/y", "url http://a.example/x; url http://b.example/y"},
	{"alternatives", "a.example/b.example", "domain a.example; domain b.example"},
	{"mail", "desk[at]evil[.]example pay[.]roll@hr.evil[.]example", "email desk@evil.example; email pay.roll@hr.evil.example"},
	{"mail in words", "desk (at) evil (dot) example, Desk [AT] evil [DOT] example", "email desk@evil.example; email desk@evil.example"},
	{"mixed defanging", "192.0[.]2(.)163", "ipv4 192.0.2.163"},
	{"padded octets", "192.000.002.007", "ipv4 192.0.2.7"},
	{"address with port", "192.0.2[.]44:443 192.0.2.45[:]80", "ipv4 192.0.2.44; ipv4 192.0.2.45"},
	{"span of addresses", "192.0.2.1-192.0.2.9", "ipv4 192.0.2.1; ipv4 192.0.2.9"},
	{"no addresses", "v3.11.6.2 1.3.6.1.5.5.7.3.3 318.44.71.902", ""},
	{"ranges", "198.51.100.0/24 and 203.0.113[.]64/27.", "cidr 198.51.100.0/24; cidr 203.0.113.64/27"},
	{"range that touches a word", "198.51.100.0/24AS64500", "cidr 198.51.100.0/24"},
	{"numbered file", "192.0.2.7/1.exe", "url 192.0.2.7/1.exe"},
	{"IPv6", "2001[:]DB8[:]0[:]0[:]0[:]0[:]0[:]71c2 [2001:db8::5b]:8443", "ipv6 2001:db8::71c2; ipv6 2001:db8::5b"},
	{"IPv6 in a URL", "http://[2001:db8::1]:81/a", "url http://[2001:db8::1]:81/a"},
	{"no IPv6", "[Text.Encoding]::Default Face::Add 12:30:45 2200:: 3a:4b:5c:6d:7e:8f:90:a1", ""},
	{"files", "invoice.zip, setup.py, run.sh", "file-name invoice.zip; file-name setup.py; file-name run.sh"},
	{"names in code", "ASP.NET System.IO WScript.Shell Trojan.Win32.Agent.gen Backdoor.Linux.Mirai.ba", ""},
	{"unknown ending", "evil.notatld", ""},
	{"other roots", "evil[.]bit abcdefgh234567ab.onion", "domain evil.bit; domain abcdefgh234567ab.onion"},
	{"underscore", "cmd_q7.ns.evil[.]example", "domain cmd_q7.ns.evil.example"},
	{"international name", "bücher[.]example", "domain xn--bcher-kva.example"},
	{"invisible characters", "ev\u200bil[.]exam\u00adple " + md5[:9] + "\u2060" + md5[9:], "domain evil.example; md5 " + md5},
	{"next sentence touches", "at evil[.]example.Then it", "domain evil.example"},
	{"encoded separator", "u=http%3A%2F%2Fevil.example", "domain evil.example"},
	{"Chinese prose touches", "连接evil.example服务器", "domain evil.example"},
	{"hashes", strings.ToUpper(md5+" SHA1:"+sha1) + " " + sha256 + " " + sha512, "md5 " + md5 + "; sha1 " + sha1 + "; sha256 " + sha256 + "; sha512 " + sha512},
	{"wrong lengths", md5[1:] + " " + md5 + "0 0x" + md5, ""},
	{"word touches a hash", "Script" + sha256, "sha256 " + sha256},
	{"sample named by its hash", md5 + ".exe /tmp/samples/" + sha256, "md5 " + md5 + "; sha256 " + sha256},
	{"CVEs", "cve-2023-71845, CVE‑2024‑83317 CVE–2022–1034562 CVE 2017-0199", "cve CVE-2023-71845; cve CVE-2024-83317; cve CVE-2022-1034562; cve CVE-2017-0199"},
	{"registry key", `in HKCU\Software\Microsoft\Windows NT\Run\Sync, and`, `registry-key HKCU\Software\Microsoft\Windows NT\Run\Sync`},
	{"marks around a URL", "`++hxxps://a[.]example/s.php++` __http://a.example/t__ url=http://a.example/?q== http://a.example/c++", "url https://a.example/s.php; url http://a.example/t; url http://a.example/?q==; url http://a.example/c++"},
	{"page number touches a URL", "http://a.example/index.php9/11 http://a.example/2019/11", "url http://a.example/index.php; url http://a.example/2019/11"},
	{"other dashes", "web−mail.example sign–in[.]example a.com–b.example", "domain web-mail.example; domain sign-in.example; domain a.com; domain b.example"},
	{"dotted port", "198.51.100.7.8443 > 203.0.113.9.https: 10.0.1.2.300", "ipv4 198.51.100.7; ipv4 203.0.113.9"},
	{"word touches an address", "IP198.51.100.7 203.0.113.9on lib1.2.3.4 v198.51.100.8", "ipv4 198.51.100.7; ipv4 203.0.113.9"},
	{"socket of a shell", ">&/dev/tcp/198.51.100[.]7/81 5<>/dev/udp/a.example/53 /dev/tcp/$H/1", "ipv4 198.51.100.7; domain a.example"},
	{"wrapped by Proofpoint", "https://urldefense.com/v3/__https://a.example/in?u=*x__;Iw!!Kq3x!Zp81$ https://urldefense.proofpoint.com/v2/url?u=http-3A__b.example_p-2Dq&d=Dw", "url https://a.example/in?u=#x; url http://b.example/p-q"},
	{"wrapped in a parameter", "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fa.example%2Fin&data=05 https://www.google.com/url?q=http://b.example/x&sa=D", "url https://a.example/in; url http://b.example/x"},
	{"short CVEs", "CVE-2021-34473/34523, -31207 and 2020-0688; CVE-2019-11510, 2019 and CVE-2018-1111 or 25000", "cve CVE-2021-34473; cve CVE-2021-34523; cve CVE-2021-31207; cve CVE-2020-0688; cve CVE-2019-11510; cve CVE-2018-1111"},
	{"CVEs in the plural", "CVEs 2024-21887 and 2024-21893, CVE-2023-{46805,46806} CVE-2020-1111+1112", "cve CVE-2024-21887; cve CVE-2024-21893; cve CVE-2023-46805; cve CVE-2023-46806; cve CVE-2020-1111; cve CVE-2020-1112"},
	{"escaped line breaks", `hosts:\r\na.example\nb.example \\c.example\new.exe`, "domain a.example; domain b.example; domain c.example; file-name new.exe"},
	{"other roots of paths", `\REGISTRY\MACHINE\Sync %HKCU%\Sync %User Temp%\(random name)\a.exe`, `registry-key \REGISTRY\MACHINE\Sync; registry-key %HKCU%\Sync; file-path %User Temp%\(random name)\a.exe`},
	{"wallets", "1BitcoinEaterAddressDontSendf59kuE 1BitcoinEaterAddressDontSendf59kuF BC1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KV8F3T4 0x" + sha1 + " 4A" + strings.Repeat("b7Q", 31),
		"bitcoin 1BitcoinEaterAddressDontSendf59kuE; bitcoin bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4; ethereum 0x" + sha1 + "; monero 4A" + strings.Repeat("b7Q", 31)},
	{"fingerprints", "t13d1516h2_3f9a1c7e5b2d_48a6c0e19d7b SHA1:" + strings.Repeat("3F:9a:", 9) + "7e:41 " + strings.Repeat("3f:", 40), "ja4 t13d1516h2_3f9a1c7e5b2d_48a6c0e19d7b; certificate " + strings.Repeat("3f9a", 9) + "7e41"},
	{"placeholders in paths", `<HKCU>\Software\Sync HKU\<user SID>\Sync C:\Users\[user name]\%random 8%.exe`, `registry-key <HKCU>\Software\Sync; registry-key HKU\<user SID>\Sync; file-path C:\Users\[user name]\%random 8%.exe`},
	{"forward slashes", `C:/Users/Public/a.exe %TEMP%/b.zip C:\Sync/c.dll C:\d.exe/quiet`, `file-path C:/Users/Public/a.exe; file-path %TEMP%/b.zip; file-path C:\Sync/c.dll; file-path C:\d.exe`},
	{"paths", `C:\Program Files\Sync\a.dll and %TEMP%\b.zip or /tmp/.x/run.`, `file-path C:\Program Files\Sync\a.dll; file-path %TEMP%\b.zip; file-path /tmp/.x/run`},
}

func describe(found []ioc.Candidate) string {
	parts := make([]string, len(found))
	for i, c := range found {
		parts[i] = fmt.Sprint(c.Type, " ", c.Value)
	}
	return strings.Join(parts, "; ")
}

func TestScan(t *testing.T) {
	for _, c := range scanCases {
		if got := describe(ioc.Scan(c.text)); got != c.want {
			t.Errorf("%s: Scan(%q)\n got %s\nwant %s", c.name, c.text, got, c.want)
		}
	}
}

func TestScanFields(t *testing.T) {
	got := ioc.Scan("é hxxp://Evil[.]example:81/a b.example:443")
	want := []ioc.Candidate{
		{Type: ioc.URL, Value: "http://evil.example:81/a", Start: 3, End: 29, Defanged: true, Host: "evil.example", Port: 81},
		{Type: ioc.Domain, Value: "b.example", Start: 30, End: 39, Host: "b.example", Port: 443},
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestParseType(t *testing.T) {
	if got, err := ioc.ParseType(" SHA256"); got != ioc.SHA256 || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := ioc.ParseType("sha3"); err == nil {
		t.Error("sha3 is accepted")
	}
}

func FuzzScan(f *testing.F) {
	for _, c := range scanCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, c := range ioc.Scan(text) {
			if c.Start < end || c.End <= c.Start || c.End > len(text) || c.Value == "" {
				t.Fatalf("%+v after offset %d of %d", c, end, len(text))
			}
			if strings.ContainsAny(c.Value, "\n\r\t\x00\x1b") || !strings.Contains(c.Value, c.Host) {
				t.Fatalf("malformed %+v", c)
			}
			end = c.End
		}
		ioc.Defang(text)
	})
}

// BenchmarkScan runs on repeats of the pieces that make pattern matchers slow.
// Equal MB/s at both sizes means linear time.
func BenchmarkScan(b *testing.B) {
	for _, piece := range []string{"plain words ", "a-", "a.", "1.", "[.", "a[.]", "a . ", "a@", "a:", "http://", "a.com/", "a.com/(", `C:\`, "a..", "cve-", "a.com-", "1.1.1.1-", "a.exe_"} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprintf("%q/%d", piece, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					ioc.Scan(text)
				}
			})
		}
	}
}
