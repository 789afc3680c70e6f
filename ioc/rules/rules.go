// Package rules finds the YARA, Sigma and Snort rules that a text prints.
package rules

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Language is that of a [Rule], by its name as a pattern type of STIX 2.1.
type Language string

// The languages. Snort stands for Suricata too.
const (
	YARA  Language = "yara"
	Sigma Language = "sigma"
	Snort Language = "snort"
)

// A Rule is one occurrence of a detection rule in a text.
type Rule struct {
	Language   Language
	Name       string // YARA's identifier, Sigma's title or Snort's message
	Start, End int    // in bytes
}

// maxRule is the most bytes in one detection rule.
const maxRule = 64 << 10

// Find returns the whole rules in text, in order. It leaves out those that are
// cut short or longer than 64 KiB.
func Find(text string) []Rule {
	var found []Rule
	for _, language := range [...]struct {
		name    Language
		keyword string
		head    func(text string, keyword int) int
		read    func(text string) (name string, length int)
	}{{YARA, "rule ", yaraStart, readYARA}, {Snort, "> ", snortStart, readSnort}, {Sigma, "title:", sigmaStart, readSigma}} {
		var starts []int
		for at := range occurrences(text, language.keyword) {
			if start := language.head(text, at); start >= 0 && (len(starts) == 0 || start > starts[len(starts)-1]) {
				starts = append(starts, start)
			}
		}
		for i, start := range starts {
			end := min(start+maxRule, len(text))
			if i+1 < len(starts) {
				end = min(end, starts[i+1])
			}
			if name, length := language.read(text[start:end]); length > 0 {
				found = append(found, Rule{language.name, name, start, start + length})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Rule) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			n := strings.Index(text[at:], word)
			if at += n; n < 0 || !yield(at) {
				return
			}
		}
	}
}

var (
	straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "″", `"`)
	yaraModule     = regexp.MustCompile(`\b(pe|elf|math|hash|dotnet|macho|magic|cuckoo|time)\.[a-zA-Z]`)
)

// AsTyped returns a rule without the curly quotation marks and wrapped lines of
// typesetting. A YARA rule gets the imports it needs.
func (l Language) AsTyped(rule string) string {
	switch l {
	case Snort:
		return strings.NewReplacer("\\\n", " ", "\n", " ").Replace(straightQuotes.Replace(rule))
	case YARA:
		imports := ""
		for _, module := range yaraModule.FindAllStringSubmatch(rule[max(strings.LastIndex(rule, "condition"), 0):], -1) {
			if line := `import "` + module[1] + "\"\n"; !strings.Contains(imports, line) {
				imports += line
			}
		}
		return imports + straightQuotes.Replace(rule)
	}
	return rule
}

var (
	yaraHead = regexp.MustCompile(`^(?:(?:private|global) )*rule +([A-Za-z_]\w*)(?:\s*:[\w ]*)?\s*\{`)
	// yaraCondition matches the last section, in which braces stand only in strings.
	yaraCondition = regexp.MustCompile(`\bcondition\s*:(?:"[^"\n]*"|[^{}])+\}`)
)

func yaraStart(text string, at int) int {
	if at > 0 && !strings.Contains(" \t\n}`", text[at-1:at]) {
		return -1
	}
	if head := text[at:min(at+300, len(text))]; !strings.Contains(head, "{") || !yaraHead.MatchString(head) {
		return -1
	}
	for _, modifier := range [...]string{"global ", "private ", "global "} {
		at = len(strings.TrimSuffix(text[:at], modifier))
	}
	return at
}

func readYARA(text string) (string, int) {
	head, condition := yaraHead.FindStringSubmatch(text), yaraCondition.FindStringIndex(text)
	if head == nil || condition == nil {
		return "", 0
	}
	return head[1], condition[1]
}

var (
	snortHead = regexp.MustCompile(`\b(?:alert|drop|reject|block) +[a-z][\w-]+\s+(?:\[[^\]]*\]|\S+)\s+(?:\[[^\]]*\]|\S+)\s+[-<]$`)
	// snortRule matches from the arrow to the bracket that closes the options.
	snortRule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^(]{1,1000}\((?:"(?:\\.|[^"\\])*"|[^"])*?(?:;|\b(?:sid|rev): ?\d+)\s*\)`)
	})
	snortMessage = regexp.MustCompile(`msg\s*:\s*["“”]((?:\\.|[^"“”\\])*)`)
)

func snortStart(text string, at int) int {
	from := max(at-300, 0)
	if at == 0 || text[at-1] != '-' && text[at-1] != '<' {
		return -1
	}
	head := text[from:at]
	action := max(strings.LastIndex(head, "alert "), strings.LastIndex(head, "drop "), strings.LastIndex(head, "reject "), strings.LastIndex(head, "block "))
	if action < 0 {
		return -1
	}
	if m := snortHead.FindStringIndex(head[action:]); m != nil {
		return from + action + m[0]
	}
	return -1
}

func readSnort(text string) (string, int) {
	rule := snortRule().FindString(text)
	message := snortMessage.FindStringSubmatch(rule)
	if message == nil {
		return "", 0
	}
	return strings.Join(strings.Fields(message[1]), " "), len(rule)
}

func sigmaStart(text string, at int) int {
	indent := len(strings.TrimRight(text[max(at-16, 0):at], " ")) + max(at-16, 0)
	if indent > 0 && text[indent-1] != '\n' {
		return -1
	}
	return indent
}

var sigmaKey = regexp.MustCompile(`^[a-z_]+:(?: |\n)|^- `)

// readSigma reads the lines that are indented or begin with a key, if
// they are a rule. One that has lost its indentation is none.
func readSigma(text string) (string, int) {
	margin, length := text[:len(text)-len(strings.TrimLeft(text, " "))], 0
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, margin); line != "\n" && (!ok || !strings.HasPrefix(rest, " ") && !sigmaKey.MatchString(rest)) {
			break
		}
		length += len(line)
	}
	text = strings.TrimRight(text[:length], " \n")
	var rule struct {
		Title     string
		Detection struct{ Condition yaml.Node }
	}
	if !strings.Contains(text, "logsource:") || yaml.Unmarshal([]byte(text), &rule) != nil || rule.Detection.Condition.IsZero() {
		return "", 0
	}
	return rule.Title, len(text)
}
