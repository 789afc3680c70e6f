// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write produces. If anything fails,
// the file stays as it was. A file that exists keeps its permissions.
func Write(path string, write func(io.Writer) error) error {
	return WriteGuarded(path, write, func() bool { return false })
}

// WriteGuarded is [Write] for content that can turn out to be confidential. Only
// its owner can read the file while it is written, and afterwards too if
// confidential then says so.
func WriteGuarded(path string, write func(io.Writer) error, confidential func() bool) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", path)
	}
	name := filepath.Join(filepath.Dir(path), ".ctimill-"+rand.Text()+".tmp")
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() {
		if err != nil {
			f.Close()
			os.Remove(name)
		}
		if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == name {
			err = &fs.PathError{Op: e.Op, Path: path, Err: e.Err}
		}
	}()
	w := bufio.NewWriter(f)
	if err := write(w); err != nil {
		return err
	}
	if !confidential() {
		if statErr != nil {
			old, statErr = newFileInfo(name + "~")
		}
		if statErr == nil {
			_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
		}
	}
	if err := cmp.Or(w.Flush(), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}

// newFileInfo describes a file made at path, with the permissions that the umask leaves.
func newFileInfo(path string) (fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	defer f.Close()
	return f.Stat()
}

// WriteBytes is [Write] for content that is already in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
