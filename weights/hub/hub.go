// Package hub finds a pretrained encoder, in a folder, in the Hugging Face cache
// or on the hub, and checks its files.
//
// [Find] returns the folder to load, and [Pull] copies an encoder to a folder
// that can be carried to a machine with no network. Neither opens a connection
// unless [Options.Download] is set. Both follow the variables and the token
// file of the huggingface_hub library, and share its cache.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Default is the encoder that ctimill's trained models are made for.
const Default = "sentence-transformers/all-MiniLM-L6-v2"

// ErrUnavailable is wrapped by the error for an encoder that is not on this
// machine and cannot be downloaded. A damaged file on disk is another error.
var ErrUnavailable = errors.New("not available")

// Options configures [Find] and [Pull]. The zero value works offline.
type Options struct {
	// Download allows fetching from the hub, unless HF_HUB_OFFLINE forbids it.
	Download bool
	// Update asks the hub even if the cache has the encoder: for the revision that main
	// has now, or for a pinned encoder's files that an earlier download left out. If the
	// hub is out of reach, the cache's copy serves.
	Update bool
	// Progress, if set, is called as a file arrives, from done = 0 on. The
	// total is -1 if the server does not give it.
	Progress func(file string, done, total int64)
}

// Model is an encoder on this machine.
type Model struct {
	// Name is the hub id if it is known, which it is for a pinned encoder in
	// any folder, and otherwise the folder's last element.
	Name string
	// Dir is the folder to load.
	Dir string
	// SHA256 is the checksum of model.safetensors, in hexadecimal.
	SHA256 string
}

// Find returns the encoder that name stands for: a folder, a hub id, the last
// part of a [Pinned] id, or "" for [Default].
//
// An id is looked for in models/ beside the running program, then in the
// Hugging Face cache, then on the hub. A pinned encoder's files must have the
// checksums that this package knows, and those of any folder with a SHA256SUMS
// file the checksums listed there.
func Find(ctx context.Context, name string, opts Options) (Model, error) {
	r, isFolder, err := resolve(name)
	if err != nil {
		return Model{}, err
	}
	if isFolder {
		return repo{}.open(name)
	}
	for _, dir := range r.installed() {
		if m, err := r.open(dir); err != nil || m.Name == r.id {
			return m, err
		}
	}
	var cached Model
	var damage error
	for _, dir := range r.cached() {
		if cached, err = r.open(dir); err == nil {
			break
		}
		// Other revisions are allowed to differ.
		if r.revision == "" || filepath.Base(dir) == r.revision {
			damage = cmp.Or(damage, err)
		}
	}
	if cached.Dir != "" && (!opts.Update || r.isWholeIn(cached.Dir)) {
		return cached, nil
	}
	dir, err := r.download(ctx, opts)
	_, unsupported := errors.AsType[unsupportedError](err)
	switch {
	case err == nil:
		return r.open(dir)
	case ctx.Err() != nil:
		return Model{}, ctx.Err()
	case cached.Dir != "":
		return cached, nil
	case unsupported:
		return Model{}, fmt.Errorf("encoder %s: %w", r.id, err)
	case damage != nil:
		return Model{}, damage
	}
	return Model{}, fmt.Errorf("encoder %s is %w: no copy on this machine, and %w", r.id, ErrUnavailable, err)
}

var hubID = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// resolve tells a folder from an id. What may be a mistyped path is no id, so
// that it does not reach the hub.
func resolve(name string) (r repo, isFolder bool, err error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return repo{}, true, nil
	case err == nil:
		return repo{}, false, fmt.Errorf("encoder %s: a file; name the folder that holds %s", name, weightsFile)
	}
	id := cmp.Or(name, Default)
	if i := slices.IndexFunc(pinned, func(r repo) bool {
		return strings.EqualFold(id, r.id) || strings.EqualFold(id, r.base())
	}); i >= 0 {
		return pinned[i], false, nil
	}
	if !hubID.MatchString(id) || strings.Contains(id, "--") || exists(filepath.Dir(id)) {
		return repo{}, false, fmt.Errorf("encoder %s: %w", name, errors.Unwrap(err))
	}
	return repo{id: id}, false, nil
}

// open checks the encoder in dir.
func (r repo) open(dir string) (Model, error) {
	if err := checkComplete(dir); err != nil {
		return Model{}, err
	}
	want, err := readSums(dir)
	if err != nil {
		return Model{}, err
	}
	for _, f := range r.files {
		if exists(filepath.Join(dir, f.name)) {
			want[f.name] = f.sha256
		}
	}
	sum, err := verify(dir, want)
	if err != nil {
		return Model{}, err
	}
	abs, err := filepath.Abs(dir)
	return Model{cmp.Or(pinnedID(sum), r.id, filepath.Base(abs)), dir, sum}, err
}

// isWholeIn reports whether r is pinned, and dir has all its files.
func (r repo) isWholeIn(dir string) bool {
	return r.revision != "" && !slices.ContainsFunc(r.files, func(f file) bool { return !exists(filepath.Join(dir, f.name)) })
}

// checkComplete names the first file that dir lacks to be an encoder.
func checkComplete(dir string) error {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	switch {
	case !has(weightsFile) && has("pytorch_model.bin"):
		return fmt.Errorf("%s: no %s: convert pytorch_model.bin with save_pretrained of transformers", dir, weightsFile)
	case !has(weightsFile):
		return fmt.Errorf("%s: not an encoder: no %s", dir, weightsFile)
	case !has(configFile):
		return fmt.Errorf("%s: not an encoder: no %s", dir, configFile)
	case !has("vocab.txt") && !has("tokenizer.json") && !has("vocab.json"):
		return fmt.Errorf("%s: not an encoder: no vocab.txt, tokenizer.json or vocab.json", dir)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
