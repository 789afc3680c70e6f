package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/atomicfile"
)

// maxFileSize is three times the weights of RoBERTa-large.
const maxFileSize = 4 << 30

var commitHex = regexp.MustCompile(`^[0-9a-f]{40}$`)

// download brings r into a cache, and returns its snapshot.
func (r repo) download(ctx context.Context, opts Options) (string, error) {
	if slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE"))) {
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
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if sum, err := checksum(path); err == nil && sum == f.sha256 {
			continue
		}
		if err := atomicfile.Write(path, func(w io.Writer) error { return c.fetch(ctx, w, revision, f, opts.Progress) }); err != nil {
			return "", fmt.Errorf("the download of %s failed: %w", f.name, err)
		}
	}
	if r.revision != "" {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Join(folder, "refs"), 0o777); err != nil {
		return "", err
	}
	return dir, atomicfile.WriteBytes(filepath.Join(folder, "refs", "main"), []byte(revision))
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

// fetch writes a file to w, and fails if it is not the one expected. After a
// break it goes on from where it was, if the last try brought something.
func (c *client) fetch(ctx context.Context, w io.Writer, revision string, f file, progress func(string, int64, int64)) error {
	const tries = 5
	hash := sha256.New()
	m := &meter{w: io.MultiWriter(w, hash), name: f.name, limit: cmp.Or(f.size, maxFileSize), progress: progress}
	for try := 1; ; try++ {
		before := m.done
		err := c.do(ctx, http.MethodGet, revision, f.name, m.done, m.receive)
		if err == nil {
			break
		}
		if m.err != nil || m.done == before || try == tries {
			return err
		}
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); f.sha256 != "" && sum != f.sha256 {
		return fmt.Errorf("its SHA-256 is %.12s…, not %.12s…", sum, f.sha256)
	}
	return nil
}

// meter counts, limits and reports the bytes of one file.
type meter struct {
	w                  io.Writer
	name               string
	done, total, limit int64
	progress           func(file string, done, total int64)
	err                error // a failure on our side, which no retry mends
}

func (m *meter) receive(response *http.Response, body io.Reader) error {
	if m.done == 0 {
		m.total = response.ContentLength
		m.report()
	} else if response.StatusCode != http.StatusPartialContent {
		if _, err := io.CopyN(io.Discard, body, m.done); err != nil {
			return err
		}
	}
	_, err := io.Copy(m, body)
	return err
}

func (m *meter) Write(p []byte) (n int, err error) {
	if max(m.total, m.done+int64(len(p))) > m.limit {
		m.err = fmt.Errorf("it is larger than %d bytes", m.limit)
		return 0, m.err
	}
	n, m.err = m.w.Write(p)
	m.done += int64(n)
	m.report()
	return n, m.err
}

func (m *meter) report() {
	if m.progress != nil {
		m.progress(m.name, m.done, m.total)
	}
}
