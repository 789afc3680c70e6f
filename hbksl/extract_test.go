package hbksl_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

const (
	md5A   = "3f9a1c7e5b2d48a6c0e19d7b4f6a2c85"
	md5B   = "b81d06e4c97a35f2d04e8b6a1c59f723"
	sha256 = md5A + md5B
	// intro makes a text a report, where it would else be a bare list.
	intro = "We looked into this case for several weeks during the spring.\n\n"
)

// read reads text, or HTML if it begins with a tag.
func read(t testing.TB, text string) *document.Document {
	t.Helper()
	name := "report.txt"
	if strings.HasPrefix(text, "<") {
		name = "report.html"
	}
	d, err := document.Read(t.Context(), strings.NewReader(text), document.Options{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func values(indicators []hbksl.Indicator) string {
	var all []string
	for _, i := range indicators {
		all = append(all, i.Value)
	}
	return strings.Join(all, " ")
}

// The names and addresses are invented. They cannot all be reserved ones, which
// have rules of their own.
var verdictCases = []struct{ name, text, kept string }{
	{"own sentence", "The implant beacons to qelvarn-sync.com every ten minutes.", "qelvarn-sync.com"},
	{"no evidence", "She has worked at qelvarn-labs.com since the spring.", ""},
	{"defanged", "We came across qelvarn[.]com in the spring.", "qelvarn.com"},
	{"one mention is enough", "We came across qelvarn.com in the spring. The C2 domain qelvarn.com is still up.", "qelvarn.com"},
	{"relative", "The C2 domain qelvarn[.]com is old. We also came across mx.qelvarn.com in the spring.", "qelvarn.com mx.qelvarn.com"},

	{"key sentence in sibling", "<p>The backdoor uses these servers:</p><p>qelvarn.com</p><p>dorvish.net</p>", "qelvarn.com dorvish.net"},
	{"key sentence in parent", "<p>" + intro + "</p><ul><li>Phishing sites<ul><li>qelvarn.com<li>dorvish.net</ul></ul>", "qelvarn.com dorvish.net"},
	{"key sentence in uncle", "<p>It rained all week. The backdoor uses these servers.</p><div><ul><li>qelvarn.com<li>dorvish.net</ul></div>", "qelvarn.com dorvish.net"},
	{"page number inside a list", intro + "C2 servers\nqelvarn.com\n\n7/12\n\ndorvish.net", "qelvarn.com dorvish.net"},
	{"two lists", intro + "The malware checks the following legitimate domains:\nqelvarn[.]com\n\nIts C2 servers are these:\ndorvish[.]net", "dorvish.net"},
	{"list of targets", intro + "The trojan targets the following banks:\nqelvarnbank.com\ndorvishbank.com\nmarnobank.com", ""},
	{"section", "<p>" + intro + "</p><h2>Indicators of compromise</h2><h3>Spring</h3><p>qelvarn.com</p><h2>Friends</h2><p>dorvish.net</p>", "qelvarn.com"},
	{"table of contents", "Indicators of compromise\n\n" + strings.Repeat(intro, 30) + "qelvarn.com", ""},
	{"column headers", "<p>" + intro + "</p><table><tr><th>Version<th>C2<th>Victim<tr><td>21.14.31.7<td>qelvarn.com<td>45.87.154.2</table>", "qelvarn.com"},
	{"file column", "<h2>IOCs</h2><table><tr><th>MD5<th>File name<th>Domain<tr><td>" + md5A + "<td>report.zip<td>qelvarn.pl</table>", md5A + " qelvarn.pl"},
	{"described in its row", "<h2>IOCs</h2><table><tr><td>qelvarn[.]com<td>Legitimate site<tr><td>dorvish[.]net<td>Imitates a legitimate site</table>", "dorvish.net"},
	{"remark at the end of a row", "<h2>IOCs</h2><table><tr><td>qelvarn[.]com<td>domain name<td>6 March<td>legitimate site<tr><td>dorvish[.]net<td>domain name<td>7 March<td>C2</table>", "dorvish.net"},
	{"preformatted", "<h3>IOCs</h3><pre># C2\n109.107.18.44:443\n# loader\n" + md5A + "  loader.dll</pre>", "109.107.18.44 " + md5A},
	{"lines of one paragraph", "<p><b>C2 servers</b><br>qelvarn.com<br>dorvish.net</p>", "qelvarn.com dorvish.net"},

	{"bare list", "qelvarn.com\nbad.link\n45.87.154.2\n" + md5A + "\nann@dorvish.org\n8.8.8.8", "qelvarn.com bad.link 45.87.154.2 " + md5A + " ann@dorvish.org"},
	{"bare line", "qelvarn.com, dorvish.net; 203.0.113.9", "qelvarn.com dorvish.net 203.0.113.9"},
	{"bare value", "qelvarn.com", "qelvarn.com"},
	{"bare countries", "qelvarn.com\ndorvish.net\nmarno.pl\nsetup.py", "qelvarn.com dorvish.net marno.pl"},

	{"references", "<h2>References</h2><ul><li>https://qelvarn.com/stealer</ul><h2>Appendix: IOCs</h2><ul><li>dorvish.net</ul>", "dorvish.net"},
	{"references after indicators", intro + "IOCs\nqelvarn.com\n\nReferences\nhttps://dorvish.net/x/malware.html", "qelvarn.com"},
	{"further reading", "For more information on this malware, see https://qelvarn.com/a/b today.", ""},
	{"footnote", "The malware is described elsewhere in some detail.\n\n[1] http://qelvarn.com/a.html", ""},
	{"link to more indicators", intro + "IOCs\nqelvarn.com\n\nMore of them can be found in our repository:\nhttps://github.com/qelvarn/iocs", "qelvarn.com"},
	{"contact", "Report phishing to our team at cert@qelvarn.com at any time.", ""},
	{"sender", "The phishing mail was sent from billing@qelvarn.com on Monday.", "billing@qelvarn.com"},
	{"free mailbox", "The ransom note says to write to qelvarn77@protonmail.com for the key.", "qelvarn77@protonmail.com"},
	{"canonical address", `<link rel="canonical" href="https://qelvarn.com/p"><p>Our malware server sandbox.qelvarn.com ran the sample.</p>`, ""},
	{"menus and scripts", `<nav><a href="https://marno.com/">marno.com</a></nav><script>x="` + md5A + `"</script><article><p>It exfiltrates to qelvarn[.]org.<img src="https://marno.com/a.png"></p></article>`, "qelvarn.org"},
	{"cited link", `<p>As <a href="https://marno.com/r">others say</a>, it beacons to 87.251.6[.]14<sup>2</sup> daily.</p>`, "87.251.6.14"},
	{"split by tags", `<p>Its C2 is <b>portal.</b>qelvarn<em>[.]</em>com now.</p>`, "portal.qelvarn.com"},
	{"link to a sample", "The sample is at https://www.virustotal.com/gui/file/" + sha256 + " for anyone to see.", sha256},

	{"legitimate", "The backdoor abuses the legitimate service qelvarn[.]com and then contacts dorvish[.]net.", "dorvish.net"},
	{"legitimate in apposition", "The malware first queries qelvarn[.]com, a legitimate geolocation service.", ""},
	{"legitimate enumeration", "The malware visits the benign sites qelvarn[.]com, dorvish[.]net and marno[.]org.", ""},
	{"only looks legitimate", "They registered the legitimate-looking domain qelvarn[.]com in May.", "qelvarn.com"},
	{"something else is legitimate", "It poses as a legitimate update and connects to qelvarn[.]com at once.", "qelvarn.com"},
	{"not malicious", "The domain qelvarn[.]com is not malicious.", ""},
	{"imitated", "The phishing domain qelvarm[.]com impersonates qelvarn.com in every detail.", "qelvarm.com"},
	{"brand as a label", "The phishing site login.microsoft.com.qelvarn[.]info imitates the microsoft.com page.", "login.microsoft.com.qelvarn.info"},
	{"compromised site", "The attackers compromised qelvarn[.]org in May. It then served hxxp://qelvarn[.]org/js/a.js to its visitors.", "http://qelvarn.org/js/a.js"},
	{"compromised in the passive", "The news site qelvarn[.]org was compromised in May.", ""},
	{"compromised router", intro + "IOCs\nCompromised routers\n68.76.15[.]97", "68.76.15.97"},
	{"compromised host calls out", "The compromised host connects to qelvarn[.]org every hour.", "qelvarn.org"},
	{"victim", "The malware spread to the victim's server at 45.87.154.2 and sent victim data to 45.87.154.3 later.", "45.87.154.3"},
	{"connection test further back", "It checks for an internet connection by trying hard to resolve the short name qelvarn.com.", ""},
	{"service under a label", intro + "C2 addresses\nflickr.com/people/qelvarn/\ndorvish.net", "flickr.com/people/qelvarn/ dorvish.net"},
	{"detection name", intro + "IOCs\n" + md5A + " Win32/Qelvarn.BR\ndorvish.net", md5A + " dorvish.net"},
	{"masked mailbox", "The phishing mails came from qel*****77@dorvish.net and ann@marno.org today.", "ann@marno.org"},
	{"connection test", "The malware pings qelvarn.com and 8.8.8[.]8, then contacts 37.120.23[.]57.", "37.120.23.57"},
	{"well known", "The malware contacts www.google[.]com and api.ipify[.]org.", ""},
	{"shared hosts", "Its C2 servers qelvarn.duckdns[.]org and qelvarn.github[.]io are under duckdns[.]org and github[.]io.", "qelvarn.duckdns.org qelvarn.github.io"},
	{"file on a service", "The loader downloads hxxps://cdn.discordapp[.]com/attachments/1/a.exe next.", "https://cdn.discordapp.com/attachments/1/a.exe"},
	{"live file on a service", "The loader downloads its payload from https://pastebin.com/raw/Qx1 next.", "https://pastebin.com/raw/Qx1"},
	{"tool on a service", "The attackers used an open-source proxy (https://github.com/qelvarn/proxy) for this.", ""},
	{"host of a C2 URL", "Its C2 server is hxxp://qelvarn[.]com/gate.php now.", "http://qelvarn.com/gate.php qelvarn.com"},
	{"host in a content system", "Its C2 server is hxxp://qelvarn[.]com/wp-includes/a.php now.", "http://qelvarn.com/wp-includes/a.php"},
	{"address of a URL", "The macro fetches hxxp://45.87.154[.]2/b.exe next.", "http://45.87.154.2/b.exe 45.87.154.2"},

	{"versions", "The actor exploited gateway version 19.14.2.17 and agent 3.1.6.2 with Chrome/41.10.228.10, then used 141.98.21[.]66.", "141.98.21.66"},
	{"private", "The malware connects to 192.168.1.20, 127.0.0[.]1 and 255.255.255.0 in turn.", ""},
	{"ranges", "Brute-force traffic came from 185.231.15.0/24 all week. Our office has 45.14.21.0/24 for itself.", "185.231.15.0/24"},
	{"file names", "The archive invoice[.]zip drops setup.py and run.sh, which contact the C2 domain qelvarn[.]zip.", "qelvarn.zip"},

	{"hash", "We came across " + md5A + " in the spring.", md5A},
	{"hashes of parts and ids", "IOCs\nIcon MD5: " + md5A + "\nBot ID: " + md5B + "\nSHA-256: " + sha256, sha256},
	{"passed password hash", "The attackers ran psexec.py -hashes " + md5A + ":" + md5B + " to move on.", ""},
	{"label in a far cell", "<h2>IOCs</h2><table><tr><td>" + md5A + "<td>March<td>Password stealer<tr><td>" + md5B + "<td>March<td>Encryption key</table>", md5A},
	{"stealer of passwords", "IOCs\n" + md5A + " - password stealer", md5A},
	{"key", "The malware decrypts it with the RC4 key " + md5A + " and has imphash " + md5B + ".", ""},
	{"empty file", intro + "IOCs\nd41d8cd98f00b204e9800998ecf8427e", ""},
	{"clean file", intro + "IOCs\n" + md5A + " (legitimate updater)\n" + md5B + " (loader)", md5B},
	{"masked start", "The backdoor contacts qe****varn.com, qel[redacted]sync.net and <name>-portal[.]org today.", ""},
	{"emphasis and marks are no masks", intro + "C2 servers:\n[+]qelvarn.com\n*dorvish.net\n**Main**marno.org", "qelvarn.com dorvish.net marno.org"},
	{"a stump does not clear the whole name", "The backdoor contacts a***qelvarn.com and its C2 server qelvarn.com today.", "qelvarn.com"},
	{"letters set apart", "Its C2 server is q e l v a r n [ . ] com today.", ""},
	{"padded hyphen", intro + "Malicious domain: harbor - pilots . com\nC2 - qelvarn . com", "qelvarn.com"},
	{"end of a lost name", "It loads the payload into storage.]com was its C2 server, as qelvarn.]com is now.", "qelvarn.com"},
	{"attacker's name server", intro + "Name server: ns1.qelvarn[.]com", "ns1.qelvarn.com"},
	{"bound of a network", intro + "The table ends at 45.87.155.255 in this build of it.", ""},
	{"among well-known sites", intro + "The malware holds the following domains:\nwww.google.com\nwww.paypal.com\nqelvarn.com\nwww.apple.com\ndorvish[.]net", "dorvish.net"},
	{"C2 among well-known sites", intro + "These are its C2 servers:\nwww.google.com\ngithub.com\nqelvarn.com\ndropbox.com", "qelvarn.com"},
	{"banks", intro + "It redirects requests for these banking websites:\nqelvarn.com\ndorvish.com", ""},
	{"the real site", intro + "Fake mail domain: qe1varn[.]com\nReal mail domain: qelvarn[.]com", "qe1varn.com"},
	{"site after its name", "The malware will be shown at QelCon (https://www.qelcon.org/) in May.", ""},
	{"files with the ending of a domain", intro + "Files used by the malware:\nqelvarn.inc\ndorvish.ax", ""},
	{"host named like a package", intro + "C2 servers:\njava.qelvarn.org", "java.qelvarn.org"},
	{"manual", strings.Repeat(intro, 25) + "Download the installer from the server qelvarn.com first.", ""},
	{"masked name under a provider", "The C2 server is at qv*****.dorvish.com and hxxp://******varn.net today.", ""},
	{"letters set apart before a country", intro + "IOCs\nq e l v a r n . ru\ndorvish.net", "dorvish.net"},
	{"project as C2", intro + "C2 server:\ngithub.com/qelvarn/kit", "github.com/qelvarn/kit"},
	{"abbreviation", "The rootkit hides its server e.g.to stay unseen.", ""},
	{"made-up site", "The backdoor connects to www.victimsite.com when told to.", ""},
	{"masked with letters", "The payload is at http://qel[xxxxx]varn.com/a.exe and at [BLOCKED].com.pt/b.exe today.", ""},
	{"link to the indicators", intro + "IOCs\nhttps://github.com/qelvarn/iocs/blob/main/may.txt\ndorvish.net", "dorvish.net"},
	{"apps", intro + "IOCs\nnz.com.qelvarn.mobile\npt.dorvish.android\nqelvarn.com.pt", "qelvarn.com.pt"},
	{"part of a path", `The stealer reads the server from Software\qelvarn.com\Sessions at its start.`, ""},
	{"CVE", "A patch for cve-2021-44228 is out.", "CVE-2021-44228"},
	{"paths", `The malware copies itself to %APPDATA%\Sync\a.exe and runs C:\Windows\System32\cmd.exe at once.`, `%APPDATA%\Sync\a.exe`},
	{"registry keys", `It writes to HKCU\Software\Microsoft\Windows\CurrentVersion\Run and creates HKCU\Software\Qelvarn too.`, `HKCU\Software\Qelvarn`},
}

func TestVerdicts(t *testing.T) {
	for _, c := range verdictCases {
		result := hbksl.Extract(read(t, c.text), hbksl.Options{})
		if got := values(result.Indicators); got != c.kept {
			t.Errorf("%s: kept %q, want %q", c.name, got, c.kept)
			for _, i := range slices.Concat(result.Indicators, result.Rejected) {
				t.Logf("\t%s: %s", i.Value, i.Reason)
			}
		}
		if len(result.Indicators)+len(result.Rejected) == 0 {
			t.Errorf("%s: no value was judged", c.name)
		}
	}
}

// find returns the verdict on a value.
func find(t *testing.T, r hbksl.Result, value string) hbksl.Indicator {
	t.Helper()
	all := slices.Concat(r.Indicators, r.Fingerprints, r.Rejected)
	i := slices.IndexFunc(all, func(in hbksl.Indicator) bool { return in.Value == value })
	if i < 0 {
		t.Fatalf("no verdict on %s in %+v", value, r)
	}
	return all[i]
}

func TestKinds(t *testing.T) {
	for text, want := range map[string]string{
		"The backdoor contacts its command-and-control server qelvarn[.]com daily.":                                 "c2",
		"Phishing sites:\nqelvarn[.]com (C&C)\ndorvish[.]net":                                                       "c2 phishing",
		"The stealer " + md5A + " talks to a C2 server.":                                                            "stealer",
		"The stealer contacts qelvarn[.]com daily.":                                                                 "indicator",
		"Compromised sites:\nhxxp://qelvarn[.]com/wp-admin/a.php":                                                   "compromised",
		"<title>A new miner</title><p>Samples:<p>" + md5A:                                                           "indicator",
		"IOCs\n" + md5A + " backdoor\n" + md5B:                                                                      "backdoor indicator",
		"IOCs\n" + md5A + "\nBackdoor\n" + md5B + "\nDropper":                                                       "indicator indicator",
		"<h2>IOCs</h2><table><tr><td>C2<td>qelvarn[.]com<td>dorvish[.]net<tr><td>Other<td>marno[.]org<td>-</table>": "c2 c2 indicator",
		"It exploits CVE-2021-44228.":                                                                               "vulnerability",
	} {
		var kinds []string
		for _, in := range hbksl.Extract(read(t, text), hbksl.Options{}).Indicators {
			kinds = append(kinds, string(in.Kind))
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRejections(t *testing.T) {
	r := hbksl.Extract(read(t, "The phishing site qelvarm[.]com imitates qelvarn.com. It abuses the legitimate service dorvish.net. It needs version 4.1.2.9 to run."), hbksl.Options{})
	for value, want := range map[string]hbksl.Rejection{"qelvarm.com": "", "qelvarn.com": hbksl.Victim, "dorvish.net": hbksl.Benign, "4.1.2.9": hbksl.NoAddress} {
		if got := find(t, r, value); got.Rejection != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	if got := find(t, r, "dorvish.net").Reason; !strings.Contains(got, "“legitimate”") {
		t.Errorf("the reason is %q", got)
	}
}

func TestSafeToBlock(t *testing.T) {
	r := hbksl.Extract(read(t, intro+"Indicators of compromise\n\nC2 servers:\nqelvarn[.]com\n45.87.154[.]2\n104.21.5[.]9\nhxxp://104.21.5[.]9/gate.php\n45.80.0[.]0/13\nqelvarn.duckdns[.]org\nCVE-2021-44228"), hbksl.Options{})
	for value, want := range map[string]bool{
		"qelvarn.com": true, "45.87.154.2": true, "qelvarn.duckdns.org": true, "http://104.21.5.9/gate.php": true,
		"104.21.5.9": false, "45.80.0.0/13": false, "CVE-2021-44228": false,
	} {
		if in := find(t, r, value); in.SafeToBlock() != want || in.Type.Network() && in.Rejection == "" && (in.Caution == "") != want {
			t.Errorf("got %+v, want %t", in, want)
		}
	}
	// Stored reports may lack a handling.
	for value, want := range map[string]bool{"qelvarn.com": true, "weebly.com": false, "shop.walmart.com": false, "openwall.com": false} {
		in := hbksl.Indicator{Type: ioc.Domain, Value: value, Confidence: 0.97}
		if in.SafeToBlock() != want {
			t.Errorf("%s: want %t", value, want)
		}
		if in.Confidence = 0.75; in.SafeToBlock() {
			t.Errorf("%s is safe when in doubt", value)
		}
	}
}

func TestLabelledValues(t *testing.T) {
	const sha1 = md5A + "7e41b9d3"
	for text, want := range map[string]string{
		"MD5: " + md5A + " Imphash: " + md5B:                                                                 "md5 imphash",
		"The backdoor has the JA3 fingerprint " + md5A + " and its server " + md5B + " (JA3S).":              "ja3 ja3s",
		"<table><tr><th>Sample<th>Import hash<tr><td>" + md5A + "<td>" + md5B + "</table>":                   "md5 imphash",
		"<h2>IOCs</h2><table><tr><td>" + md5A + "<td>MD5<tr><td>" + md5B + "<td>JA3</table>":                 "md5 ja3",
		"Certificate thumbprints\n" + sha1:                                                                   "certificate",
		"Password stealer SHA-1:\n" + sha1:                                                                   "sha1",
		"IOCs\n" + md5A + " (password: infected)\nAuthentihash: " + sha256:                                   "md5",
		"The dropper:\n.text 4096 " + md5A + "\n" + md5B + " .rsrc 512":                                      "",
		"The attackers dumped ann:1001:" + md5A + ":" + md5B + ":::":                                         "",
		"The RAT creates the mutex Global\\Qv_7 and a mutex named “one at a time”. A mutex prevents reruns.": "mutex mutex",
		"Mutexes:\nQvMtx01\n{5FA3-11}\nDomains\nqelvarn[.]com":                                               "mutex mutex domain",
		"<table><tr><th>Mutex<th>Family<tr><td>QvMtx01<td>Qv</table>":                                        "mutex",
		"The ransom goes to the wallet 1BitcoinEaterAddressDontSendf59kuE today.":                            "bitcoin",
	} {
		r := hbksl.Extract(read(t, text), hbksl.Options{})
		var types []string
		for _, in := range slices.Concat(r.Indicators, r.Fingerprints) {
			types = append(types, string(in.Type))
		}
		if got := strings.Join(types, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPorts(t *testing.T) {
	r := hbksl.Extract(read(t, "Its C2 servers are 45.87.154[.]2:8443, 45.87.154[.]2:80 and hxxp://45.87.154[.]2:80/a."), hbksl.Options{})
	if got := find(t, r, "45.87.154.2").Ports; !slices.Equal(got, []int{80, 8443}) {
		t.Errorf("got %v", got)
	}
}

func TestWhatAFileDeclaresIsCertain(t *testing.T) {
	d := read(t, `{"Event": {"info": "Spring", "Attribute": [{"type": "domain", "value": "dropbox.com", "to_ids": true},
		{"type": "domain", "value": "qelvarn.com", "to_ids": false, "comment": "C2 server"}]}}`)
	r := hbksl.Extract(d, hbksl.Options{})
	if in := find(t, r, "dropbox.com"); in.Confidence != 1 || in.SafeToBlock() || find(t, r, "qelvarn.com").Rejection == "" {
		t.Errorf("got %+v", r)
	}
}

func TestKeySentenceIsTheEvidence(t *testing.T) {
	d := read(t, "<p>It rained. The botnet uses these C2 servers:</p><ul><li>qelvarn.com</ul><p>We left qelvarn.com alone after that.</p>")
	got := find(t, hbksl.Extract(d, hbksl.Options{}), "qelvarn.com")
	if got.Evidence.Text != "The botnet uses these C2 servers:" || got.Kind != hbksl.C2 || len(got.Places) != 2 {
		t.Errorf("got %+v", got)
	}
	if without := find(t, hbksl.Extract(d, hbksl.Options{NoKeySentences: true}), "qelvarn.com"); without.Confidence >= got.Confidence {
		t.Errorf("without key sentences, got %+v", without)
	}
}

func TestByKeywords(t *testing.T) {
	r := hbksl.ByKeywords(read(t, "We had lunch with dorvish.net that day. Then we found these samples:\n"+md5A+"\n\nThe backdoor calls qelvarn.com."), []string{"spring", "ransomware"})
	if values(r.Rejected) != "dorvish.net" || find(t, r, md5A).Kind != hbksl.Ransomware || find(t, r, "qelvarn.com").Kind != hbksl.Backdoor {
		t.Errorf("got %+v", r)
	}
}

func TestFileNames(t *testing.T) {
	for text, want := range map[string]string{
		"It drops a.dll (MD5: " + md5A + ") and b.exe (MD5: " + md5B + ") there.":                   "a.dll b.exe",
		md5A + "  a.dll\n" + md5B + "  C:\\Temp\\b.exe":                                             "a.dll b.exe",
		"File name: a.dll\nMD5: " + md5A + "\nSHA-256: " + sha256 + "\n\nName: b.exe\nMD5: " + md5B: "a.dll a.dll b.exe",
		"a.dll\nb.exe\n" + md5A + "\n" + md5B:                                                       " ",
		"The sample " + md5A + " goes on to start the program cmd.exe at once.":                     "",
	} {
		var names []string
		for _, i := range hbksl.Extract(read(t, text), hbksl.Options{Types: []ioc.Type{ioc.MD5, ioc.SHA256}}).Indicators {
			names = append(names, i.FileName)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOutputGrowsWithTheValuesOnly(t *testing.T) {
	var line strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&line, "é%d.qelvarn[.]com,", i)
	}
	result := hbksl.Extract(document.FromText(line.String()), hbksl.Options{})
	if data, _ := json.Marshal(result); len(result.Indicators) != 5000 || len(data) > 5000*1000 {
		t.Errorf("%d indicators in %d bytes", len(result.Indicators), len(data))
	}
}

// checkResult holds a result to what its users rely on.
func checkResult(t interface{ Fatalf(string, ...any) }, d *document.Document) {
	result := hbksl.Extract(d, hbksl.Options{})
	if !reflect.DeepEqual(result, hbksl.Extract(d, hbksl.Options{})) {
		t.Fatalf("two runs differ")
	}
	placed, seen := make(map[document.Span]bool), make(map[string]bool)
	for n, i := range slices.Concat(result.Rejected, result.Indicators, result.Fingerprints) {
		kept, key := n >= len(result.Rejected), string(i.Type)+i.Value
		if seen[key] || kept != (i.Confidence >= 0.5) || kept != (i.Rejection == "") || kept != (i.Kind != "") || i.Reason == "" || len(i.Places) == 0 ||
			i.Evidence.Text == "" || i.Evidence.Text != d.Text[i.Evidence.Start:i.Evidence.End] || !utf8.ValidString(i.Evidence.Text) {
			t.Fatalf("malformed or repeated: %+v", i)
		}
		seen[key] = true
		for _, place := range i.Places {
			placed[place] = true
		}
	}
	for _, c := range ioc.Scan(d.Text) {
		if !placed[document.Span{Start: c.Start, End: c.End}] && !strings.Contains(strings.ToLower(d.Text), "mutex") {
			t.Fatalf("no verdict on %+v", c)
		}
	}
}

func TestEveryValueGetsOneVerdict(t *testing.T) {
	pieces := []string{"<p>", "<li>", "<tr><td>", "<td>", "<table>", "<pre>", "<h2>", "<br>", "\n", " ", ". ", ":", "[.]", " [.] ", "IOCs", "References", "legitimate ", "C2 ",
		"qelvarn", "com", "a.zip", "http://", "/x", "45.87.154.2", md5A, "é", `C:\a`, "@", "’s website ", "Mutex ", "imphash ", "key "}
	rapid.Check(t, func(rt *rapid.T) {
		checkResult(rt, read(t, "<p>x "+strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 80).Draw(rt, "pieces"), "")))
	})
}

func FuzzExtract(f *testing.F) {
	for _, c := range verdictCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := document.Read(t.Context(), strings.NewReader(text), document.Options{}); err == nil {
			checkResult(t, d)
		}
	})
}
