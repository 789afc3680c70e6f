package article

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/mlp"
	"github.com/ctimill/ctimill/weights"
)

// An Example is a labelled article.
type Example struct {
	Features
	Threat bool
	Site   string // where it was published; only [SiteFolds] needs it
}

// Config says how to train a classifier. The zero value gives the settings of
// the built-in one.
type Config struct {
	// Combination chooses the features. The default is "A".
	Combination Combination
	// Alpha is the strength of the L2 penalty. The default is 0.3, or with
	// Paper 0.0001.
	Alpha float64
	// Scale is the standard deviation that each numeric feature is given beside
	// the topic words, whose vector has length 1. The default is 0.1.
	Scale float64
	// Paper encodes the features as the paper does: ten topic words from each
	// article with their plain TF-IDF, and numbers that are not scaled.
	Paper bool
	// Seed chooses the initial weights.
	Seed uint64
}

// WithDefaults returns c with the defaults in place of its zero values.
func (c Config) WithDefaults() Config {
	c.Combination, c.Scale = cmp.Or(c.Combination, "A"), cmp.Or(c.Scale, 0.1)
	if c.Paper {
		c.Alpha = cmp.Or(c.Alpha, 1e-4)
	}
	c.Alpha = cmp.Or(c.Alpha, 0.3)
	return c
}

// A Classifier tells threat articles from others. It is safe for concurrent use.
type Classifier struct {
	encoding *encoding
	network  *mlp.Network
}

// A Verdict is what a classifier makes of an article.
type Verdict struct {
	Threat bool    `json:"threat"` // whether Score is at least a half
	Score  float64 `json:"score"`  // the probability that it is a threat article
}

// Train fits the paper's perceptron to examples of both classes: hidden layers
// of 30 and 20 ReLUs, and up to 180 steps of L-BFGS. The same arguments give the
// same classifier. A thousand articles take a few seconds on one core.
func Train(ctx context.Context, examples []Example, config Config) (*Classifier, error) {
	config = config.WithDefaults()
	if err := config.Combination.check(); err != nil {
		return nil, err
	}
	threats := 0
	y := make([]int, len(examples))
	for i, example := range examples {
		if example.Threat {
			y[i] = 1
			threats++
		}
	}
	if threats == 0 || threats == len(examples) {
		return nil, fmt.Errorf("training needs both classes, and has %d threat articles and %d others", threats, len(examples)-threats)
	}
	c := &Classifier{encoding: fitEncoding(examples, config)}
	x := make([]mlp.Vector, len(examples))
	for i, example := range examples {
		x[i] = c.Input(example.Features)
	}
	var err error
	c.network, _, err = mlp.Fit(ctx, x, y, mlp.Config{
		Inputs: c.encoding.inputs(), Hidden: []int{30, 20}, Alpha: config.Alpha, Iterations: 180, Seed: config.Seed,
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Classify judges a document.
func (c *Classifier) Classify(d *document.Document) Verdict { return c.Judge(Extract(d)) }

// Judge is [Classifier.Classify] for features that are already extracted.
func (c *Classifier) Judge(f Features) Verdict {
	score := c.network.Probabilities(c.Input(f))[1]
	return Verdict{Threat: score >= 0.5, Score: score}
}

// Input returns the sparse vector that the network sees for an article, so that
// other learners can be tried on the same.
func (c *Classifier) Input(f Features) mlp.Vector { return c.encoding.vector(f) }

var format = weights.Format{Name: "article classifier", Version: 1, Prefix: "article."}

const encodingKey = "article.encoding"

// Save writes the classifier as a safetensors file, for [LoadClassifier].
func (c *Classifier) Save(w io.Writer) error {
	text, err := json.Marshal(c.encoding)
	if err != nil {
		return err
	}
	return c.network.Save(w, format.Stamp(map[string]string{encodingKey: string(text)}))
}

// ID returns a short digest of the classifier's file, to tell it from others.
func (c *Classifier) ID() string {
	digest := sha256.New()
	_ = c.Save(digest) // a hash takes any bytes
	return fmt.Sprintf("%x", digest.Sum(nil)[:6])
}

// LoadClassifier returns the classifier that [Classifier.Save] wrote.
func LoadClassifier(data []byte) (*Classifier, error) {
	file, err := format.Parse(data)
	if err != nil {
		return nil, err
	}
	e := new(encoding)
	if err := json.Unmarshal([]byte(file.Metadata()[encodingKey]), e); err != nil {
		return nil, fmt.Errorf("damaged classifier: %w", err)
	}
	network, err := mlp.Load(file)
	if err != nil {
		return nil, err
	}
	numbers := len(e.numbers(Features{}))
	if e.Combination.check() != nil || len(e.Mean) != numbers || len(e.Factor) != numbers ||
		len(e.Holding) != len(e.Topics) || !slices.IsSorted(e.Topics) ||
		slices.ContainsFunc(e.Holding, func(n int) bool { return n < 1 || n > e.Articles }) ||
		network.Inputs() != e.inputs() || network.Classes() != 2 {
		return nil, errors.New("damaged classifier: its features do not fit its network")
	}
	return &Classifier{e, network}, nil
}
