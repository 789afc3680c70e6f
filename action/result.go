package action

// A Result is what a [Tagger] found in one report.
type Result struct {
	Sentences  []Sentence  // one for each sentence given
	Techniques []Technique // best first
}

// A Sentence is what was found in one sentence.
type Sentence struct {
	Spans     []Span     `json:"spans"`
	Relations []Relation `json:"relations"`
	Actions   []Action   `json:"actions"`
	// Techniques are those of the report that this sentence is evidence for,
	// best first. Stated are those of them whose id it contains.
	Techniques []string `json:"techniques"`
	Stated     []string `json:"stated"`
}

// An Action is something that the attacker does. A verb with two objects makes
// two actions.
type Action struct {
	Subject Range `json:"subject,omitzero"` // zero if the sentence names none
	Verb    Range `json:"verb"`
	// Object includes the preposition of a verb that takes one, as in
	// "connects" "to the server".
	Object     Range    `json:"object"`
	Techniques []string `json:"techniques,omitempty"`
	Patterns   []string `json:"capec,omitempty"` // the CAPEC patterns of Techniques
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
	Trained    Method = "trained"    // the model's own encoder, adapter and heads; only this finds actions
)
