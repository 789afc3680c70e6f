package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tokenizerSpec is what an encoder's files say about its tokenizer.
type tokenizerSpec struct {
	byteLevel bool
	compose   bool
	added     []addedPiece
	pieces    []string
	merges    []mergeRule
	tokenizerSettings
}

// tokenizerSettings is tokenizer_config.json. A nil field has its default.
type tokenizerSettings struct {
	Lowercase    *bool                 `json:"do_lower_case"`
	StripAccents *bool                 `json:"strip_accents"`
	SplitChinese *bool                 `json:"tokenize_chinese_chars"`
	PrefixSpace  bool                  `json:"add_prefix_space"`
	Start        specialPiece          `json:"cls_token"`
	End          specialPiece          `json:"sep_token"`
	Unknown      specialPiece          `json:"unk_token"`
	Added        map[string]addedPiece `json:"added_tokens_decoder"`
}

// specialPiece is written as a string, or as an object with the string in it.
type specialPiece string

func (s *specialPiece) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &struct{ Content *string }{(*string)(s)})
	}
	return json.Unmarshal(data, (*string)(s))
}

// addedPiece is matched in the text before the tokenizer proper runs. We match
// no special piece on purpose. Of the others, byte-level BPE matches those in
// tokenizer.json that need no regard for their neighbours. We refuse the rest rather
// than feed the encoder ids that it was not trained on.
type addedPiece struct {
	ID         int32
	Content    string
	Special    bool
	WholeWord  bool `json:"single_word"`
	StripLeft  bool `json:"lstrip"`
	StripRight bool `json:"rstrip"`
}

func (s *tokenizerSpec) checkAdded(a addedPiece, file string) error {
	listed := slices.ContainsFunc(s.added, func(other addedPiece) bool { return other.Content == a.Content })
	if a.Special || listed && !a.WholeWord && !a.StripLeft && !a.StripRight {
		return nil
	}
	return fmt.Errorf("%s: words added to the vocabulary, such as %q, are not supported", file, a.Content)
}

// mergeRule is a pair of pieces, written as "a b" or as ["a", "b"].
type mergeRule [2]string

func parseMergeRule(s string) mergeRule {
	left, right, _ := strings.Cut(s, " ")
	return mergeRule{left, right}
}

func (m *mergeRule) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var s string
	err := json.Unmarshal(data, &s)
	*m = parseMergeRule(s)
	return err
}

func (s *tokenizerSpec) readVocabTxt(dir fs.FS) (err error) {
	s.pieces, err = readTokenizerLines(dir, "vocab.txt")
	return err
}

func (s *tokenizerSpec) readVocabJSON(dir fs.FS) error {
	var ids map[string]int32
	if err := readObject(dir, "vocab.json", &ids); err != nil {
		return err
	}
	lines, err := readTokenizerLines(dir, "merges.txt")
	if err != nil {
		return err
	}
	for _, line := range lines {
		if line != "" && !strings.HasPrefix(line, "#version") {
			s.merges = append(s.merges, parseMergeRule(line))
		}
	}
	s.byteLevel = true
	return s.setPieces(ids, "vocab.json")
}

func (s *tokenizerSpec) readTokenizerJSON(dir fs.FS) error {
	const name = "tokenizer.json"
	var file struct {
		Added      []addedPiece `json:"added_tokens"`
		Normalizer struct {
			Type         string
			Lowercase    *bool
			StripAccents *bool `json:"strip_accents"`
			SplitChinese *bool `json:"handle_chinese_chars"`
		}
		Splitter struct {
			Type        string
			PrefixSpace bool `json:"add_prefix_space"`
		} `json:"pre_tokenizer"`
		Model struct {
			Type   string
			Vocab  json.RawMessage // a list in the kinds that we refuse
			Merges []mergeRule
		}
	}
	if err := readObject(dir, name, &file); err != nil {
		return err
	}
	// Old files leave the model's type out.
	switch kind := [...]string{file.Normalizer.Type, file.Splitter.Type, file.Model.Type}; kind {
	case [...]string{"BertNormalizer", "BertPreTokenizer", "WordPiece"}, [...]string{"BertNormalizer", "BertPreTokenizer", ""}:
		s.Lowercase, s.StripAccents, s.SplitChinese = file.Normalizer.Lowercase, file.Normalizer.StripAccents, file.Normalizer.SplitChinese
	case [...]string{"", "ByteLevel", "BPE"}, [...]string{"", "ByteLevel", ""}, [...]string{"NFC", "ByteLevel", "BPE"}:
		s.compose, s.added = file.Normalizer.Type == "NFC", file.Added
		s.byteLevel, s.merges, s.PrefixSpace = true, file.Model.Merges, file.Splitter.PrefixSpace
	default:
		return fmt.Errorf("%s: normalizer %q, pre-tokenizer %q and model %q are neither BERT's WordPiece nor byte-level BPE",
			name, kind[0], kind[1], kind[2])
	}
	for _, added := range file.Added {
		if err := s.checkAdded(added, name); err != nil {
			return err
		}
	}
	var ids map[string]int32
	if err := json.Unmarshal(file.Model.Vocab, &ids); err != nil {
		return fmt.Errorf("%s: vocabulary: %w", name, err)
	}
	return s.setPieces(ids, name)
}

// readSettings lays tokenizer_config.json, if there is one, over what is
// already known, as transformers does.
func (s *tokenizerSpec) readSettings(dir fs.FS) error {
	const name = "tokenizer_config.json"
	if err := readOptionalObject(dir, name, &s.tokenizerSettings); err != nil {
		return err
	}
	for _, added := range s.Added {
		if err := s.checkAdded(added, name); err != nil {
			return err
		}
	}
	var added map[string]int // where older versions of transformers list them
	if err := readOptionalObject(dir, "added_tokens.json", &added); err != nil {
		return err
	}
	for word, id := range added {
		if s.Added == nil && id >= len(s.pieces) {
			return s.checkAdded(addedPiece{Content: word}, "added_tokens.json")
		}
	}
	if s.byteLevel {
		s.Start, s.End, s.Unknown = cmp.Or(s.Start, "<s>"), cmp.Or(s.End, "</s>"), cmp.Or(s.Unknown, "<unk>")
	} else {
		s.Start, s.End, s.Unknown = cmp.Or(s.Start, "[CLS]"), cmp.Or(s.End, "[SEP]"), cmp.Or(s.Unknown, "[UNK]")
	}
	return nil
}

// setPieces puts pieces in the order of their ids. A vocabulary converted from
// a list with repeats has a few gaps.
func (s *tokenizerSpec) setPieces(ids map[string]int32, file string) error {
	size := 0
	for piece, id := range ids {
		if id < 0 || int(id) >= 2*len(ids) {
			return fmt.Errorf("%s: %q has the id %d, among %d pieces", file, piece, id, len(ids))
		}
		size = max(size, int(id)+1)
	}
	s.pieces = make([]string, size)
	for piece, id := range ids {
		if s.pieces[id] != "" {
			return fmt.Errorf("%s: two pieces have the id %d", file, id)
		}
		s.pieces[id] = piece
	}
	return nil
}

func hasFile(dir fs.FS, name string) bool {
	_, err := fs.Stat(dir, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// readText honours the byte order mark that an editor may have left.
func readText(dir fs.FS, name string) ([]byte, error) {
	data, err := fs.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(textunicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return data, err
}

func readTokenizerLines(dir fs.FS, name string) ([]string, error) {
	data, err := readText(dir, name)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimRight(string(data), "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return lines, nil
}

// readOptionalObject leaves into as it is if there is no such file.
func readOptionalObject(dir fs.FS, name string, into any) error {
	if !hasFile(dir, name) {
		return nil
	}
	return readObject(dir, name, into)
}

func readObject(dir fs.FS, name string, into any) error {
	data, err := readText(dir, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
