package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

const sumsFile = "SHA256SUMS"

// files are contents by their paths in an archive's folder.
type files map[string][]byte

// addMatches adds under home the files in root that the patterns match.
func (f files) addMatches(home, root string, patterns ...string) error {
	dir := os.DirFS(root)
	for _, pattern := range patterns {
		names, err := fs.Glob(dir, pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			if info, err := fs.Stat(dir, name); err == nil && info.IsDir() {
				continue
			}
			if f[path.Join(home, name)], err = fs.ReadFile(dir, name); err != nil {
				return err
			}
		}
	}
	return nil
}

type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// entries lays the files out in a folder, in order, with their checksums last.
func entries(folder, program string, sets ...files) (list []entry) {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(all)) {
		e := entry{path.Join(folder, name), 0o644, all[name]}
		if name == program {
			e.mode = 0o755
		}
		sum := sha256.Sum256(e.data)
		list, sums = append(list, e), appendSum(sums, sum[:], name)
	}
	return append(list, entry{path.Join(folder, sumsFile), 0o644, sums})
}

// appendSum adds a line as the sha256sum program writes it.
func appendSum(sums, sum []byte, name string) []byte { return fmt.Appendf(sums, "%x  %s\n", sum, name) }

// writeArchive returns the checksum of what it wrote.
func writeArchive(name string, write func(io.Writer, []entry, time.Time) error, list []entry) ([]byte, error) {
	hash := sha256.New()
	err := atomicfile.Write(name, func(w io.Writer) error { return write(io.MultiWriter(w, hash), list, ctimill.Now()) })
	return hash.Sum(nil), err
}

func writeTar(w io.Writer, list []entry, date time.Time) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, e := range list {
		if err := archive.WriteHeader(&tar.Header{Name: e.name, Mode: int64(e.mode), Size: int64(len(e.data)), ModTime: date}); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func writeZip(w io.Writer, list []entry, date time.Time) error {
	archive := zip.NewWriter(w)
	for _, e := range list {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: date}
		header.SetMode(e.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
