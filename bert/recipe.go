package bert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// A recipe is how a sentence-transformers folder makes a text's vector. The zero
// value takes the mean.
type recipe struct {
	prompt    string
	lowercase bool
	maxLength int // with the delimiters
	pooling   Pooling
	normalize bool
}

// recipeFiles are where sentence-transformers saves a recipe.
var recipeFiles = []string{"modules.json", "sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json"}

// readRecipe sets the model's recipe, if its options ask for one.
func (m *Model) readRecipe() (err error) {
	if !m.options.SentenceTransformers {
		return nil
	}
	if m.recipe, err = parseRecipe(os.DirFS(cmp.Or(m.dir, "."))); err != nil {
		return fmt.Errorf("%s: %w", m.dir, err)
	}
	return nil
}

func parseRecipe(dir fs.FS) (recipe, error) {
	var (
		modules     []struct{ Path, Type string }
		transformer struct {
			MaxLength float64 `json:"max_seq_length"`
			Lowercase bool    `json:"do_lower_case"`
		}
		tokenizer struct {
			MaxLength float64 `json:"model_max_length"` // may be 1e30
		}
		model struct {
			Prompts map[string]string
			Default string `json:"default_prompt_name"`
		}
	)
	if err := readObject(dir, "modules.json", &modules); errors.Is(err, os.ErrNotExist) {
		return recipe{}, errors.New("no modules.json, so it is no sentence-transformers folder")
	} else if err != nil {
		return recipe{}, err
	}
	if err := cmp.Or(readOptionalObject(dir, "sentence_bert_config.json", &transformer),
		readOptionalObject(dir, "tokenizer_config.json", &tokenizer),
		readOptionalObject(dir, "config_sentence_transformers.json", &model)); err != nil {
		return recipe{}, err
	}
	r := recipe{
		prompt: model.Prompts[model.Default], lowercase: transformer.Lowercase,
		maxLength: int(min(max(cmp.Or(transformer.MaxLength, tokenizer.MaxLength, MaxTokens), 2), MaxTokens)),
	}
	for _, module := range modules {
		switch kind := module.Type[strings.LastIndexByte(module.Type, '.')+1:]; kind {
		case "Transformer":
		case "Normalize":
			r.normalize = true
		case "Pooling":
			if err := r.readPooling(dir, path.Join(module.Path, "config.json")); err != nil {
				return r, err
			}
		default:
			return r, fmt.Errorf("modules.json: the module %q is not supported, only Transformer, Pooling and Normalize", kind)
		}
	}
	return r, nil
}

// readPooling takes both forms of the file: a flag for each mode, or one mode by name.
func (r *recipe) readPooling(dir fs.FS, name string) error {
	var settings map[string]any
	if err := readObject(dir, name, &settings); err != nil {
		return err
	}
	var modes []string
	for key, value := range settings {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(mode, "_tokens"), "_token"))
		} else if key == "pooling_mode" && value != nil {
			modes = append(modes, fmt.Sprint(value))
		}
	}
	slices.Sort(modes)
	r.pooling = Pooling(strings.Join(modes, " with "))
	switch {
	case !slices.Contains([]Pooling{MeanPooling, CLSPooling, MaxPooling}, r.pooling):
		return fmt.Errorf("%s: the pooling %q is not supported, only one of mean, cls and max", name, r.pooling)
	case r.prompt != "" && settings["include_prompt"] == false:
		return fmt.Errorf("%s: pooling that leaves out the prompt is not supported", name)
	}
	return nil
}
