package bert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// SaveOptions say what [Model.Save] writes beside the encoder.
type SaveOptions struct {
	// Head, unless nil, makes the folder a classifier's. It must have the form
	// that [Model.NewHead] gives. Without it the folder is a plain encoder's, whatever
	// head the checkpoint had.
	Head *Head
	// Tensors and Metadata are the caller's own. transformers passes over them;
	// [Model.Tensor] and [Model.Metadata] read them back.
	Tensors  map[string]weights.Tensor
	Metadata map[string]string
}

// tokenizerFiles are all that a tokenizer may be read from.
var tokenizerFiles = []string{
	"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt",
}

// Save writes the encoder, with its adapter merged in and in float32, as a folder
// that [Load] and transformers read: config.json, model.safetensors and the
// tokenizer's files, and without a head those of sentence-transformers. They replace those of a model that is there.
func (m *Model) Save(dir string, opts SaveOptions) error {
	switch {
	case m.file == nil:
		return errors.New("only an encoder that was loaded from a folder can be saved")
	case m.layers == nil:
		return errClosed
	case m.config.Features > 0:
		return errors.New("transformers has no feature embeddings: save this encoder's adapter instead")
	}
	tensors, err := m.published(opts)
	if err != nil {
		return err
	}
	config, err := m.configWith(opts.Head)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	metadata := map[string]string{"format": "pt"}
	maps.Copy(metadata, opts.Metadata)
	err = atomicfile.Write(filepath.Join(dir, weightsFile), func(w io.Writer) error { return weights.Write(w, tensors, metadata) })
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(tokenizerFiles, recipeFiles) {
		if opts.Head != nil && slices.Contains(recipeFiles, name) {
			continue
		}
		if err := mirror(filepath.Join(dir, name), filepath.Join(m.dir, name)); err != nil {
			return err
		}
	}
	return atomicfile.WriteBytes(filepath.Join(dir, configName), config)
}

// mirror makes dst a copy of src, or removes it if there is no src.
func mirror(dst, src string) error {
	data, err := os.ReadFile(src)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.Remove(dst); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dst), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(dst, data)
}

// published returns all tensors under the names that transformers gives them.
func (m *Model) published(opts SaveOptions) (map[string]weights.Tensor, error) {
	all, prefix := map[string]weights.Tensor{}, ""
	put := func(name string, values tensor.Matrix) {
		shape := []int{values.Rows, values.Cols}
		if strings.HasSuffix(name, ".bias") || strings.HasSuffix(strings.ToLower(name), "norm.weight") {
			shape = nil
		}
		all[name] = weights.NewF32(cloneMatrix(values).Data, shape...)
	}
	if h := opts.Head; h != nil {
		if !m.hasFormOf(h) {
			return nil, fmt.Errorf("the head does not have the form of %sFor%s: start from NewHead", m.arch.class, h.Kind)
		}
		prefix = m.arch.prefix
		for name, values := range h.tensors(m.arch) {
			put(name, values)
		}
	} else {
		for name, rows := range map[string]int{pooler + ".weight": m.config.Hidden, pooler + ".bias": 1} {
			if values, err := m.read(name, rows, m.config.Hidden); err == nil {
				put(name, values)
			}
		}
	}

	written := map[string]int{} // values of each of our tensors
	for _, p := range parts(m.config, m.arch) {
		stored, err := m.read(p.published, p.rows, p.cols)
		if err != nil {
			return nil, err
		}
		stored = cloneMatrix(stored)
		written[p.name] += copy(stored.Data[p.skip*p.cols:], m.merged(p.name).Data[written[p.name]:])
		for row := 0; p.name == wordTable && m.config.Segments == 0 && row < stored.Rows; row++ {
			add(stored.Row(row), m.merged(typeTable).Data) // which this architecture has no place for
		}
		put(prefix+p.published, stored)
	}
	for name, t := range opts.Tensors {
		if _, taken := all[name]; taken {
			return nil, fmt.Errorf("the tensor name %q is the model's own", name)
		}
		all[name] = t
	}
	return all, nil
}

// hasFormOf reports whether transformers would compute what h does.
func (m *Model) hasFormOf(h *Head) bool {
	want := m.NewHead(h.Kind, h.Labels, 0)
	sameShape := func(a, b tensor.Matrix) bool { return a.Rows == b.Rows && a.Cols == b.Cols }
	known := slices.Contains([]HeadKind{SequenceClassification, TokenClassification}, h.Kind)
	sameSteps := h.Pooling == want.Pooling && h.Activation == want.Activation && (h.Norm == nil) == (want.Norm == nil)
	return known && sameSteps && maps.EqualFunc(h.tensors(m.arch), want.tensors(m.arch), sameShape)
}

// configWith returns the encoder's config.json, changed to declare a head or none.
func (m *Model) configWith(h *Head) ([]byte, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(m.declared.text))
	decoder.UseNumber() // transformers refuses 2 where it wrote 2.0
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	for _, stale := range []string{"id2label", "label2id", "num_labels", "_num_labels", "problem_type", "finetuning_task", "_name_or_path", "sbert_ce_default_activation_function"} {
		delete(fields, stale)
	}
	fields["model_type"], fields["architectures"] = strings.ToLower(m.arch.class), []string{m.arch.class + "Model"}
	fields["dtype"], fields["torch_dtype"] = "float32", "float32"
	if h != nil {
		labels, ids := map[int]string{}, map[string]int{}
		for id, label := range h.Labels {
			labels[id], ids[label] = label, id
		}
		fields["architectures"], fields["id2label"], fields["label2id"] = []string{m.arch.class + "For" + string(h.Kind)}, labels, ids
		if h.MultiLabel {
			fields["problem_type"] = multiLabelProblem
		}
	}
	data, err := json.MarshalIndent(fields, "", "  ")
	return append(data, '\n'), err
}

// Tensor returns a tensor of the checkpoint's file by its name there. It must not
// be modified, and is valid until the model is closed.
func (m *Model) Tensor(name string) (weights.Tensor, bool) {
	if m.file == nil {
		return weights.Tensor{}, false
	}
	return m.file.Tensor(name)
}

// Metadata returns the notes in the checkpoint's file.
func (m *Model) Metadata() map[string]string {
	if m.file == nil {
		return nil
	}
	return m.file.Metadata()
}
