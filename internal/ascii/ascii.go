// Package ascii classifies bytes. A byte of a longer UTF-8 sequence is in no class.
package ascii

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLower reports whether c is one of a to z.
func IsLower(c byte) bool { return c-'a' < 26 }

// IsUpper reports whether c is one of A to Z.
func IsUpper(c byte) bool { return c-'A' < 26 }

// IsLetter reports whether c is a letter of either case.
func IsLetter(c byte) bool { return IsLower(c | 0x20) }

// IsAlnum reports whether c is a letter or a digit.
func IsAlnum(c byte) bool { return IsLetter(c) || IsDigit(c) }

// IsHex reports whether c is a hexadecimal digit of either case.
func IsHex(c byte) bool { return IsDigit(c) || (c|0x20)-'a' < 6 }
