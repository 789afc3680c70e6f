package ctimill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// topicWords is the number of topic words in the GCO paper.
const topicWords = 10

// MaxSentences is the most sentences and table rows in a document that
// [Analyzer.Analyze] takes, some 5,000 pages. It bounds time and memory.
const MaxSentences = 250_000

// An Analyzer runs the whole pipeline on documents. It is safe for concurrent use.
type Analyzer struct {
	graph      *kg.Graph
	tagger     *action.Tagger
	classifier *article.Classifier
	entities   *entity.Model
	extraction hbksl.Options
	advisor    *Advisor
	provenance Provenance
	fallback   error
}

// NewAnalyzer loads the models and the knowledge that c names. If c names no
// encoder and the default one cannot be had, the analyzer works with the lexical
// model, and [Analyzer.Fallback] says why.
func NewAnalyzer(ctx context.Context, c Config) (*Analyzer, error) {
	if c.Entities == nil {
		go builtin.Entities() // it is decoded while the encoder loads
	}
	parts, unavailable, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	advisor, err := NewAdvisor(parts.Graph, c.Have...)
	if err != nil {
		return nil, err
	}
	tagger, err := action.NewTagger(ctx, parts)
	if err != nil {
		return nil, err
	}
	if c.Classifier == nil {
		c.Classifier = builtin.Classifier()
	}
	if c.Entities == nil {
		c.Entities = builtin.Entities()
	}
	p := Provenance{
		Version: Version, Method: string(tagger.Method()), Encoder: NoEncoder, Model: parts.Model.ID(),
		Classifier: c.Classifier.ID(), Entities: c.Entities.ID(), Indicators: cmp.Or(c.IndicatorModel, hbksl.Builtin()).ID(), Allowlist: c.Allow.Sum(), Knowledge: parts.Graph.Releases(),
	}
	if tagger.Method() != action.Lexical {
		p.Encoder, p.Precision = parts.Encoder.Name, string(parts.Precision)
	}
	for _, domain := range c.Domains {
		p.Domains = append(p.Domains, string(domain))
	}
	return &Analyzer{graph: parts.Graph, tagger: tagger, classifier: c.Classifier, entities: c.Entities, extraction: hbksl.Options{Model: c.IndicatorModel, Allow: c.Allow}, advisor: advisor, provenance: p, fallback: unavailable}, nil
}

// Close releases the encoder. No analysis may be running.
func (a *Analyzer) Close() error { return a.tagger.Close() }

// Fallback returns the reason why the analyzer does without the default encoder.
// It is nil if the analyzer has an encoder, or was told to use none.
func (a *Analyzer) Fallback() error { return a.fallback }

// Provenance returns what the analyzer's reports record of their making.
func (a *Analyzer) Provenance() Provenance {
	p := a.provenance
	p.Domains, p.Knowledge = slices.Clone(p.Domains), maps.Clone(p.Knowledge)
	return p
}

// Analyze returns all that it finds in a document. The source names the document
// in the report. The result depends only on the document, the configuration and
// the clock, which [Now] reads.
func (a *Analyzer) Analyze(ctx context.Context, source string, d *document.Document) (*Report, error) {
	r := &Report{
		Source: source, SHA256: d.SHA256, Format: d.Format, URL: d.URL, Title: d.Title, Publisher: d.Publisher,
		Date: d.Date, DateKind: d.DateKind, TLP: d.TLP, TLPEvidence: d.TLPEvidence, TLPCorrected: d.TLPCorrected,
		Analyzed: Now(), Provenance: a.Provenance(), Notes: slices.Clone(d.Notes), Text: d.Text, Pages: d.Pages,
	}
	for n := range d.Root.All() {
		if n.Tag == document.Heading {
			r.Headings = append(r.Headings, n.Span)
		}
	}
	in, err := a.tag(ctx, d, r)
	if err != nil {
		return nil, err
	}
	r.Actions, r.Techniques = actionsOf(d, in.Sentences, in.Tags), techniquesOf(a.graph, d, in.Sentences, in.Tags)
	r.Indicators, r.Rejected, r.Fingerprints, r.Rules = in.Values.Indicators, in.Values.Rejected, in.Values.Fingerprints, in.Values.Rules
	err = sideBySide(func() error {
		brief := a.entities.Read(a.graph, in)
		r.Entities, r.Targets, r.Claims = brief.Entities, brief.Targets, brief.Claims
		r.Summary = summarize(d, r)
		a.advisor.Advise(r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if a.tagger.Method() == action.Similarity {
		r.Notes = append(r.Notes, "no model is trained for "+r.Provenance.Encoder+": techniques come from similarity alone, and there are no actions")
	}
	return r, nil
}

// Tag runs the steps that come before the brief. Its result is what
// [entity.Model.Read] takes, and [entity.Fit] learns from.
func (a *Analyzer) Tag(ctx context.Context, d *document.Document) (entity.Input, error) {
	return a.tag(ctx, d, new(Report))
}

// tag also gives r its topics and its verdict on the article.
func (a *Analyzer) tag(ctx context.Context, d *document.Document, r *Report) (entity.Input, error) {
	in := entity.Input{Document: d, Sentences: statementsOf(d), Mentions: a.tagger.FindsMentions()}
	if len(in.Sentences) > MaxSentences {
		return in, fmt.Errorf("%w of %d sentences and rows for a full analysis; its indicators alone can be extracted", document.ErrLimit, MaxSentences)
	}
	err := sideBySide(func() error {
		r.Topics = append([]string{}, article.Topics(d, topicWords)...)
		verdict := a.classifier.Classify(d)
		r.Threat, r.ThreatScore = verdict.Threat, verdict.Score
		in.Values = hbksl.Extract(d, a.extraction)
		return nil
	}, func() (err error) {
		in.Tags, err = a.tagger.TagInputs(ctx, inputsOf(d, in.Sentences))
		return err
	})
	return in, err
}

// sideBySide runs the parts at once. A panic in one, which the caller could not
// catch, becomes an error: one document must not end a batch or a server.
func sideBySide(parts ...func() error) error {
	var group errgroup.Group
	for _, part := range parts {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("a fault in ctimill: %v", cause)
				}
			}()
			return part()
		})
	}
	return group.Wait()
}
