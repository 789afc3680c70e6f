package hub

import (
	"path"
	"slices"
)

const (
	configFile  = "config.json"
	weightsFile = "model.safetensors"
)

// encoderFiles are all the files that an encoder may need. The weights are
// last, so that a folder that was filled in this order and has them is whole.
var encoderFiles = slices.Concat(
	[]string{configFile, "tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "added_tokens.json"},
	recipeFiles, []string{weightsFile})

// recipeFiles say how sentence-transformers pools. An encoder works without them.
var recipeFiles = []string{"modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json"}

// repo is a model on the hub. Only a pinned one has a revision and files.
type repo struct {
	id, revision string
	files        []file // in the order of encoderFiles
}

type file struct {
	name   string
	size   int64
	sha256 string
}

func (r repo) base() string { return path.Base(r.id) }

// Pinned returns the ids of the encoders whose revisions and checksums this
// package knows, [Default] first.
func Pinned() []string {
	ids := make([]string, len(pinned))
	for i, r := range pinned {
		ids[i] = r.id
	}
	return ids
}

// pinnedID returns the id of the pinned encoder with those weights, or "".
func pinnedID(sha256 string) string {
	for _, r := range pinned {
		if r.files[len(r.files)-1].sha256 == sha256 {
			return r.id
		}
	}
	return ""
}

var pinned = []repo{
	{Default, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", []file{
		{"config.json", 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{"tokenizer_config.json", 350, "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b"},
		{"tokenizer.json", 466247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
		{"modules.json", 349, "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"},
		{"sentence_bert_config.json", 53, "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"},
		{"1_Pooling/config.json", 190, "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"},
		{"model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	}},
	{"google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", []file{
		{"config.json", 570, "7160e1553ad2ca51d8c1cb066be533db31826e12d173824c1bb0cb1a4f187d20"},
		{"tokenizer_config.json", 48, "a025160ef0431f1a392f6f050c1310f4c5d9fb6f275932dbccba73c4d214bf10"},
		{"tokenizer.json", 466062, "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98"},
		{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
		{"model.safetensors", 440449768, "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3"},
	}},
	{"distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be", []file{
		{"config.json", 483, "69c94b0222d5d1f4b0ad027ca7416cdafb98378cbbb8305d0bf47c9365c60c83"},
		{"tokenizer_config.json", 48, "a025160ef0431f1a392f6f050c1310f4c5d9fb6f275932dbccba73c4d214bf10"},
		{"tokenizer.json", 466062, "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98"},
		{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
		{"model.safetensors", 267954768, "5e3f1108e3cb34ee048634875d8482665b65ac713291a7e32396fb18f6ff0063"},
	}},
	{"FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", []file{
		{"config.json", 481, "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9"},
		{"tokenizer_config.json", 25, "994f46754c5bf4014f1aa92d34b1374319c3a6b3f702105cd5b742beaecd18ce"},
		{"tokenizer.json", 1355863, "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e"},
		{"vocab.json", 898823, "9e7f63c2d15d666b52e21d250d2e513b87c9b713cfa6987a82ed89e5e6e50655"},
		{"merges.txt", 456318, "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5"},
		{"model.safetensors", 498818054, "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81"},
	}},
}
