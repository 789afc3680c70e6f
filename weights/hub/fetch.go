package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

// maxFileSize is three times the weights of RoBERTa-large.
const maxFileSize = 4 << 30

var errWrongContent = errors.New("not the file expected")

// fetch brings a file to path, where it appears only whole and checked. If its checksum
// is known, what has arrived of it waits beside path for the next run.
func (c *client) fetch(ctx context.Context, path, revision string, f file, progress func(string, int64, int64)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Renaming takes the part away from any other process that wants it.
	part, own := path+".incomplete", path+"."+rand.Text()+".incomplete"
	resumed := f.sha256 != "" && os.Rename(part, own) == nil
	defer os.Remove(own)

	m := &meter{name: f.name, limit: cmp.Or(f.size, maxFileSize), progress: progress}
	err := c.complete(ctx, own, revision, f, m)
	switch wrong := errors.Is(err, errWrongContent); {
	case err == nil:
		return os.Rename(own, path)
	case wrong && resumed: // the fault may be the earlier part's
		return c.fetch(ctx, path, revision, f, progress)
	case !wrong && f.sha256 != "" && m.done > 0:
		_ = os.Rename(own, part) // else the next run starts anew
	}
	return err
}

// complete appends to the file at path what it lacks of f, and checks it.
func (c *client) complete(ctx context.Context, path, revision string, f file, m *meter) (err error) {
	if m.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	if m.done, err = m.file.Seek(0, io.SeekEnd); err == nil {
		err = c.retry(ctx, func() (bool, error) {
			before := m.done
			err := c.do(ctx, http.MethodGet, revision, f.name, m.done, m.receive)
			return m.done > before, cmp.Or(m.err, err)
		})
	}
	if err = cmp.Or(err, m.file.Sync(), m.file.Close()); err != nil {
		return err
	}
	sum, err := checksum(path)
	if err == nil && f.sha256 != "" && sum != f.sha256 {
		return fmt.Errorf("%w: its SHA-256 is %.12s…, not %.12s…", errWrongContent, sum, f.sha256)
	}
	return err
}

// meter counts, limits and reports the bytes of one file.
type meter struct {
	file               *os.File
	name               string
	done, total, limit int64
	progress           func(file string, done, total int64)
	err                error // a failure that no retry mends
}

func (m *meter) receive(response *http.Response, body io.Reader) error {
	skipped := int64(0)
	if response.StatusCode == http.StatusPartialContent {
		skipped = m.done
	}
	if m.total == 0 {
		if m.total = response.ContentLength; m.total >= 0 {
			m.total += skipped
		}
		m.report(0)
	}
	if _, err := io.CopyN(io.Discard, body, m.done-skipped); err != nil {
		return err
	}
	_, err := io.Copy(m, body)
	return err
}

func (m *meter) Write(p []byte) (n int, err error) {
	if max(m.total, m.done+int64(len(p))) > m.limit {
		m.err = fmt.Errorf("%w: it is larger than %d bytes", errWrongContent, m.limit)
		return 0, m.err
	}
	n, m.err = m.file.Write(p)
	m.done += int64(n)
	m.report(m.done)
	return n, m.err
}

func (m *meter) report(done int64) {
	if m.progress != nil {
		m.progress(m.name, done, m.total)
	}
}
