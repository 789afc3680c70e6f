// Package turtle reads RDF 1.1 Turtle (https://www.w3.org/TR/turtle/).
package turtle

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// A Triple holds IRIs in full, blank nodes as "_:" and a label, and literals as
// their text, without language or datatype.
type Triple struct {
	Subject, Predicate, Object string
	Literal                    bool // whether Object is one
}

const (
	rdf      = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	maxDepth = 200     // of brackets and lists
	maxIRI   = 1 << 11 // bytes in a prefix or a base, which every name repeats
)

// Parse calls emit for each triple of text. It stops at the first error, which
// names its line.
func Parse(text string, emit func(Triple)) error {
	p := parser{scanner: scanner{text: text}, emit: emit, prefixes: make(map[string]string)}
	for p.peek() != eof {
		p.statement()
	}
	return p.err
}

type parser struct {
	scanner
	emit          func(Triple)
	prefixes      map[string]string
	base          *url.URL
	blanks, depth int
}

func (p *parser) add(t Triple) {
	if p.err == nil {
		p.emit(t)
	}
}

func (p *parser) statement() {
	start := p.pos
	at := p.accept('@')
	word := p.name()
	if !at {
		word = strings.ToLower(word)
	}
	switch {
	case word == "prefix":
		prefix, ok := strings.CutSuffix(p.name(), ":")
		if !ok {
			p.fail("want a prefix that ends in a colon")
		}
		p.prefixes[prefix] = p.namespace()
	case word == "base":
		base, err := url.Parse(p.namespace())
		if err != nil {
			p.fail("bad base: %v", err)
		}
		p.base = base
	case at:
		p.fail("unknown directive @%s", word)
	default:
		p.pos = start
		bracketed := p.peek() == '['
		if subject := p.resource(); !bracketed || p.peek() != '.' {
			p.properties(subject)
		}
		p.expect('.')
	}
	if at {
		p.expect('.')
	}
}

func (p *parser) namespace() string {
	iri := p.reference()
	if len(iri) > maxIRI {
		p.fail("a prefix or base of more than %d bytes", maxIRI)
	}
	return iri
}

// reference reads an IRI in angle brackets, and resolves it against the base.
func (p *parser) reference() string {
	p.expect('<')
	iri := p.quoted(">")
	if p.base != nil {
		if u, err := url.Parse(iri); err == nil && !u.IsAbs() {
			resolved := p.base.ResolveReference(u).String()
			if strings.HasSuffix(iri, "#") { // which package url drops
				resolved, _, _ = strings.Cut(resolved, "#")
				resolved += "#"
			}
			return resolved
		}
	}
	return iri
}

func (p *parser) properties(subject string) {
	for {
		predicate := rdf + "type"
		if start := p.pos; p.name() != "a" {
			p.pos = start
			predicate = p.iri()
		}
		for more := true; more; more = p.accept(',') {
			object, literal := p.object()
			p.add(Triple{subject, predicate, object, literal})
		}
		more := false
		for p.accept(';') {
			more = true
		}
		if c := p.peek(); !more || c == '.' || c == ']' || c == eof {
			return
		}
	}
}

// iri reads an IRI, a prefixed name or the label of a blank node.
func (p *parser) iri() string {
	if p.peek() == '<' {
		return p.reference()
	}
	name := p.name()
	prefix, local, ok := strings.Cut(name, ":")
	namespace, known := p.prefixes[prefix]
	switch {
	case !ok:
		p.fail("want a name or an IRI")
	case prefix == "_":
		return name
	case !known:
		p.fail("unknown prefix %q", prefix)
	}
	return namespace + strings.ReplaceAll(local, `\`, "")
}

// blank returns a new node, with a label that no file can spell.
func (p *parser) blank() string {
	p.blanks++
	return "_:#" + strconv.Itoa(p.blanks)
}

func (p *parser) resource() string {
	if p.depth++; p.depth > maxDepth {
		p.fail("nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept('['):
		node := p.blank()
		if p.peek() != ']' {
			p.properties(node)
		}
		p.expect(']')
		return node
	case p.accept('('):
		return p.list()
	}
	return p.iri()
}

func (p *parser) list() string {
	first, last := rdf+"nil", ""
	for p.peek() != ')' && p.peek() != eof {
		cell := p.blank()
		if last == "" {
			first = cell
		} else {
			p.add(Triple{last, rdf + "rest", cell, false})
		}
		object, literal := p.object()
		p.add(Triple{cell, rdf + "first", object, literal})
		last = cell
	}
	p.expect(')')
	if last != "" {
		p.add(Triple{last, rdf + "rest", rdf + "nil", false})
	}
	return first
}

func (p *parser) object() (value string, literal bool) {
	if c := p.peek(); c == '"' || c == '\'' {
		quote := p.text[p.pos : p.pos+1]
		if long := strings.Repeat(quote, 3); strings.HasPrefix(p.text[p.pos:], long) {
			quote = long
		}
		p.pos += len(quote)
		value = p.quoted(quote)
		if p.accept('@') {
			p.name()
		} else if p.accept('^') {
			p.expect('^')
			p.iri()
		}
		return value, true
	}
	if number := p.number(); number != "" {
		return number, true
	}
	start := p.pos
	if word := p.name(); word == "true" || word == "false" {
		return word, true
	}
	p.pos = start
	return p.resource(), false
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		line := 1 + strings.Count(s.text[:s.pos], "\n")
		s.err = fmt.Errorf("bad Turtle on line %d: %s", line, fmt.Sprintf(format, args...))
	}
}
