package wrap

import (
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// maxAddress is the length in bytes past which an address takes no more lines.
const maxAddress = 2000

// continuesAddress reports whether head, the first word after line, is the
// rest of the address or path that token, its last word, begins.
func continuesAddress(token, head string, line Line) bool {
	if token == "" || head == "" || len(token)+len(head) > maxAddress || !strings.ContainsAny(token, `./\:-[`) && !strings.ContainsAny(head, `.[`) {
		return false
	}
	token, bare := strings.TrimLeft(token, `("'“‘<`), strings.TrimRight(head, `.,;:)"'”’>`)
	if token == "" || bare == "" {
		return false
	}
	if line.Link != "" && strings.Contains(line.Link, token+bare) && !hasScheme(head) {
		return true
	}
	if line.Link != "" && strings.HasSuffix(line.Link, token) || hasScheme(head) || isWord(strings.TrimRight(token, ".,:-")) && isWord(bare) {
		return false
	}
	last := token[len(token)-1]
	if strings.Contains(token, `\`) {
		return continuesWindowsPath(token, bare, line)
	}
	if last == '.' && startsWith(head, unicode.IsUpper) || !strings.ContainsAny(token, "./[") && !strings.ContainsAny(bare, ".[") && !strings.HasPrefix(token, "CVE") {
		return false // the common cases, which need no scan
	}
	whole, ok := valueAt(token+head, len(token))
	if !ok {
		return false
	}
	before, valid := valueAt(token, len(token)-1)
	after, own := valueAt(head, 0)
	own = own && after.Start == 0 && (after.Type.Network() || after.Type.Hash() || after.Type == ioc.CVE)
	inPath := whole.Type == ioc.URL && strings.Contains(strings.Replace(token, "//", "", 1), "/")
	switch {
	case whole.Type == ioc.CVE:
		return !valid
	case strings.HasSuffix(token, "://") || strings.HasSuffix(token, ":/") || strings.HasSuffix(token, "[.]") || last == '[' || last == '@',
		strings.HasPrefix(head, "[.]") || strings.HasPrefix(head, ".]") || head[0] == ']':
		return true
	case inPath:
		if len(token) >= 45 && (last == '/' || last == '-' || strings.LastIndexByte(bare, '/') > 0) {
			line.Full, line.Brim = true, line.Brim || last != '/' // a column of references may be narrower than the page
		}
		return line.Full && continuesPath(token, bare, own, line)
	case last == '-':
		return true
	case last == '.':
		_, complete := valueAt(token[:len(token)-1], len(token)-2)
		stem := token[:len(token)-1]
		return line.Full &&
			(!own && (!complete || !english.Has(bare)) || own && !complete && (strings.HasSuffix(stem, "www") || hasScheme(stem)))
	case head[0] == '.' || head[0] == '/':
		return line.Full && (whole.Type == ioc.URL && valid && hasScheme(token) || !valid && strings.Contains(token, ".") || head[0] == '.' && isSuffix(bare[1:]))
	}
	// A break in the middle of a name, which only a line too narrow for it makes.
	cut := line.Brim && (token == line.Text || hasScheme(token))
	return cut && !english.Has(strings.ToLower(bare)) &&
		(!valid && whole.Start == 0 && (hasScheme(token) || !own && strings.Contains(token, ".")) || valid && !own && before.Type == ioc.Domain && whole.Type == ioc.Domain && len(bare) <= 2)
}

// continuesPath reports whether head goes on the path of a URL.
func continuesPath(token, head string, own bool, line Line) bool {
	last := token[len(token)-1]
	technical := strings.ContainsAny(head, "/=&%_?#") || strings.Contains(head, ".") && startsWith(head[strings.LastIndex(head, ".")+1:], unicode.IsLower) || strings.Count(head, "-") > 1
	switch {
	case head[0] == '[' || head[0] == '(' || Marker(head+" x") != "":
		return false
	case last == '-' || last == '_' || last == '%' || last == '&':
		return !own || !strings.Contains(head, "/")
	case own && (strings.Contains(head, "/") || !isFileName(head)), isFileName(token) && strings.IndexByte("?&#", head[0]) < 0:
		return false
	case last == '.':
		return technical || isFileName("."+head)
	case strings.IndexByte("/=?#+", last) >= 0:
		return technical || line.Brim && len(head) > 3 && !english.Has(strings.ToLower(head)) && !startsWith(head, unicode.IsUpper)
	case strings.IndexByte(",;)]", last) >= 0:
		return false
	}
	return (line.Brim || strings.IndexByte("/.?&-_%", head[0]) >= 0) && (technical || isFileName(token+head) && !isFileName(token)) ||
		line.Brim && len(head) > 3 && !isWord(head) && strings.ContainsFunc(head, unicode.IsLower) && !isFileName(token)
}

// continuesWindowsPath reports whether head goes on a path or a registry key.
func continuesWindowsPath(token, head string, line Line) bool {
	name := token[strings.LastIndexByte(token, '\\')+1:]
	switch dot := strings.LastIndexByte(name, '.'); {
	case !line.Full || startsPath(head) || !strings.ContainsAny(head, `\.`) || dot >= 0 && len(name)-dot > 3:
		return false
	case name == "":
		return true
	}
	betweenWords := startsWith(head, unicode.IsUpper) && english.Has(strings.ToLower(name)) // as in "Program Files"
	return line.Brim && (head[0] == '\\' || token == line.Text && !betweenWords)
}

// valueAt returns the address or CVE in text that holds the byte at offset and,
// unless that is the first, the one before.
func valueAt(text string, offset int) (ioc.Candidate, bool) {
	for _, c := range ioc.Scan(text) {
		if (c.Start < offset || offset == 0 && c.Start == 0) && c.End > offset && (c.Type.Network() || c.Type == ioc.CVE || offset == 0) {
			return c, true
		}
	}
	return ioc.Candidate{}, false
}

func hasScheme(word string) bool {
	word = word[:min(len(word), 14)]
	return strings.Contains(word, "://") || strings.Contains(word, ":]//")
}

func startsPath(word string) bool {
	return len(word) > 2 && (word[1] == ':' || word[0] == '%' || word[:2] == "HK" || word[:2] == `\\`)
}

func isSuffix(label string) bool {
	_, ok := ioc.ParseDomain("name." + label)
	return ok && label == strings.ToLower(label) && !strings.Contains(label, ".")
}

// isFileName reports whether word ends as the files on web servers do.
func isFileName(word string) bool {
	switch word[strings.LastIndex(word, ".")+1:] {
	case "html", "htm", "shtml", "php", "asp", "aspx", "jsp", "cgi", "js", "pdf", "doc", "docx", "txt", "xml", "exe", "dll", "zip", "rar", "jpg", "png", "gif":
		return strings.Contains(word, ".")
	}
	return false
}
