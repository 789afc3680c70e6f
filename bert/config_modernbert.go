package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// modernBERTConfig is what only ModernBERT has in config.json. Version 5 of
// transformers writes LayerTypes and Rotary in place of the three fields before them.
type modernBERTConfig struct {
	Activation      string  `json:"hidden_activation"`
	Epsilon         float32 `json:"norm_eps"`
	AttentionBias   bool    `json:"attention_bias"`
	FeedForwardBias bool    `json:"mlp_bias"`
	NormBias        bool    `json:"norm_bias"`
	Window          int     `json:"local_attention"`

	GlobalEvery int      `json:"global_attn_every_n_layers"`
	GlobalBase  float64  `json:"global_rope_theta"`
	LocalBase   float64  `json:"local_rope_theta"`
	LayerTypes  []string `json:"layer_types"`
	Rotary      map[string]struct {
		Type string  `json:"rope_type"`
		Base float64 `json:"rope_theta"`
	} `json:"rope_parameters"`
	Scaling map[string]any `json:"rope_scaling"`

	ClassifierActivation Activation `json:"classifier_activation"`
	ClassifierBias       bool       `json:"classifier_bias"`
	ClassifierPooling    Pooling    `json:"classifier_pooling"`
}

// layerTypes are transformers' names for the kinds of layer.
var layerTypes = []string{globalLayer: "full_attention", localLayer: "sliding_attention"}

// parseModernBERT completes f and c, and returns the architecture.
func (f *configFile) parseModernBERT(c *Config) (*architecture, error) {
	m := modernBERTConfig{
		Epsilon: 1e-5, Window: 128, GlobalEvery: 3, GlobalBase: 160000, LocalBase: 10000,
		ClassifierActivation: GELU, ClassifierPooling: CLSPooling,
	}
	if err := cmp.Or(json.Unmarshal(f.text, &m), c.check()); err != nil {
		return nil, err
	}
	f.Activation, f.PositionType, c.Epsilon = m.Activation, "", m.Epsilon

	r := &rotary{kinds: make([]int, c.Layers), bases: [...]float64{m.GlobalBase, m.LocalBase}, window: m.Window / 2}
	for kind, name := range layerTypes {
		if cmp.Or(m.Rotary[name].Type, "default") != "default" || len(m.Scaling) > 0 {
			return nil, errors.New("scaled rotary positions are not supported")
		}
		r.bases[kind] = cmp.Or(m.Rotary[name].Base, r.bases[kind])
	}
	for i := range r.kinds {
		if i < len(m.LayerTypes) {
			r.kinds[i] = slices.Index(layerTypes, m.LayerTypes[i])
		} else if i%max(m.GlobalEvery, 1) != 0 {
			r.kinds[i] = localLayer
		}
	}
	switch {
	case slices.Contains(r.kinds, -1):
		return nil, fmt.Errorf("the layer types %q are not all among %q", m.LayerTypes, layerTypes)
	case r.window < 1 || min(r.bases[0], r.bases[1]) <= 0 || c.Hidden/c.Heads%2 != 0:
		return nil, errors.New("rotary positions need a window, positive bases and heads of even size")
	}
	return modernBERTArchitecture(&m, r), nil
}
