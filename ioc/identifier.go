package ioc

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

// identifiers reads the hashes, wallets, JA4 fingerprints and CVE ids among the parts of a word.
func (sc *scanner) identifiers(i, end int) int {
	s, last := sc.text, 0
	for i < end {
		stop := skip(s[:end], i, ascii.IsAlnum)
		n := 0
		switch {
		case stop-i >= 26:
			if n = sc.wallet(i, stop); n == 0 {
				n = sc.hash(i, stop)
			}
		case stop-i == 10 && at(s, stop) == '_' && ja4.MatchString(s[i:end]):
			n = sc.add(Candidate{Type: JA4, Value: s[i : i+ja4Length]}, i, i+ja4Length)
		case stop-i >= 3 && strings.EqualFold(s[stop-3:stop], "cve"):
			n = sc.cve(stop - 3)
		case hasPrefixFold(s[i:stop], "cve"):
			n = sc.cve(i)
		}
		last = max(last, n)
		i = max(n, stop+1)
	}
	return last
}

// ja4 matches a JA4 fingerprint: the protocol, its version, whether a name was
// sent, two counts, the application protocol, and two truncated hashes.
var ja4 = regexp.MustCompile(`^[tqd][0-9sd][0-9][di]\d{4}\w\w_[0-9a-f]{12}_[0-9a-f]{12}\b`)

const ja4Length = 36

// certificate reads a SHA-1 or SHA-256 with a colon after each byte, which is how
// the fingerprints of certificates are printed.
func (sc *scanner) certificate(i int) int {
	s, end := sc.text, i-1
	if at(s, i-1) == ':' && ascii.IsHex(at(s, i-2)) && ascii.IsHex(at(s, i-3)) && !ascii.IsAlnum(at(s, i-4)) {
		return 0
	}
	for (end < i || at(s, end) == ':') && ascii.IsHex(at(s, end+1)) && ascii.IsHex(at(s, end+2)) && !ascii.IsAlnum(at(s, end+3)) {
		end += 3
	}
	if bytes := (end + 1 - i) / 3; bytes != 20 && bytes != 32 {
		return 0
	}
	return sc.add(Candidate{Type: Certificate, Value: strings.ToLower(strings.ReplaceAll(s[i:end], ":", ""))}, i, end)
}

func hashType(digits int) Type {
	switch digits {
	case 32:
		return MD5
	case 40:
		return SHA1
	case 64:
		return SHA256
	case 128:
		return SHA512
	}
	return ""
}

// hash reads the hash that is, or that ends, the letters and digits at
// [i, end). A table that has lost its spaces leaves a word in front of it.
func (sc *scanner) hash(i, end int) int {
	s := sc.text
	for _, digits := range [...]int{128, 64, 40, 32} {
		start := end - digits
		if start < i || !all(s[start:end], ascii.IsHex) {
			continue
		}
		word := strings.ToLower(s[i:start])
		labelled := strings.HasSuffix(word, string(hashType(digits)))
		if word != "" && !labelled && (len(word) < 3 || len(word) > 20 || !all(word, ascii.IsLetter) || all(word, ascii.IsHex)) {
			return 0
		}
		if all(s[start:end], ascii.IsDigit) || all(s[start:end], ascii.IsLetter) {
			return 0
		}
		return sc.add(Candidate{Type: hashType(digits), Value: strings.ToLower(s[start:end])}, start, end)
	}
	return 0
}

// cve reads a CVE id, whatever dashes or spaces part it.
func (sc *scanner) cve(i int) int {
	s := sc.text
	year := dash(s, i+3)
	if at(s, year) == 's' {
		year = dash(s, year+1)
	}
	yearEnd := skip(s, year, ascii.IsDigit)
	number := dash(s, yearEnd)
	if at(s, number) == '{' {
		number++
	}
	end := skip(s, number, ascii.IsDigit)
	if yearEnd-year != 4 || s[year:yearEnd] < "1999" || s[year:yearEnd] > "2099" || end-number < 4 || end-number > 7 {
		return 0
	}
	digits := s[number:end]
	if len(digits) > 4 && digits[0] == '0' {
		digits = digits[:4] // only four digits are padded: the rest is a footnote mark
		end = number + 4
	}
	sc.add(Candidate{Type: CVE, Value: "CVE-" + s[year:yearEnd] + "-" + digits}, i, end)
	return sc.moreCVEs(s[year:yearEnd], end)
}

// shortCVE matches an id that leaves out "CVE", and perhaps the year, since it
// follows another: its separator, year and number.
var shortCVE = regexp.MustCompile(`^( ?[/+] ?-?|(?:,|,? and|,? or| &) ?-?)(?:((?:19|20)\d\d)-)?(\d{4,7})(?:$|[^\w-])`)

// moreCVEs reads the ids that follow one of the given year, which ends at i, as
// in "CVE-2021-34473/34523".
func (sc *scanner) moreCVEs(year string, i int) int {
	for {
		s := sc.text[i:min(i+24, len(sc.text))]
		m := shortCVE.FindStringSubmatch(s)
		if m == nil {
			return i
		}
		separator, number := m[1], m[3]
		// After a comma, a plain number may count something or be a year.
		marked := strings.ContainsAny(separator, "/+-") || m[2] != ""
		nearby := strings.HasPrefix(sc.found[len(sc.found)-1].Value[len("CVE-2000-"):], number[:2]) && len(number) > 4
		if !marked && !nearby && number[0] != '0' {
			return i
		}
		end := i + len(separator) + len(number)
		if m[2] != "" {
			year, end = m[2], end+len("2000-")
		}
		i = sc.add(Candidate{Type: CVE, Value: "CVE-" + year + "-" + number}, i+len(separator), end)
	}
}

// dash skips up to three dashes and spaces.
func dash(s string, i int) int {
	for range 3 {
		r, n := utf8.DecodeRuneInString(s[i:])
		if !strings.ContainsRune("-_ \n\u00a0\u2012\u2013\u2014\u2212", r) {
			break
		}
		i += n
	}
	return i
}
