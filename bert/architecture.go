package bert

// An architecture says how a kind of checkpoint names and uses its tensors.
type architecture struct {
	class  string // what the names of transformers' classes start with
	prefix string // of every name, if the checkpoint has a task's head too
	layer  string // a format for a layer's number

	query, key, value, output, up, down string
	attentionNorm, outputNorm           string

	firstPosition int  // row of the position table
	twoSeparators bool // between the texts of a pair

	sequenceHead, tokenHead headForm
}

// A headForm is a [Head] as an architecture has it, with its tensors' names.
type headForm struct {
	dense      string // "" if there is none
	activation Activation
	classifier string
}

// pooler is the dense map that BERT counts as part of the encoder.
const pooler = "pooler.dense"

var (
	bertArchitecture = architecture{
		class: "Bert", prefix: "bert.", layer: "encoder.layer.%d.",
		query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
		output: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
		up: "intermediate.dense", down: "output.dense", outputNorm: "output.LayerNorm",
		sequenceHead: headForm{dense: "bert." + pooler, activation: Tanh, classifier: "classifier"},
		tokenHead:    headForm{classifier: "classifier"},
	}
	distilBERTArchitecture = architecture{
		class: "DistilBert", prefix: "distilbert.", layer: "transformer.layer.%d.",
		query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
		output: "attention.out_lin", attentionNorm: "sa_layer_norm",
		up: "ffn.lin1", down: "ffn.lin2", outputNorm: "output_layer_norm",
		sequenceHead: headForm{dense: "pre_classifier", activation: ReLU, classifier: "classifier"},
		tokenHead:    headForm{classifier: "classifier"},
	}
)

// roBERTaArchitecture counts positions from the one after the padding token's id.
func roBERTaArchitecture(padding int) architecture {
	a := bertArchitecture
	a.class, a.prefix, a.firstPosition, a.twoSeparators = "Roberta", "roberta.", max(padding+1, 0), true
	a.sequenceHead.dense, a.sequenceHead.classifier = "classifier.dense", "classifier.out_proj"
	return a
}
