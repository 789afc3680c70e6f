package ioc

import (
	"bytes"
	"crypto/sha256"
	"math/big"
	"strings"

	"github.com/ctimill/ctimill/internal/ascii"
)

const (
	base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	bech32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
)

// wallet reads the letters and digits at [i, end) if they are the address of a
// wallet. Bitcoin's must have the right checksum.
func (sc *scanner) wallet(i, end int) int {
	word := sc.text[i:end]
	inBase58 := func() bool { return all(word, func(c byte) bool { return oneOf(c, base58) }) }
	switch n := len(word); {
	case n == 42 && strings.HasPrefix(word, "0x") && all(word[2:], ascii.IsHex) && !all(word[2:], ascii.IsDigit):
		return sc.add(Candidate{Type: Ethereum, Value: strings.ToLower(word)}, i, end)
	case (n == 95 || n == 106) && oneOf(word[0], "48") && oneOf(word[1], "123456789ABCDEFGHJKL") && inBase58() && !all(word, ascii.IsHex):
		return sc.add(Candidate{Type: Monero, Value: word}, i, end)
	case n <= 35 && oneOf(word[0], "13") && inBase58() && checksBase58(word):
		return sc.add(Candidate{Type: Bitcoin, Value: word}, i, end)
	case n <= 90 && hasPrefixFold(word, "bc1") && checksBech32(strings.ToLower(word[3:])):
		return sc.add(Candidate{Type: Bitcoin, Value: strings.ToLower(word)}, i, end)
	}
	return 0
}

// checksBase58 reports whether word is 21 bytes and four of their double SHA-256.
func checksBase58(word string) bool {
	n, base := new(big.Int), big.NewInt(int64(len(base58)))
	for i := range len(word) {
		n.Add(n.Mul(n, base), big.NewInt(int64(strings.IndexByte(base58, word[i]))))
	}
	var raw [25]byte
	if n.BitLen() > 8*len(raw) {
		return false
	}
	once := sha256.Sum256(n.FillBytes(raw[:])[:21])
	twice := sha256.Sum256(once[:])
	return bytes.Equal(twice[:4], raw[21:])
}

// checksBech32 reports whether what follows "bc1" has the checksum of BIP 173 or BIP 350.
func checksBech32(data string) bool {
	sum := uint32(1)
	for _, c := range "rrqzr" + data { // "bc", as the checksum expands it
		digit := strings.IndexRune(bech32, c)
		if digit < 0 {
			return false
		}
		top := sum >> 25
		sum = sum&0x1ffffff<<5 ^ uint32(digit)
		for bit, generator := range [...]uint32{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3} {
			sum ^= generator * (top >> bit & 1)
		}
	}
	return sum == 1 || sum == 0x2bc830a3
}
