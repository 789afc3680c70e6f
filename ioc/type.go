// Package ioc finds, refangs and defangs the values in a text that could be
// indicators of compromise. It does not judge whether they are.
package ioc

import (
	"fmt"
	"slices"
	"strings"
)

// Type is the kind of a value.
type Type string

// The types of value that the package finds.
const (
	Domain      Type = "domain"
	URL         Type = "url"
	IPv4        Type = "ipv4"
	IPv6        Type = "ipv6"
	CIDR        Type = "cidr"
	Email       Type = "email"
	MD5         Type = "md5"
	SHA1        Type = "sha1"
	SHA256      Type = "sha256"
	SHA512      Type = "sha512"
	CVE         Type = "cve"
	RegistryKey Type = "registry-key"
	FilePath    Type = "file-path"
	FileName    Type = "file-name"
	Bitcoin     Type = "bitcoin"  // a wallet
	Ethereum    Type = "ethereum" // a wallet
	Monero      Type = "monero"   // a wallet
	JA4         Type = "ja4"      // of a TLS client
	// Certificate is a certificate's MD5, SHA-1 or SHA-256, as its length tells.
	Certificate Type = "certificate"
)

// The types that only their label in a report tells from a hash or a word.
// [Scan] never gives them; [Mutexes] finds the last.
const (
	ImportHash Type = "imphash" // of the functions that a Windows program imports
	JA3        Type = "ja3"     // of a TLS client
	JA3S       Type = "ja3s"    // of a TLS server
	Mutex      Type = "mutex"
)

// ParseType returns the type with the given name, in any letter case.
func ParseType(name string) (Type, error) {
	types := []Type{
		Domain, URL, IPv4, IPv6, CIDR, Email, MD5, SHA1, SHA256, SHA512, CVE, RegistryKey, FilePath, FileName,
		Mutex, Bitcoin, Ethereum, Monero, ImportHash, JA3, JA3S, JA4, Certificate,
	}
	t := Type(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(types, t) {
		return "", fmt.Errorf("unknown type %q: use one of %v", name, types)
	}
	return t, nil
}

// Network reports whether values of the type are addresses on a network.
func (t Type) Network() bool {
	return t == Domain || t == URL || t == IPv4 || t == IPv6 || t == CIDR || t == Email
}

// IP reports whether values of the type are single IP addresses.
func (t Type) IP() bool { return t == IPv4 || t == IPv6 }

// Hash reports whether values of the type are hashes of files.
func (t Type) Hash() bool { return t == MD5 || t == SHA1 || t == SHA256 || t == SHA512 }

// Fingerprint reports whether values of the type describe a trait, such as a
// program's imports or its TLS library, that unrelated programs can share.
func (t Type) Fingerprint() bool {
	return t == ImportHash || t == JA3 || t == JA3S || t == JA4 || t == Certificate
}

// Wallet reports whether values of the type are addresses of a cryptocurrency.
func (t Type) Wallet() bool { return t == Bitcoin || t == Ethereum || t == Monero }
