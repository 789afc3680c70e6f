package ctimill

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
)

// A claim needs one statement whose wording makes it: a name that is merely
// mentioned is linked to nothing. The patterns below prefer missing a claim to
// making one up. They follow no pronoun.

// wording holds the patterns, which are compiled on first use.
var wording = sync.OnceValue(func() (w struct {
	doubt, opening, relative, predicate, employs, employedBy, joined, clause *regexp.Regexp
},
) {
	const (
		determiners = `(?:(?:the|this|these|a|an|its|their|new|latest|custom|own) )*`
		aside       = `(?: ?\([^()]{1,80}\))?(?:, (?:also known as|also called|aka|a\.k\.a\.|an?|the) [^,]{1,80},)?`
		kind        = `(?: (?:group|gang|team|APT|threat|cyber|actors?|operators?|attackers|affiliates|campaign|malware|family|variants?|samples?|` +
			`backdoor|trojan|Trojan|RAT|ransomware|implant|loader|downloader|dropper|payload|worm|bot|botnet|stealer|rootkit|tool|framework))*`
		adverbs = `(?: (?:also|then|first|now|often|still|again|later|has|have|had|[a-z]+ly))*`
		employ  = `(?:us(?:es?|ed|ing)|(?:deploy|drop|dropp|deliver|download|load|install|employ|launch)(?:s|ed|ing)?|` +
			`(?:leverag|utiliz|utilis|distribut|execut)(?:es?|ed|ing))`
	)
	w.doubt = regexp.MustCompile(`(?i)\b(?:not|no|never|neither|unlike|like|similar|similarly|similarit\w+|resembl\w+|reminiscent|compared?|` +
		`whether|unclear|whereas|than|instead of|may|might|possibly|perhaps|protects?|detect(?:s|ed|ions?)|blocks|signatures?)\b|n[’']t\b|\?`)
	w.opening = regexp.MustCompile(`(?i)^[^\pL\pN]*(?:(?:in|on|for|after|before|once|when|since|during|upon|to|if|as|at|from|by|\w+ly|then|next|however|first)\b[^,]{0,100}, )?` + determiners + `$`)
	w.relative = regexp.MustCompile(`^` + kind + aside + `,? (?:which|who)\b`)
	w.predicate = regexp.MustCompile(`^` + kind + aside + adverbs + ` (?:(?:will|can|would)` + adverbs + ` ([a-z]+)|` +
		`(?:is|are|was|were|been)` + adverbs + ` (?:(?:observed|seen) )?([a-z]+ing)|(?:is|are|was|were|been) (known to|able to|capable of)|` +
		`([a-z]+(?:s|ed)|use|sent|ran|stole|made|set|took|hid|wrote))\b( (?:is|are|was|were|of|that|which|we|by|inside|during|has|have|can|will)\b)?`)
	w.employs = regexp.MustCompile(`\b` + employ + ` (?i:` + determiners + `)(?:(?:version|variant|copy|instance) of ` + determiners + `)?$`)
	w.clause = regexp.MustCompile(`\b(?:that|which|who|whose|where|when|while|because|although|but)\b|;`)
	w.joined = regexp.MustCompile(`^` + kind + `(?:,|,? and) ` + determiners + `$`)
	w.employedBy = regexp.MustCompile(`^` + kind + `(?:(?:,| is) an?(?: [\w-]+){1,4})?(?:,? (?:which|that))?` + adverbs + `(?: (?:is|was|are|were|been))?` + adverbs + ` ` + employ + adverbs + ` by ` + determiners + `$`)
	return w
})

// longestClaim is the length in bytes past which a statement is no sentence.
const longestClaim = 600

// claimer gathers the claims of one report, each with its first evidence.
type claimer struct {
	doc      *document.Document
	mentions mentions
	claims   []Claim
	seen     map[[2]string]bool
}

func findClaims(d *document.Document, said statements, named mentions, r *Report) []Claim {
	c := &claimer{doc: d, mentions: named, claims: []Claim{}, seen: map[[2]string]bool{}}
	for _, s := range said {
		c.softwareUse(s)
	}
	actions := map[document.Span][]Action{}
	for _, a := range r.Actions {
		actions[a.Sentence] = append(actions[a.Sentence], a)
	}
	for _, t := range r.Techniques {
		for _, p := range t.Evidence {
			c.techniqueUse(p.Span, t.ID, actions[p.Span])
		}
	}
	for _, in := range r.Indicators {
		if in.Type.Network() || in.Type.Hash() {
			for _, place := range in.Places {
				c.indication(said.around(place), place, in)
			}
		}
	}
	return c.claims
}

func (c *claimer) add(source string, relation Relation, target string, evidence document.Span) {
	if key := [2]string{source, target}; source != target && !c.seen[key] {
		c.seen[key] = true
		c.claims = append(c.claims, Claim{Source: source, Relation: relation, Target: target, Evidence: c.doc.Passage(evidence)})
	}
}

// asserted returns the mentions of a statement, or none if it denies, doubts or compares.
func (c *claimer) asserted(s document.Span) mentions {
	named := c.mentions.in(s)
	if len(named) == 0 || s.End-s.Start > longestClaim || wording().doubt.MatchString(c.doc.Text[s.Start:s.End]) {
		return nil
	}
	return named
}

// acts reports whether a mention is the subject of an active verb, in the main
// clause or in a relative clause of its own.
func (c *claimer) acts(s document.Span, m kg.Mention) bool {
	w, after := wording(), c.doc.Text[m.End:s.End]
	if clause := w.relative.FindString(after); clause != "" {
		after = after[len(clause):]
	} else if !w.opening.MatchString(c.doc.Text[s.Start:m.Start]) {
		return false
	}
	match := w.predicate.FindStringSubmatch(after)
	if match == nil || match[5] != "" {
		return false // what looked like a verb was a noun or a participle
	}
	verb := strings.Join(match[1:5], "")
	return !slices.Contains([]string{"is", "was", "has", "be", "being", "as", "its", "this", "appears", "seems", "remains", "shares"}, verb)
}

// agent returns the index of the one mention that acts in a statement, or -1.
func (c *claimer) agent(s document.Span, named mentions) int {
	agent := -1
	for i, m := range named {
		if !c.acts(s, m) {
			continue
		}
		if agent < 0 {
			agent = i
		} else if named[agent].Entity != m.Entity {
			return -1
		}
	}
	return agent
}

// softwareUse claims what "GROUP deployed TOOL and MALWARE" and "MALWARE is used
// by GROUP" say.
func (c *claimer) softwareUse(s document.Span) {
	w, named := wording(), c.asserted(s)
	agent := c.agent(s, named)
	listed := false
	for i := 1; i < len(named); i++ {
		previous, m := named[i-1], named[i]
		between := c.doc.Text[previous.End:m.Start]
		if isSoftware(previous) && m.Entity.Type != kg.Tool && w.employedBy.MatchString(between) {
			c.add(m.Entity.ID, Uses, previous.Entity.ID, s)
		}
		if agent < 0 || i <= agent {
			continue
		}
		if w.clause.MatchString(w.relative.ReplaceAllString(c.doc.Text[named[agent].End:m.Start], "")) {
			continue // another clause has another subject
		}
		if listed = isSoftware(m) && (w.employs.MatchString(between) || listed && w.joined.MatchString(between)); listed {
			c.add(named[agent].Entity.ID, Uses, m.Entity.ID, s)
		}
	}
}

func isSoftware(m kg.Mention) bool { return m.Entity.Type == kg.Malware || m.Entity.Type == kg.Tool }

// techniqueUse gives a technique to the agent of its evidence, unless the action
// that shows the technique has another subject.
func (c *claimer) techniqueUse(s document.Span, technique string, actions []Action) {
	named := c.asserted(s)
	i := c.agent(s, named)
	if i < 0 {
		return
	}
	agent := named[i]
	if !slices.ContainsFunc(actions, func(a Action) bool {
		return slices.Contains(a.Techniques, technique) && a.Subject.Start > agent.End && !isPronoun(a.Subject.Text)
	}) {
		c.add(agent.Entity.ID, Uses, technique, s)
	}
}

func isPronoun(s string) bool { return s == "it" || s == "they" || s == "which" || s == "who" }

// nearby is the most bytes of prose between an indicator and what it indicates.
const nearby = 50

// indication links an indicator to the only entity of its row, or of its sentence
// if that stands near. An address says nothing of a tool, which anyone can run.
func (c *claimer) indication(s, place document.Span, in hbksl.Indicator) {
	named := c.asserted(s)
	if len(named) == 0 || slices.ContainsFunc(named, func(m kg.Mention) bool { return m.Entity != named[0].Entity }) {
		return
	}
	isNear := strings.Contains(c.doc.Text[s.Start:s.End], "\t") ||
		slices.ContainsFunc(named, func(m kg.Mention) bool { return max(m.Start-place.End, place.Start-m.End) <= nearby })
	if entity := named[0].Entity; isNear && (in.Type.Hash() || entity.Type != kg.Tool) {
		c.add(in.Value, Indicates, entity.ID, s)
	}
}
