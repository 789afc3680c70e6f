package advice

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// An Example is one row of labels: of a report, of a sentence by itself, or of a
// technique.
type Example struct {
	ID   string `json:"id,omitempty"` // of the report
	Text string `json:"text,omitempty"`
	// Exploited and Mentioned are the report's CVEs. Any others are left out.
	Exploited []string `json:"exploited,omitempty"`
	Mentioned []string `json:"mentioned,omitempty"`
	// Read is set if the sentences are labelled too. Recommendations then has the
	// [Checksum] of each concrete recommendation, and Either of those to leave out.
	Read            bool     `json:"read,omitempty"`
	Recommendations []uint32 `json:"recommendations,omitempty"`
	Either          []uint32 `json:"either,omitempty"`

	// Sentence stands by itself, and Recommends is its label.
	Sentence   string `json:"sentence,omitempty"`
	Recommends bool   `json:"recommends,omitempty"`

	// Works and Fails are the ids of defences that MITRE links to Technique.
	Technique string   `json:"technique,omitempty"`
	Works     []string `json:"works,omitempty"`
	Fails     []string `json:"fails,omitempty"`
}

// Checksum identifies a sentence without its words: it is the CRC-32 of its letters
// and digits in lower case.
func Checksum(sentence string) uint32 { return crc32.ChecksumIEEE([]byte(segment.Fold(sentence))) }

var recipes = map[judgement]judge.Recipe{
	exploited:   {Penalty: 1.5, Groups: 12},
	recommended: {Penalty: 1, Groups: 6},
	works:       {Penalty: 0.4, Groups: 1},
}

// Fit makes a model. The scores are those on reports and techniques that a judge
// was not fitted to, and leave out the sentences that stand by themselves.
func Fit(ctx context.Context, g *kg.Graph, examples []Example) (*Model, []judge.Score, error) {
	samples := make(map[judgement][]judge.Sample)
	var lone []judge.Sample
	for i, e := range examples {
		switch group := cmp.Or(e.ID, fmt.Sprint("row ", i)); {
		case e.Technique != "":
			samples[works] = append(samples[works], e.answerSamples(g)...)
		case e.Sentence != "":
			if t := newText(document.FromText(e.Sentence)); len(t.sentences) > 0 {
				lone = append(lone, judge.Sample{Features: read(t).recommendationFeatures(0), Class: judge.ClassOf(e.Recommends), Group: group})
			}
		default:
			t := newText(document.FromText(e.Text))
			samples[exploited] = append(samples[exploited], e.exploitSamples(t, group)...)
			samples[recommended] = append(samples[recommended], e.sentenceSamples(t, group)...)
		}
	}
	m := &Model{make(map[judgement]*judge.Judge)}
	var scores []judge.Score
	for _, name := range judgements {
		taught := samples[name]
		if name == recommended {
			taught = slices.Concat(taught, lone)
		}
		panel, err := recipes[name].CrossFit(ctx, taught)
		if err != nil {
			return nil, nil, fmt.Errorf("advice: fitting the judge %q: %w", name, err)
		}
		score := panel.Score(samples[name], judge.Yes, likely)
		score.Judgement = string(name)
		m.judges[name], scores = panel.Judge, append(scores, score)
	}
	return m, scores, nil
}

func (e Example) answerSamples(g *kg.Graph) (samples []judge.Sample) {
	technique := g.Entity(e.Technique)
	if technique == nil {
		return nil
	}
	eachAnswer(g, technique, func(a answer, f judge.Features) {
		if yes := slices.Contains(e.Works, a.defense.ID); yes || slices.Contains(e.Fails, a.defense.ID) {
			samples = append(samples, judge.Sample{Features: f, Class: judge.ClassOf(yes), Group: technique.ID})
		}
	})
	return samples
}

func (e Example) exploitSamples(t text, group string) (samples []judge.Sample) {
	places := make(map[string][]document.Span)
	for _, c := range ioc.Scan(t.Text) {
		if c.Type == ioc.CVE {
			places[c.Value] = append(places[c.Value], document.Span{Start: c.Start, End: c.End})
		}
	}
	whole := t.wholeFeatures(len(places))
	for i, id := range slices.Concat(e.Exploited, e.Mentioned) {
		if places[id] != nil {
			samples = append(samples, judge.Sample{Features: t.exploitFeatures(places[id], whole), Class: judge.ClassOf(i < len(e.Exploited)), Group: group})
		}
	}
	return samples
}

func (e Example) sentenceSamples(t text, group string) (samples []judge.Sample) {
	if !e.Read {
		return nil
	}
	r := read(t)
	for i := range t.sentences {
		if sum := Checksum(t.sentence(i)); quotable(t.sentence(i)) && !slices.Contains(e.Either, sum) {
			samples = append(samples, judge.Sample{Features: r.recommendationFeatures(i), Class: judge.ClassOf(slices.Contains(e.Recommendations, sum)), Group: group})
		}
	}
	return samples
}
