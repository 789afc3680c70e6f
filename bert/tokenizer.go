package bert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Token is one piece of a text.
type Token struct {
	// ID is the piece's row in the encoder's vocabulary.
	ID int32
	// Start and End are byte offsets: the piece came from text[Start:End].
	// They never split a character, so the pieces of one character overlap.
	// A piece that is only spaces, which byte-level BPE has, covers nothing.
	Start, End int
}

// Tokenizer cuts text into the pieces that an encoder knows. It is safe for
// concurrent use.
type Tokenizer interface {
	// Tokenize returns the pieces of text, in order and however many. It gives
	// no start, end or mask token: "[SEP]" in the text is text like any other.
	// The text need not be valid UTF-8.
	Tokenize(text string) []Token
	// Delimiters returns the ids that open and close a sequence: [CLS] and
	// [SEP], or <s> and </s>.
	Delimiters() (start, end int32)
	// Piece returns the vocabulary's spelling of an id, such as "##ware" or
	// "Ġloader", or "" if there is no such id.
	Piece(id int32) string
	// Len returns the size of the vocabulary. Every id is below it.
	Len() int
}

// LoadTokenizer reads the tokenizer of the encoder in dir: WordPiece, cased or
// uncased, or byte-level BPE. It takes vocab.txt, tokenizer.json, or
// vocab.json with merges.txt, and the settings in tokenizer_config.json.
func LoadTokenizer(dir string) (Tokenizer, error) {
	t, err := loadTokenizer(os.DirFS(cmp.Or(dir, ".")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return t, nil
}

func loadTokenizer(dir fs.FS) (Tokenizer, error) {
	var spec tokenizerSpec
	var err error
	switch {
	// vocab.txt is much the quickest to read, but does not say whether it is cased.
	case hasFile(dir, "vocab.txt") && (hasFile(dir, "tokenizer_config.json") || !hasFile(dir, "tokenizer.json")):
		err = spec.readVocabTxt(dir)
	case hasFile(dir, "tokenizer.json"):
		err = spec.readTokenizerJSON(dir)
	case hasFile(dir, "vocab.json"):
		err = spec.readVocabJSON(dir)
	default:
		err = errors.New("no tokenizer: want vocab.txt, tokenizer.json, or vocab.json with merges.txt")
	}
	if err != nil {
		return nil, err
	}
	if err := spec.readSettings(dir); err != nil {
		return nil, err
	}
	if spec.byteLevel {
		return newBPE(&spec)
	}
	return newWordPiece(&spec)
}

// vocabulary is what all tokenizers have in common.
type vocabulary struct {
	pieces     []string
	start, end int32
}

func (v *vocabulary) Delimiters() (start, end int32) { return v.start, v.end }

func (v *vocabulary) Len() int { return len(v.pieces) }

func (v *vocabulary) Piece(id int32) string {
	if id < 0 || int(id) >= len(v.pieces) {
		return ""
	}
	return v.pieces[id]
}

// requirePiece returns the id of a piece that the tokenizer cannot do without.
func requirePiece(ids map[string]int32, piece string) (int32, error) {
	id, ok := ids[piece]
	if !ok {
		return 0, fmt.Errorf("the vocabulary has no %q", piece)
	}
	return id, nil
}
