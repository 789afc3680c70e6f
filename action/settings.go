package action

import (
	"errors"

	"github.com/ctimill/ctimill/kg"
)

// Settings say how a model is trained. Start from [DefaultSettings].
type Settings struct {
	Seed     uint64 `json:"seed"`
	Epochs   int    `json:"epochs"`   // at most; the learning rate falls to 0 over these
	Patience int    `json:"patience"` // epochs without a better dev score before training stops
	Batch    int    `json:"batch"`    // sentences a step

	Rank     int     `json:"rank"`      // of the LoRA adapter; 0 trains all the weights
	Frozen   int     `json:"frozen"`    // lowest layers left as they are; with any, letter case is not learnt
	Rate     float64 `json:"rate"`      // peak learning rate of the encoder
	HeadRate float64 `json:"head_rate"` // and of the heads
	Dropout  float64 `json:"dropout"`

	// Negatives is the share of the rows without any label that an epoch draws.
	Negatives float64 `json:"negatives"`
	// Procedures thins ATT&CK's examples: of a technique's n, an epoch draws
	// about √(n × Procedures), or all if that is more.
	Procedures int `json:"procedures"`

	// DeedsOnly makes the model leave out verbs of state ("contains") and of
	// means ("uses"). It is for spans that a parser labelled, which marks every
	// verb.
	DeedsOnly bool `json:"deeds_only,omitempty"`

	// Knowledge, unless nil, shapes the sentence trees, in training and
	// afterwards. Nil is plain BERT. [DefaultKnowledge] is K-CTIAA.
	Knowledge *kg.TreeOptions `json:"knowledge,omitempty"`
}

// DefaultSettings returns settings that suit the built-in model's data.
func DefaultSettings() Settings {
	return Settings{
		Seed: 1, Epochs: 5, Patience: 2, Batch: 16,
		Rank: 32, Frozen: 0, Rate: 1e-3, HeadRate: 3e-3, Dropout: 0.1,
		Negatives: 0.2, Procedures: 12,
	}
}

// DefaultKnowledge returns the sentence trees of the K-CTIAA paper, with up to 16
// tokens of branches.
func DefaultKnowledge() *kg.TreeOptions {
	// "Emotet uses Phishing" would hand the model the label of the very
	// sentences that ATT&CK took the fact from.
	return &kg.TreeOptions{Budget: 16, Threshold: kg.DefaultThreshold, Without: []string{kg.Uses}}
}

func (s Settings) check() error {
	switch {
	case min(s.Epochs, s.Patience, s.Batch, s.Procedures) < 1:
		return errors.New("epochs, patience, batch and procedures must be at least 1")
	case min(s.Rank, s.Frozen) < 0:
		return errors.New("rank and frozen cannot be negative")
	case !(s.Rate > 0 && s.Rate < 1 && s.HeadRate > 0 && s.HeadRate < 1):
		return errors.New("learning rates must be between 0 and 1")
	case !(s.Dropout >= 0 && s.Dropout < 1):
		return errors.New("dropout must be from 0 to below 1")
	case !(s.Negatives >= 0 && s.Negatives <= 1):
		return errors.New("the share of negatives must be from 0 to 1")
	case s.Knowledge != nil && !(s.Knowledge.Threshold < 1):
		return errors.New("the pruning threshold must be below 1")
	}
	return nil
}
