package ioc

import (
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/internal/sites"
)

// Before returns up to n bytes of the line of text before the value.
func (c Candidate) Before(text string, n int) string {
	before := text[max(c.Start-n, 0):c.Start]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// Masked reports whether a name in text follows what stands for the start of its first
// label, as "ab***", "ab[redacted]" and "<name>-" do. It is someone else's domain.
func (c Candidate) Masked(text string) bool {
	if HostType(c.Host) != Domain || strings.Contains(text[c.Start:min(c.Start+12, c.End)], "//") {
		return false
	}
	before, hyphen := strings.CutSuffix(c.Before(text, 40), "-")
	if stem := strings.TrimRight(strings.TrimSuffix(before, "."), "*"); strings.Contains(before[len(stem):], "**") {
		// Asterisks that are emphasis open and close it.
		word := stem[strings.LastIndexAny(stem, " \t")+1:]
		return (word != "" || len(before)-len(stem) > 3) && !strings.Contains(word, "**") && !strings.HasPrefix(text[c.End:], "**")
	}
	if strings.HasSuffix(before, ".") && sites.Of(c.Host).Standing == sites.Shared {
		before = before[:len(before)-1] // only a suffix is left
	}
	open := strings.LastIndexAny(before, "([{<")
	if open < 0 || !strings.ContainsAny(before[len(before)-1:], ")]}>") {
		return false
	}
	inner := strings.ToLower(before[open+1 : len(before)-1])
	return hyphen && !strings.Contains(inner, ".") || len(inner) > 2 && strings.Trim(inner, "x*.…") == "" || listed(" redacted blocked masked removed censored random ", inner)
}

// passwordDump matches what stands before the hash of a password.
var passwordDump = regexp.MustCompile(`(?::\d+:(?:NO PASSWORD\**:)?|\s-(?:hashes|H) +:?|-cts-hmac-sha1-96:|\$DCC2\$\S+#)(?:[0-9a-fA-F]{32}:)?$`)

// InPasswordDump reports whether a hash stands in text where tools print or take that of a password.
func (c Candidate) InPasswordDump(text string) bool {
	before := c.Before(text, 60)
	possible := strings.HasSuffix(before, ":") || strings.HasSuffix(before, "#") || strings.Contains(before, " -") // quicker to tell
	return possible && passwordDump.MatchString(before)
}
