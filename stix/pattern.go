package stix

import "strings"

// A Pattern is an expression in the STIX patterning language. The patterns
// that this package builds are the same in both versions.
type Pattern string

// Hash names a hash algorithm.
type Hash string

// The hash algorithms, as STIX spells them.
const (
	MD5    Hash = "MD5"
	SHA1   Hash = "SHA-1"
	SHA256 Hash = "SHA-256"
	SHA512 Hash = "SHA-512"
)

// DomainPattern matches a domain name.
func DomainPattern(name string) Pattern { return ValuePattern("domain-name:value", name) }

// URLPattern matches a URL.
func URLPattern(url string) Pattern { return ValuePattern("url:value", url) }

// EmailPattern matches an email address.
func EmailPattern(address string) Pattern { return ValuePattern("email-addr:value", address) }

// IPPattern matches an IPv4 or IPv6 address or, given a block in CIDR notation,
// every address in it.
func IPPattern(address string) Pattern {
	path := "ipv4-addr:value"
	if strings.Contains(address, ":") {
		path = "ipv6-addr:value"
	}
	if strings.Contains(address, "/") {
		return Pattern("[" + path + " ISSUBSET " + quote(address) + "]")
	}
	return ValuePattern(path, address)
}

// HashPattern matches the file that has a hash, given in hexadecimal.
func HashPattern(algorithm Hash, hash string) Pattern {
	key := string(algorithm)
	if algorithm != MD5 {
		key = quote(key)
	}
	return ValuePattern("file:hashes."+key, hash)
}

// FilePattern matches a file by its name, and by its directory if path has one.
// A path that ends in a slash or a backslash matches that directory.
func FilePattern(path string) Pattern {
	i := strings.LastIndexAny(path, `/\`)
	if i < 0 {
		return ValuePattern("file:name", path)
	}
	dir, name := path[:i], path[i+1:]
	if dir == "" || strings.HasSuffix(dir, ":") {
		dir = path[:i+1] // a root keeps its separator
	}
	if name == "" {
		return ValuePattern("directory:path", dir)
	}
	return Pattern("[file:name = " + quote(name) + " AND file:parent_directory_ref.path = " + quote(dir) + "]")
}

var hives = map[string]string{
	"HKLM": "HKEY_LOCAL_MACHINE",
	"HKCU": "HKEY_CURRENT_USER",
	"HKCR": "HKEY_CLASSES_ROOT",
	"HKCC": "HKEY_CURRENT_CONFIG",
	"HKU":  "HKEY_USERS",
}

// RegistryKeyPattern matches a key of the Windows registry. It spells out an
// abbreviated hive, as STIX asks.
func RegistryKeyPattern(key string) Pattern {
	hive, _, _ := strings.Cut(key, `\`)
	if long, ok := hives[strings.ToUpper(strings.TrimSuffix(hive, ":"))]; ok {
		key = long + key[len(hive):]
	}
	return ValuePattern("windows-registry-key:key", key)
}

// ValuePattern matches the objects in which a path, such as "mutex:name", has a value.
func ValuePattern(path, value string) Pattern {
	return Pattern("[" + path + " = " + quote(value) + "]")
}

// quote returns s as a string literal, which has only these two escapes.
func quote(s string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `'`, `\'`) + "'"
}

// observable returns the type of the first object that p compares.
func (p Pattern) observable() string {
	name, _, _ := strings.Cut(strings.TrimLeft(string(p), "([ "), ":")
	return name
}
