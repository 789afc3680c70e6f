package ioc

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// gateways rewrite the links in mail. Each host, with the names under it, has
// the parameter that holds the original link.
var gateways = [...]struct{ host, parameter string }{
	{"safelinks.protection.outlook.com", "url"},
	{"safelinks.protection.office365.us", "url"},
	{"urldefense.proofpoint.com", "u"},
	{"urldefense.com", "u"},
	{"urldefense.us", "u"},
	{"linkprotect.cudasvc.com", "a"},
	{"trendmicro.com", "url"},
	{"clicktime.symantec.com", "u"},
	{"protect2.fireeye.com", "u"},
	{"secure-web.cisco.com", ""},
	{"www.google.com", "q"},
}

// maxWrapped bounds a rewritten link, and with it how often one can be nested.
const maxWrapped = 4096

// wrapped reads the link at start, whose path begins at i, if a mail gateway has
// rewritten it. The value is the original link, and its place the whole of it.
func (sc *scanner) wrapped(host string, start, i int) int {
	for _, g := range gateways {
		if under, ok := strings.CutSuffix(host, g.host); !ok || under != "" && !strings.HasSuffix(under, ".") {
			continue
		}
		s := sc.text[:min(i+maxWrapped, len(sc.text))]
		end := skip(s, i, func(c byte) bool { return c > ' ' && c < 0x7F && !oneOf(c, `"<>`) })
		path := strings.TrimRight(s[i:end], ".,)]")
		if found := Scan(original(path, g.parameter)); len(found) > 0 && found[0].Type == URL && found[0].Start == 0 {
			return sc.add(found[0], start, i+len(path))
		}
	}
	return 0
}

// original returns the link that the path and query of a rewritten one hold, or "".
func original(path, parameter string) string {
	if rest, ok := strings.CutPrefix(path, "/v3/__"); ok {
		return urlDefense3(rest)
	}
	path, query, _ := strings.Cut(path, "?")
	values, _ := url.ParseQuery(query) // what is malformed is left out
	link := values.Get(parameter)
	switch {
	case path == "/search":
		return ""
	case parameter == "":
		link, _ = url.PathUnescape(path[strings.LastIndexByte(path, '/')+1:])
	case path == "/v2/url":
		link, _ = url.PathUnescape(strings.NewReplacer("-", "%", "_", "/").Replace(link))
	}
	return link
}

// urlDefense3 undoes version 3 of Proofpoint's rewriting. A "*" stands for the
// next of the characters that follow the link in Base64, and "**A" for the next two.
func urlDefense3(s string) string {
	const runs = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	link, tail, _ := strings.Cut(s, "__;")
	tail, _, _ = strings.Cut(tail, "!")
	hidden, _ := base64.RawURLEncoding.DecodeString(tail) // without them the stars stay
	if !strings.Contains(link, "://") {
		link = strings.Replace(link, ":/", "://", 1)
	}
	var b strings.Builder
	for i := 0; i < len(link); i++ {
		n := 1
		if link[i] != '*' || len(hidden) == 0 {
			b.WriteByte(link[i])
			continue
		}
		if at(link, i+1) == '*' {
			n, i = min(strings.IndexByte(runs, at(link, i+2))+2, len(hidden)), i+2
		}
		b.Write(hidden[:n])
		hidden = hidden[n:]
	}
	return b.String()
}
