package ioc

import (
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/ascii"
)

const (
	extensions = " exe dll sys scr cpl ocx drv msi msc lnk pif bat cmd ps1 psm1 vbs vbe js jse wsf hta chm jar class apk dex ipa dmg pkg" +
		" elf bin so ko dylib sh py pyc pyd pl rb php asp aspx ashx jsp war doc docx docm dot dotm xls xlsx xlsm xlsb xll xlam ppt pptx pptm ppsx pps ppam" +
		" rtf pdf hwp one odt pub zip rar 7z gz tgz tar bz2 xz cab iso img vhd vhdx ace arj dat tmp log txt ini cfg conf inf db xml json" +
		" yml yaml csv md htm html svg swf jpg jpeg png gif bmp ico mov mp3 mp4 eml msg pdb plist reg rs cs cpp java ps "
	hives = " hklm hkcu hkcr hku hkcc hkey_local_machine hkey_current_user hkey_classes_root hkey_users hkey_current_config "
	// unixRoots are the folders that tell an absolute path from that of a URL.
	unixRoots = " bin boot dev etc home lib lib64 mnt opt private proc root run sbin sdcard srv system tmp usr var Applications Library System Users Volumes "

	maxPath = 1024
)

func isExtension(ext string) bool { return listed(extensions, ext) }

func hasExtension(name string) bool {
	return isExtension(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]))
}

// fileName reads the word at [i, end) if it has the extension of a file. A
// sample that is named after its hash gives the hash.
func (sc *scanner) fileName(i, end int) int {
	word := sc.text[i:end]
	if len(word) > 255 || !hasExtension(word) {
		return 0
	}
	if n := sc.identifiers(i, end); n > 0 {
		return max(n, end)
	}
	return sc.add(Candidate{Type: FileName, Value: word}, i, end)
}

// path reads a registry key or the absolute path of a file.
func (sc *scanner) path(i int) int {
	s := sc.text[:min(i+maxPath, len(sc.text))]
	kind, sep := FilePath, byte('\\')
	var root int
	word := skip(s, i+1, func(c byte) bool { return ascii.IsAlnum(c) || c == '_' })
	switch c := s[i]; {
	case strings.HasPrefix(s[i:], "/dev/tcp/"), strings.HasPrefix(s[i:], "/dev/udp/"):
		return sc.socket(i + len("/dev/tcp/"))
	case oneOf(c, "<[{"):
		if !oneOf(at(s, word), ">]}") || !listed(hives, strings.ToLower(s[i+1:word])) {
			return 0
		}
		kind, root = RegistryKey, word+1
	case c == '\\': // as the kernel and sandboxes write a key
		if !strings.EqualFold(s[i+1:word], "registry") || !hasPrefixFold(s[word:], `\machine\`) && !hasPrefixFold(s[word:], `\user\`) {
			return 0
		}
		kind, root = RegistryKey, word
	case c == '/':
		if ascii.IsAlnum(at(s, i-1)) || oneOf(at(s, i-1), "/.<>]}%") || !listed(unixRoots, s[i+1:word]) {
			return 0
		}
		sep, root = '/', word
	case c == '~', c == '$' && s[i:word] == "$HOME":
		sep, root = '/', word
	case c == '%' && word > i+2 && placeholderEnd(s, i) > 0:
		if root = placeholderEnd(s, i); listed(hives, strings.ToLower(s[i+1:word])) {
			kind = RegistryKey
		}
	case ascii.IsLetter(c) && word == i+1 && at(s, word) == ':':
		root = word + 1
	case listed(hives, strings.ToLower(s[i:word])):
		kind, root = RegistryKey, word
		if at(s, root) == ':' {
			root++
		}
	default:
		return 0
	}
	// Windows takes either slash, and programs mix them.
	windows := sep == '\\'
	if windows && at(s, root) == '/' && at(s, root+1) != '/' {
		sep = '/'
	}
	if at(s, root) != sep {
		return 0
	}
	end := root
	for at(s, end) == sep || windows && kind == FilePath && oneOf(at(s, end), `/\`) && ascii.IsAlnum(at(s, end+1)) && !hasExtension(s[root:end]) {
		sep = s[end]
		end = segmentEnd(s, end+1, sep, oneOf(at(s, i-1), "\"\x9c")) // the last byte of “
	}
	for end > root && (oneOf(s[end-1], ".:!?") || s[end-1] == sep) {
		end--
	}
	if end == root {
		return 0
	}
	// Samples are stored under their SHA-256.
	if name := i + strings.LastIndexByte(s[i:end], sep) + 1; kind == FilePath && skip(s[:end], name, ascii.IsHex) == name+64 && !ascii.IsAlnum(at(s, name+64)) {
		return max(sc.hash(name, name+64), end)
	}
	value := s[i:end]
	if windows {
		value = strings.ReplaceAll(value, `\\`, `\`)
	}
	return sc.add(Candidate{Type: kind, Value: value}, i, end)
}

// segmentEnd returns the end of the name at i in a path. A name holds spaces
// if a separator or the closing quote soon follows.
func segmentEnd(s string, i int, sep byte, quoted bool) int {
	first := pathWordEnd(s, i)
	for end, start, words := first, i, 1; at(s, end) == ' ' && words < 4; words++ {
		if end == start || strings.Contains(s[start+1:end], ".") {
			break
		}
		start = end + 1
		end = pathWordEnd(s, start)
		word := s[start:end]
		if word == "" || oneOf(word[0], "%~-") || listed(hives, strings.ToLower(word)) || listed(" and or to in is as with from ", word) {
			break
		}
		if at(s, end) == sep && (sep == '\\' || ascii.IsUpper(word[0])) || quoted && (at(s, end) == '"' || strings.HasPrefix(s[end:], "”")) {
			return end
		}
	}
	return first
}

func pathWordEnd(s string, i int) int {
	depth := 0
	for i < len(s) {
		r, n := utf8.DecodeRuneInString(s[i:])
		switch {
		case strings.ContainsRune("([{<", r):
			if end := placeholderEnd(s, i); end > 0 {
				n = end - i
			} else {
				depth++
			}
		case r == '%':
			n = max(n, placeholderEnd(s, i)-i)
		case strings.ContainsRune(")]}>", r):
			if depth--; depth < 0 {
				return i
			}
		case r < utf8.RuneSelf && (r <= ' ' || r == 0x7F || oneOf(byte(r), "\\/\"'`|,;:=")), r >= utf8.RuneSelf && !spacedScript(r):
			return i
		}
		i += n
	}
	return i
}

// placeholderEnd returns the end of a few words in brackets or percent signs
// that stand for a name, as in "<user SID>", or 0.
func placeholderEnd(s string, i int) int {
	pair := strings.IndexByte("<[{%(", s[i])
	end := skip(s[:min(i+48, len(s))], i+1, func(c byte) bool { return ascii.IsAlnum(c) || oneOf(c, " -_',") })
	if pair < 0 || at(s, end) != ">]}%)"[pair] || s[end-1] == ' ' || s[i] == '%' && !ascii.IsLetter(at(s, i+1)) {
		return 0
	}
	return end + 1
}
