package bert

import "fmt"

// An architecture is where a kind of encoder differs from BERT, and what its
// checkpoints call their tensors.
type architecture struct {
	class  string // what the names of transformers' classes start with
	prefix string // of every name, if the checkpoint has a task's head too

	words, embeddingNorm string
	layer                string // a format for a layer's number
	qkv                  []string
	output, up, down     string
	// The norms after each block. If there is a finalNorm, the checkpoint counts the
	// norm after a layer as the next one's.
	attentionNorm, outputNorm, finalNorm string

	firstPosition int     // row of the position table
	rotary        *rotary // unless nil, stands in for the position table
	relativeBias  bool    // see relativeTable

	// keepsSum adds each block to the sum before the last norm, and not to that norm's
	// result. This is the same as having the norms before the blocks.
	keepsSum bool
	gated    bool // the feed-forward block has a gate (GeGLU)

	noAttentionBias, noFeedForwardBias, noNormBias bool

	twoSeparators           bool // between the texts of a pair
	sequenceHead, tokenHead headForm
}

// raised returns the outputs of the feed-forward block's first map.
func (a *architecture) raised(c Config) int {
	if a.gated {
		return 2 * c.Inner
	}
	return c.Inner
}

// outputNormOf returns the published name of the norm after a layer.
func (a *architecture) outputNormOf(layer int, c Config) string {
	switch {
	case a.finalNorm == "":
		return fmt.Sprintf(a.layer, layer) + a.outputNorm
	case layer+1 < c.Layers:
		return fmt.Sprintf(a.layer, layer+1) + a.outputNorm
	}
	return a.finalNorm
}

// A headForm is a [Head] as an architecture has it, with its tensors' names.
type headForm struct {
	dense, norm string // "" if there is none
	noDenseBias bool
	activation  Activation
	classifier  string
	pooling     Pooling // unless empty, config.json chooses it
}

// pooler is the dense map that BERT counts as part of the encoder.
const pooler = "pooler.dense"

func bertArchitecture() *architecture {
	return &architecture{
		class: "Bert", prefix: "bert.", layer: "encoder.layer.%d.",
		words: "embeddings.word_embeddings", embeddingNorm: "embeddings.LayerNorm",
		qkv:    []string{"attention.self.query", "attention.self.key", "attention.self.value"},
		output: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
		up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
		sequenceHead: headForm{dense: "bert." + pooler, activation: Tanh, classifier: "classifier"},
		tokenHead:    headForm{classifier: "classifier"},
	}
}

func distilBERTArchitecture() *architecture {
	a := bertArchitecture()
	a.class, a.prefix, a.layer = "DistilBert", "distilbert.", "transformer.layer.%d."
	a.qkv = []string{"attention.q_lin", "attention.k_lin", "attention.v_lin"}
	a.output, a.attentionNorm = "attention.out_lin", "sa_layer_norm"
	a.up, a.down, a.outputNorm = "ffn.lin1", "ffn.lin2", "output_layer_norm"
	a.sequenceHead.dense, a.sequenceHead.activation = "pre_classifier", ReLU
	return a
}

// roBERTaArchitecture counts positions from the one after the padding token's id.
func roBERTaArchitecture(padding int) *architecture {
	a := bertArchitecture()
	a.class, a.prefix, a.firstPosition, a.twoSeparators = "Roberta", "roberta.", max(padding+1, 0), true
	a.sequenceHead.dense, a.sequenceHead.classifier = "classifier.dense", "classifier.out_proj"
	return a
}

func mpNetArchitecture() *architecture {
	a := roBERTaArchitecture(1)
	a.class, a.prefix, a.relativeBias = "MPNet", "mpnet.", true
	a.qkv = []string{"attention.attn.q", "attention.attn.k", "attention.attn.v"}
	a.output, a.attentionNorm = "attention.attn.o", "attention.LayerNorm"
	return a
}

func modernBERTArchitecture(f *modernBERTConfig, r *rotary) *architecture {
	head := headForm{
		dense: "head.dense", noDenseBias: !f.ClassifierBias, activation: f.ClassifierActivation, norm: "head.norm",
		classifier: "classifier", pooling: f.ClassifierPooling,
	}
	return &architecture{
		class: "ModernBert", prefix: "model.", layer: "layers.%d.",
		words: "embeddings.tok_embeddings", embeddingNorm: "embeddings.norm",
		qkv: []string{"attn.Wqkv"}, output: "attn.Wo", attentionNorm: "mlp_norm",
		up: "mlp.Wi", down: "mlp.Wo", outputNorm: "attn_norm", finalNorm: "final_norm",
		rotary: r, keepsSum: true, gated: true,
		noAttentionBias: !f.AttentionBias, noFeedForwardBias: !f.FeedForwardBias, noNormBias: !f.NormBias,
		sequenceHead: head, tokenHead: head,
	}
}
