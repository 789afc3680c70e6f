package ioc

import (
	"strings"
	"unicode/utf8"
)

// identifiers reads the hashes and CVE ids among the parts of a word.
func (sc *scanner) identifiers(i, end int) int {
	s, last := sc.text, 0
	for i < end {
		stop := skip(s[:end], i, isAlnum)
		n := 0
		switch {
		case stop-i >= 32:
			n = sc.hash(i, stop)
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
		if start < i || !all(s[start:end], isHex) {
			continue
		}
		word := strings.ToLower(s[i:start])
		labelled := strings.HasSuffix(word, string(hashType(digits)))
		if word != "" && !labelled && (len(word) < 3 || len(word) > 20 || !all(word, isLetter) || all(word, isHex)) {
			return 0
		}
		if all(s[start:end], isDigit) || all(s[start:end], isLetter) {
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
	yearEnd := skip(s, year, isDigit)
	number := dash(s, yearEnd)
	end := skip(s, number, isDigit)
	if yearEnd-year != 4 || s[year:yearEnd] < "1999" || s[year:yearEnd] > "2099" || end-number < 4 || end-number > 7 {
		return 0
	}
	digits := s[number:end]
	if len(digits) > 4 && digits[0] == '0' {
		digits = digits[:4] // only four digits are padded: the rest is a footnote mark
		end = number + 4
	}
	return sc.add(Candidate{Type: CVE, Value: "CVE-" + s[year:yearEnd] + "-" + digits}, i, end)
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
