package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// openForReading opens a file without making SQLite's log and index beside it:
// the folder may refuse them, and if they were made, they would keep writers out.
// A file that needs writing before it can be read is opened as a private copy.
func (s *Store) openForReading(ctx context.Context, file string) (err error) {
	logged, indexed := hasContent(file+"-wal"), hasContent(file+"-shm")
	if indexed || !logged {
		settings := "mode=ro&immutable=1"
		if logged { // a writer may be at work
			settings = "mode=ro&_pragma=busy_timeout(500)"
		}
		if s.db, err = connect(file, settings); err != nil {
			return err
		}
		if version, err := view(ctx, s, format); err != nil || version == len(migrations) {
			return err
		}
		if err := s.db.Close(); err != nil {
			return err
		}
	}
	if s.scratch, err = os.MkdirTemp("", "ctimill-store-"); err != nil {
		return err
	}
	copied := filepath.Join(s.scratch, "store.db")
	if err = copyFile(copied, file); err == nil && logged {
		err = copyFile(copied+"-wal", file+"-wal")
	}
	if err != nil {
		return err
	}
	return s.openForWriting(ctx, copied)
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, private)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
