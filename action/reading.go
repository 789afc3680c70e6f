package action

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/tensor"
)

// A reading is what the models make of one sentence, before its report is
// weighed as a whole.
type reading struct {
	text     general.Text
	evidence stance.Evidence
	stance   Stances
	features []float64 // for the filter of sentences; kept only for calibration
	always   bool      // it is encoded whatever the filter says

	candidates []link.Candidate  // let go unless calibration or clauses need them
	scores     []link.Score      // of a calibrated tagger
	fallback   *link.Calibration // the lexical method's, if the filter kept it from the encoder

	gate      float32 // see [gate]
	spans     []Span
	relations []Relation
	clauses   []clause
	mentions  []Mention
	links     []Link
}

// A repeat is the sentences that have one generalised text, which is read once.
type repeat struct {
	sentences []int
	signals   link.Signals
}

// read runs the models over the sentences of some reports, each given as indexes.
func (t *Tagger) read(ctx context.Context, inputs []Input, reports [][]int) ([]reading, error) {
	const (
		shortReport = 20   // sentences; there is no time to save on so few
		together    = 1024 // texts, whose scores for all techniques are held at once
	)
	readings := make([]reading, len(inputs))
	inParallel(len(inputs), func(i int) {
		r := &readings[i]
		if strings.ContainsFunc(inputs[i].Text, unicode.IsLetter) && ctx.Err() == nil {
			r.text = general.Rewrite(inputs[i].Text)
		}
		if t.stance != nil {
			r.evidence.Own = t.stance.stance.Score(r.text.String, string(inputs[i].Kind))
		}
	})
	var repeats []repeat
	index := make(map[string]int)
	for _, report := range reports {
		lookAround(readings, report)
		for _, i := range report {
			n, seen := index[readings[i].text.String]
			if !seen {
				n, repeats = len(repeats), append(repeats, repeat{})
				index[readings[i].text.String] = n
			}
			repeats[n].sentences, readings[i].always = append(repeats[n].sentences, i), len(report) <= shortReport
		}
	}
	for batch := range slices.Chunk(repeats, together) {
		if err := t.readBatch(ctx, inputs, readings, batch); err != nil {
			return nil, err
		}
	}
	return readings, ctx.Err()
}

// lookAround gives each sentence of a report the stance of its neighbours.
func lookAround(readings []reading, report []int) {
	const reach = 2
	for n, i := range report {
		near := report[max(0, n-reach):min(len(report), n+reach+1)]
		for _, j := range near {
			for s := 0; j != i && s < stance.Count; s++ {
				readings[i].evidence.Around[s] += readings[j].evidence.Own[s] / float32(len(near)-1)
			}
		}
		if len(near) == 1 {
			readings[i].evidence.Around = readings[i].evidence.Own
		}
	}
}

func (t *Tagger) readBatch(ctx context.Context, inputs []Input, readings []reading, batch []repeat) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	inParallel(len(batch), func(n int) {
		same := &batch[n]
		text := readings[same.sentences[0]].text.String
		signals, readable := t.scan(text), t.network != nil && wordy(text)
		var tokens []bert.Token
		if readable {
			tokens = t.network.Encoder.Tokenizer().Tokenize(text)
		}
		var waiting []int
		for _, i := range same.sentences {
			r := &readings[i]
			if readable && t.stance != nil && len(signals.Margins) > 0 {
				r.features = sentenceFeatures(text, tokens, r.evidence.Own, signals)
			}
			if readable && (r.always || r.features == nil || t.model.manifest.Sentences.passes(r.features)) {
				waiting = append(waiting, i)
				continue
			}
			if readable {
				r.fallback = t.model.manifest.Calibrations[Lexical]
			}
			if (t.network == nil || readable) && signals.Margins != nil {
				r.candidates = link.Candidates(t.catalog.techniques, signals)
			}
			t.settle(r, inputs[i].Kind)
		}
		*same = repeat{waiting, signals}
	})
	defer clear(batch)
	var waiting []repeat
	var texts []task.Input
	for _, same := range batch {
		if same.sentences != nil {
			waiting, texts = append(waiting, same), append(texts, t.network.input(readings[same.sentences[0]].text))
		}
	}
	if waiting == nil {
		return nil
	}
	return t.network.Each(ctx, texts, func(n int, e *task.Encoding) {
		for _, i := range waiting[n].sentences {
			t.interpret(&readings[i], e, waiting[n].signals)
			t.settle(&readings[i], inputs[i].Kind)
		}
	})
}

// scan returns the lexical signals of a generalised text.
func (t *Tagger) scan(text string) link.Signals {
	if strings.TrimSpace(text) == "" {
		return link.Signals{}
	}
	c := t.catalog
	margins, peaks := t.model.lexical.Scan(text)
	return link.Signals{Margins: c.byTechnique(margins), Peaks: c.byTechnique(peaks), Names: c.names.Find(text)}
}

// interpret fills a reading with what the encoder and the heads say.
func (t *Tagger) interpret(r *reading, e *task.Encoding, signals link.Signals) {
	n, c := t.network, t.catalog
	signals.Cosines = t.descriptions.Cosines(e.Mean())
	if t.method != Trained {
		r.candidates = link.Candidates(c.techniques, signals)
		return
	}
	if n.stance != nil {
		r.evidence.Logits, _ = n.stance.Logits(e)
	}
	r.mentions, r.links = n.mentions(e, r.text)
	if n.clauses != nil {
		t.parse(r, e)
	}
	phrases := make([]Range, len(r.clauses))
	for i, cl := range r.clauses {
		phrases[i] = cl.phrase
	}
	logits, ofClauses := n.techniques.Logits(e, phrases...)
	r.gate, signals.Logits = gate(logits), c.byTechnique(logits)
	for i, cl := range r.clauses {
		r.clauses[i].logit = bestTechnique(ofClauses[i])
		if ofClauses[i] = c.byTechnique(ofClauses[i]); !cl.Negated {
			signals.Actions = greater(signals.Actions, ofClauses[i])
		}
	}
	r.candidates = link.Candidates(c.techniques, signals)
	for i := range r.clauses {
		t.query(r, &r.clauses[i], e, ofClauses[i])
	}
}

// greater returns the greater of each pair of values, in best, which may be nil.
func greater(best, values []float32) []float32 {
	if best == nil {
		return slices.Clone(values)
	}
	for i, v := range values {
		best[i] = max(best[i], v)
	}
	return best
}

// settle turns a reading's evidence into probabilities, if the tagger is
// calibrated, and drops the actions of a sentence that tells of none.
func (t *Tagger) settle(r *reading, kind Kind) {
	if t.calibration == nil {
		return
	}
	if t.stance != nil {
		r.setStance(t.stance.manifest.Stances)
	}
	s := r.sentence(kind)
	r.scores = t.calibration.Scores(t.catalog.techniques, s)
	switch {
	case r.onlyDenies():
	case s.Asserted < 0.5:
		r.spans, r.relations, r.clauses = nil, nil, nil
	default:
		r.keepThreatActions(t.model.manifest.Verbs)
	}
	if r.text, r.features = (general.Text{}), nil; len(r.clauses) == 0 {
		r.candidates = nil
	}
}

// hasMention reports whether the sentence likely has a mention of some labels.
func (r *reading) hasMention(labels ...MentionLabel) bool {
	return slices.ContainsFunc(r.mentions, func(m Mention) bool { return m.Probability > 0.5 && slices.Contains(labels, m.Label) })
}

// onlyDenies reports whether a sentence has actions, all of them negated.
func (r *reading) onlyDenies() bool {
	done := slices.ContainsFunc(r.clauses, func(c clause) bool { return !c.Negated })
	return len(r.clauses) > 0 && !done && r.stance.Denial+r.stance.Deed >= 0.5
}

func (r *reading) setStance(calibrations map[Method]stance.Calibration) {
	method := Lexical
	if r.evidence.Logits != nil {
		method = Trained
	}
	p := calibrations[method].Probabilities(r.evidence)
	r.stance = Stances{p[stance.Deed], p[stance.Advice], p[stance.Denial], p[stance.Background], p[stance.NotProse]}
}

// sentence returns the candidates with their context. Advice and denials are no
// evidence, and a heading or a cell is only as far as it tells of a deed. A cell
// may also list a technique by its title. Plain text marks neither, so there a
// few words that are no prose, and no clause, count as a cell.
func (r *reading) sentence(kind Kind) link.Sentence {
	const fewWords = 3
	asserted := 1 - r.stance.Advice - r.stance.Denial
	s := link.Sentence{
		Candidates: r.candidates, Deed: r.stance.Deed, NotProse: r.stance.NotProse, Asserted: asserted, Listed: asserted,
		Calibration: r.fallback,
	}
	switch {
	case kind == Heading:
		s.Asserted, s.Listed = r.stance.Deed, r.stance.Deed
	case kind == Cell && r.stance != Stances{}:
		s.Asserted = r.stance.Deed
	case kind == Prose && len(r.clauses) == 0 && len(strings.Fields(r.text.String)) <= fewWords:
		s.Asserted -= r.stance.NotProse
	}
	return s
}

func inParallel(n int, f tensor.TaskFunc) { tensor.Parallel(n, f) }
