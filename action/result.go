package action

// An Input is a sentence of a report, with what its document says about it.
type Input struct {
	Text string
	Kind Kind
	// URLs are the targets of its links. One to ATT&CK states a technique.
	URLs []string
}

// Kind is the part of a document that an [Input] comes from.
type Kind string

// The kinds of input.
const (
	Prose   Kind = ""        // a sentence of a paragraph, or what is not known to be another kind
	Item    Kind = "item"    // a sentence of an item of a list
	Heading Kind = "heading" // context for what follows
	Cell    Kind = "cell"    // a cell or a row of a table
	Code    Kind = "code"    // a line of a listing
)

// A Result is what a [Tagger] found in one report.
type Result struct {
	Sentences  []Sentence  // one for each sentence given
	Techniques []Technique // best first
}

// A Sentence is what was found in one sentence. Mentions, links, spans and
// actions need the method [Trained], and a model that has learnt them.
type Sentence struct {
	// Stance is zero if the tagger has no model of stance.
	Stance   Stances   `json:"stance_scores,omitzero"`
	Mentions []Mention `json:"mentions,omitempty"` // in the order of the text
	Links    []Link    `json:"links,omitempty"`

	Spans     []Span     `json:"spans"`
	Relations []Relation `json:"relations"`
	Actions   []Action   `json:"actions"`
	// Techniques are those of the report that this sentence is evidence for,
	// best first. Stated are those of them whose id it contains.
	Techniques []string `json:"techniques"`
	Stated     []string `json:"stated"`
}

// Stances are the probabilities of what a sentence does. They sum to 1.
type Stances struct {
	Deed       float64 `json:"deed"`       // it tells what an attacker or their software does
	Advice     float64 `json:"advice"`     // it tells defenders what to do
	Denial     float64 `json:"denial"`     // it says that something was not done or not seen
	Background float64 `json:"background"` // any other prose
	NotProse   float64 `json:"not_prose"`  // a heading, values, code
}

// Likeliest returns the most probable stance, or "" if s is zero.
func (s Stances) Likeliest() (likeliest Stance) {
	var best float64
	for i, p := range []float64{s.Deed, s.Advice, s.Denial, s.Background, s.NotProse} {
		if p > best {
			likeliest, best = stances[i], p
		}
	}
	return likeliest
}

// A Mention is a name, a reference to an attacker, a target or a CVE. Doubtful
// ones, down to a probability of 0.2, are given too, and may overlap others.
type Mention struct {
	Range
	Label       MentionLabel `json:"label"`
	Probability float64      `json:"probability"`
	// Involved is, for a name or a target, the probability that it takes part in
	// what the report describes, and is not only compared or named in passing.
	Involved float64 `json:"involved,omitempty"`
}

// A MentionLabel says what a [Mention] stands for.
type MentionLabel string

// The labels of mentions. The first four are names.
const (
	Group             MentionLabel = "group"
	Campaign          MentionLabel = "campaign"
	Malware           MentionLabel = "malware"
	Tool              MentionLabel = "tool"
	AttackerReference MentionLabel = "attacker-reference" // "the attackers", "they"
	SoftwareReference MentionLabel = "software-reference" // "the backdoor", "it"
	Sector            MentionLabel = "sector"             // one that is targeted
	Country           MentionLabel = "country"            // one that is targeted
	CVE               MentionLabel = "cve"                // found by its form, with a probability of 1
)

// IsName reports whether the label is that of a group, a campaign or software.
func (l MentionLabel) IsName() bool { return l == Group || l == Campaign || l == Malware || l == Tool }

// A Link is what a sentence states about two of its mentions, given by their
// indexes. Links are given down to a probability of 0.2.
type Link struct {
	Type        LinkType `json:"type"`
	From        int      `json:"from"`
	To          int      `json:"to"`
	Probability float64  `json:"probability"`
}

// A LinkType is the relation of a [Link]. All but the last are STIX's.
type LinkType string

// The types of link.
const (
	Uses         LinkType = "uses"
	Targets      LinkType = "targets"
	Exploits     LinkType = "exploits"
	AttributedTo LinkType = "attributed-to"
	Drops        LinkType = "drops"
	Downloads    LinkType = "downloads"
	VariantOf    LinkType = "variant-of"
	Alias        LinkType = "alias" // two names of one thing
)

// An Action is something that the attacker does. A verb with two objects makes
// two actions.
type Action struct {
	Subject Range `json:"subject,omitzero"` // zero if the sentence names none
	Verb    Range `json:"verb"`
	// Object includes the preposition of a verb that takes one, as in
	// "connects" "to the server".
	Object Range `json:"object"`
	// Negated says that it is not done, as in "without installing a driver".
	// Such an action has no techniques.
	Negated    bool     `json:"negated,omitempty"`
	Techniques []string `json:"techniques,omitempty"`
	Patterns   []string `json:"capec,omitempty"` // the CAPEC patterns of Techniques that fit it best
}

// A Technique is an ATT&CK technique of a report.
type Technique struct {
	ID     string
	Stated bool // the author wrote its id
	// Score is the calibrated probability that an annotator would list the
	// technique for this report. It is 1 for a stated technique.
	Score    float64
	Evidence []int // indexes of sentences, best first
}

// A Method is the way in which a [Tagger] finds techniques.
type Method string

// The methods, from the fastest to the most accurate. Each also uses what the
// ones before it use.
const (
	Lexical    Method = "lexical"    // words and techniques' names; needs no encoder
	Similarity Method = "similarity" // any encoder, comparing sentences with techniques' descriptions
	Trained    Method = "trained"    // the model's own encoder, adapter and heads; only this finds actions and mentions
)
