package turtle

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func parse(text string) ([]string, error) {
	var triples []string
	err := Parse(text, func(t Triple) {
		if t.Literal {
			t.Object = fmt.Sprintf("%q", t.Object)
		}
		triples = append(triples, strings.ReplaceAll(t.Subject+" "+t.Predicate+" "+t.Object, rdf, "rdf:"))
	})
	return triples, err
}

const prefixes = "@prefix : <x#> . PREFIX p: <p/>\n"

var documents = map[string][]string{
	`:s a :T ; :p :o, <u> ;; .`:                             {"x#s rdf:type x#T", "x#s x#p x#o", "x#s x#p u"},
	`p:T1.001 p:a-b p:c%3Ad\,e. # :x :y :z .`:               {"p/T1.001 p/a-b p/c%3Ad,e"},
	`:s :p "a\t\"\u00e9#"@en-GB, 'b'^^p:t.`:                 {`x#s x#p "a\t\"é#"`, `x#s x#p "b"`},
	":s :p \"\"\"a\n\"b\" c\"\"\", '''''', \"\".":           {`x#s x#p "a\n\"b\" c"`, `x#s x#p ""`, `x#s x#p ""`},
	`:s :p -1.5e3, .5, true, 7.`:                            {`x#s x#p "-1.5e3"`, `x#s x#p ".5"`, `x#s x#p "true"`, `x#s x#p "7"`},
	`[ :p [ :q _:1 ] ] . [] :p ().`:                         {"_:#2 x#q _:1", "_:#1 x#p _:#2", "_:#3 x#p rdf:nil"},
	`:s :p (:a 1).`:                                         {"_:#1 rdf:first x#a", "_:#1 rdf:rest _:#2", `_:#2 rdf:first "1"`, "_:#2 rdf:rest rdf:nil", "x#s x#p _:#1"},
	`@base <http://h/a/b>. @prefix q: <#>. <c> q:p <../d>.`: {"http://h/a/c http://h/a/b#p http://h/d"},
}

func TestParse(t *testing.T) {
	for text, want := range documents {
		if got, err := parse(prefixes + text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q, %v\nwant %q", text, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		":s :p :o":                               "line 2: want '.'",
		"\n:s q:p :o .":                          `line 3: unknown prefix "q"`,
		":s :p \"a\nb\" .":                       `line 2: no closing "`,
		`:s :p "\x41" .`:                         "bad escape",
		":s :p .":                                "want a name",
		"@import <a> .":                          "unknown directive",
		":s :p " + strings.Repeat("(", 1e6):      "nested more than",
		":s :p " + strings.Repeat("[ :p ", 1000): "nested more than",
	} {
		if _, err := parse(prefixes + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnyLiteralSurvives(t *testing.T) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	rapid.Check(t, func(t *rapid.T) {
		want, got := rapid.String().Draw(t, "literal"), "none"
		err := Parse(`<s> <p> """`+escape.Replace(want)+`""" .`, func(t Triple) { got = t.Object })
		if err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for text := range documents {
		f.Add(prefixes + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		triples, err := parse(text)
		if err != nil {
			return
		}
		if more, err := parse(text + "\n<s> <p> <o> ."); err != nil || len(more) != len(triples)+1 {
			t.Fatalf("one more statement gave %d triples after %d: %v", len(more), len(triples), err)
		}
	})
}
