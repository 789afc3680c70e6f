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

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

// An unsupportedError says why package bert could not run a model on the hub.
type unsupportedError struct{ error }

var commitHex = regexp.MustCompile(`^[0-9a-f]{40}$`)

// download brings r into a cache, and returns its snapshot.
func (r repo) download(ctx context.Context, opts Options) (string, error) {
	if offline() {
		return "", errors.New("HF_HUB_OFFLINE forbids downloads")
	}
	if !opts.Download {
		return "", errors.New("downloads are off")
	}
	c := newClient(r.id)
	defer c.http.CloseIdleConnections()
	header, err := c.head(ctx, cmp.Or(r.revision, "main"), configFile)
	if err != nil {
		return "", err
	}
	revision, files := r.revision, r.files
	if revision == "" {
		if revision = header.Get("X-Repo-Commit"); !commitHex.MatchString(revision) {
			return "", fmt.Errorf("%s does not answer as a model hub does", c.host())
		}
		if files, err = c.list(ctx, revision); err != nil {
			return "", err
		}
	}
	folder, err := r.writableFolder()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(folder, "snapshots", revision)
	for _, f := range files {
		if f.name == weightsFile && r.revision == "" {
			if err := checkSupported(dir); err != nil {
				return "", unsupportedError{err}
			}
		}
		path := filepath.Join(dir, f.name)
		if sum, err := checksum(path); err == nil && sum == cmp.Or(f.sha256, sum) {
			continue
		}
		err := c.fetch(ctx, path, revision, f, opts.Progress)
		if optional := slices.Contains(recipeFiles, f.name) && errors.Is(err, errNotFound); err != nil && !optional {
			return "", fmt.Errorf("the download of %s failed: %w", f.name, err)
		}
	}
	// Python's libraries find a snapshot by this file when they are offline. A pinned
	// revision may be older than the one that they have seen.
	main := filepath.Join(folder, "refs", "main")
	if r.revision != "" && exists(main) {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(main), 0o777); err != nil {
		return "", err
	}
	return dir, atomicfile.WriteBytes(main, []byte(revision))
}

// checkSupported judges an encoder by all its files but the weights.
func checkSupported(dir string) error {
	data, err := os.ReadFile(filepath.Join(dir, configFile))
	if err != nil {
		return err
	}
	if _, err := bert.ParseConfig(data); err != nil {
		return fmt.Errorf("%s: %w", configFile, err)
	}
	_, err = bert.LoadTokenizer(dir)
	return err
}

// list asks which of the encoder files a revision has. The hub gives the
// SHA-256 of large files only.
func (c *client) list(ctx context.Context, revision string) ([]file, error) {
	var files []file
	for _, name := range encoderFiles {
		header, err := c.head(ctx, revision, name)
		switch {
		case errors.Is(err, errNotFound) && name == weightsFile:
			return nil, fmt.Errorf("%s has no %s for it", c.host(), name)
		case errors.Is(err, errNotFound):
			continue
		case err != nil:
			return nil, err
		}
		f := file{name: name}
		if tag := strings.Trim(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), `W/"`); sha256Hex.MatchString(tag) {
			f.sha256 = tag
		}
		files = append(files, f)
	}
	return files, nil
}
