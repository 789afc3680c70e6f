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
)

// ParseType returns the type with the given name, in any letter case.
func ParseType(name string) (Type, error) {
	types := []Type{Domain, URL, IPv4, IPv6, CIDR, Email, MD5, SHA1, SHA256, SHA512, CVE, RegistryKey, FilePath, FileName}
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

// Hash reports whether values of the type are hashes.
func (t Type) Hash() bool { return t == MD5 || t == SHA1 || t == SHA256 || t == SHA512 }
