package bert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/ctimill/ctimill/tensor"
)

// Config is the shape of an encoder.
type Config struct {
	Vocab     int // tokens in the vocabulary
	MaxLength int // positions, the delimiters' included
	Hidden    int // size of a token's state
	Inner     int // size inside the feed-forward block
	Layers    int
	Heads     int
	Epsilon   float32 // of the layer norms; zero means 1e-12
}

func (c Config) epsilon() float32 { return cmp.Or(c.Epsilon, 1e-12) }

const maxLayers = 256

func (c Config) check() error {
	switch {
	case min(c.Vocab, c.Hidden, c.Inner, c.Layers, c.Heads) <= 0 || c.MaxLength < 3 || c.Epsilon < 0:
		return fmt.Errorf("a size is missing or too small in %+v", c)
	case max(c.Hidden, c.Inner) > tensor.MaxInt8Inputs || c.Layers > maxLayers:
		return fmt.Errorf("a size is too large in %+v", c)
	case c.Hidden%c.Heads != 0:
		return fmt.Errorf("%d heads do not divide the hidden size %d", c.Heads, c.Hidden)
	}
	return nil
}

// An architecture says how a kind of checkpoint names and uses its tensors.
type architecture struct {
	prefix string // of every name, if the checkpoint has a task's head too
	layer  string // a format for a layer's number

	query, key, value, output, up, down string
	attentionNorm, outputNorm           string

	tokenTypes    bool
	firstPosition int // row of the position table
}

var (
	bertNames = architecture{
		prefix: "bert.", layer: "encoder.layer.%d.", tokenTypes: true,
		query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
		output: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
		up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
	}
	distilBERTNames = architecture{
		prefix: "distilbert.", layer: "transformer.layer.%d.",
		query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
		output: "attention.out_lin", attentionNorm: "sa_layer_norm",
		up: "ffn.lin1", down: "ffn.lin2", outputNorm: "output_layer_norm",
	}
)

// configFile is config.json as transformers writes it.
type configFile struct {
	Type         string  `json:"model_type"`
	Vocab        int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	PositionType string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Inner        int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Activation   string  `json:"hidden_act"`
	Epsilon      float32 `json:"layer_norm_eps"`
	Padding      int     `json:"pad_token_id"`
	Decoder      bool    `json:"is_decoder"`

	DistilHidden     int    `json:"dim"`
	DistilInner      int    `json:"hidden_dim"`
	DistilLayers     int    `json:"n_layers"`
	DistilHeads      int    `json:"n_heads"`
	DistilActivation string `json:"activation"`
}

func readConfig(path string) (Config, architecture, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, architecture{}, err
	}
	c, arch, err := parseConfig(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return c, arch, err
}

func parseConfig(data []byte) (c Config, arch architecture, err error) {
	f := configFile{Padding: 1}
	if err := json.Unmarshal(data, &f); err != nil {
		return c, arch, err
	}
	c = Config{f.Vocab, f.Positions, f.Hidden, f.Inner, f.Layers, f.Heads, f.Epsilon}
	switch f.Type {
	case "bert", "": // the first checkpoints name no type
		arch = bertNames
	case "roberta":
		arch = bertNames
		arch.prefix, arch.firstPosition = "roberta.", max(f.Padding+1, 0)
		c.MaxLength -= arch.firstPosition
	case "distilbert":
		arch = distilBERTNames
		c.Hidden, c.Inner, c.Layers, c.Heads = f.DistilHidden, f.DistilInner, f.DistilLayers, f.DistilHeads
		f.Activation = f.DistilActivation
	default:
		return c, arch, fmt.Errorf("the architecture %q is not supported, only bert, roberta and distilbert", f.Type)
	}
	switch {
	case cmp.Or(f.Activation, "gelu") != "gelu":
		err = fmt.Errorf("the activation %q is not supported, only gelu", f.Activation)
	case cmp.Or(f.PositionType, "absolute") != "absolute":
		err = fmt.Errorf("%q positions are not supported, only absolute ones", f.PositionType)
	case f.Decoder:
		err = fmt.Errorf("a %s decoder is not supported, only an encoder", f.Type)
	default:
		err = c.check()
	}
	return c, arch, err
}
