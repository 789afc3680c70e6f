package bert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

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
	Segments  int     // token types; with none, as with one, every token is of segment 0
	Features  int     // rows of the feature table, which only an [Adapter] brings
}

func (c Config) epsilon() float32 { return cmp.Or(c.Epsilon, 1e-12) }

const maxLayers = 256

func (c Config) check() error {
	switch {
	case min(c.Vocab, c.Hidden, c.Inner, c.Layers, c.Heads) <= 0 || c.MaxLength < 3 || c.Epsilon < 0 || c.Segments < 0:
		return fmt.Errorf("a size is missing or too small in %+v", c)
	case max(c.Hidden, c.Inner) > tensor.MaxInt8Inputs || c.Layers > maxLayers:
		return fmt.Errorf("a size is too large in %+v", c)
	case c.Hidden%c.Heads != 0:
		return fmt.Errorf("%d heads do not divide the hidden size %d", c.Heads, c.Hidden)
	}
	return nil
}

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
	Segments     int     `json:"type_vocab_size"`

	Classes []string       `json:"architectures"`
	Labels  map[int]string `json:"id2label"`
	Problem string         `json:"problem_type"`

	DistilHidden     int    `json:"dim"`
	DistilInner      int    `json:"hidden_dim"`
	DistilLayers     int    `json:"n_layers"`
	DistilHeads      int    `json:"n_heads"`
	DistilActivation string `json:"activation"`

	text []byte
}

// readConfig sets what config.json says of the model.
func (m *Model) readConfig() error {
	path := filepath.Join(m.dir, configName)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	m.declared = &configFile{text: data}
	if m.config, m.arch, err = m.declared.parse(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// ParseConfig returns the shape of the encoder that a config.json describes, or why
// this package cannot run it.
func ParseConfig(data []byte) (Config, error) {
	config, _, err := (&configFile{text: data}).parse()
	return config, err
}

// parse sets f's fields from its text.
func (f *configFile) parse() (c Config, arch *architecture, err error) {
	f.Padding, f.Segments = 1, 2
	if err := json.Unmarshal(f.text, f); err != nil {
		return c, nil, err
	}
	c = Config{Vocab: f.Vocab, MaxLength: f.Positions, Hidden: f.Hidden, Inner: f.Inner, Layers: f.Layers, Heads: f.Heads, Epsilon: f.Epsilon}
	switch f.Type {
	case "bert", "": // the first checkpoints name no type
		arch, c.Segments = bertArchitecture(), f.Segments
	case "roberta":
		arch, c.Segments = roBERTaArchitecture(f.Padding), f.Segments
	case "distilbert":
		arch = distilBERTArchitecture()
		c.Hidden, c.Inner, c.Layers, c.Heads = f.DistilHidden, f.DistilInner, f.DistilLayers, f.DistilHeads
		f.Activation = f.DistilActivation
	case "mpnet":
		arch = mpNetArchitecture()
	case "modernbert":
		if arch, err = f.parseModernBERT(&c); err != nil {
			return c, nil, err
		}
	default:
		return c, nil, fmt.Errorf("the architecture %q is not supported, only bert, roberta, distilbert, mpnet and modernbert", f.Type)
	}
	c.MaxLength -= arch.firstPosition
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
