package hbksl

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/ioc/valuelist"
)

// An Allowlist holds values that are never indicators. The zero value and nil
// are empty. Once filled it is safe for concurrent use.
type Allowlist struct {
	lists []*valuelist.List
	sum   [sha256.Size]byte // of the lists' contents, chained
}

// maxListSize is the most bytes in one file of an Allowlist, after gzip.
const maxListSize = 256 << 20

// ReadAllowlist reads files as [Allowlist.Add] does. A folder stands for the
// MISP warning lists in it: the files named list.json or list.json.gz, at any depth.
func ReadAllowlist(paths ...string) (*Allowlist, error) {
	a := new(Allowlist)
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		before := len(a.lists)
		err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || path != root && strings.TrimSuffix(d.Name(), ".gz") != "list.json" {
				return err
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return a.Add(path, file)
		})
		if err != nil {
			return nil, err
		}
		if len(a.lists) == before {
			return nil, fmt.Errorf("%s: no list.json in the folder", root)
		}
	}
	return a, nil
}

// Add reads one list, gzipped or not: a MISP warning list, or text with values,
// as [valuelist.Parse] has them. Name stands for the list in errors and reasons.
func (a *Allowlist) Add(name string, r io.Reader) error {
	data, err := readList(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l, err := valuelist.Parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l.Name = cmp.Or(l.Name, filepath.Base(name))
	a.lists = append(a.lists, l)
	a.sum = sha256.Sum256(append(data, a.sum[:]...))
	return nil
}

// Sum returns twelve hexadecimal digits that change with the content of the
// lists, or "" if there is none.
func (a *Allowlist) Sum() string {
	if a == nil || len(a.lists) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", a.sum[:6])
}

func readList(r io.Reader) ([]byte, error) {
	r, err := plaintext.Gunzip(r)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxListSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxListSize {
		return nil, fmt.Errorf("over the limit of %d MiB", maxListSize>>20)
	}
	return plaintext.Decode(data, "")
}

// Match returns the name of the first list that covers a value, which is in
// the form that [ioc.Scan] gives.
func (a *Allowlist) Match(t ioc.Type, value string) (name string, ok bool) {
	if a == nil || len(a.lists) == 0 {
		return "", false
	}
	c := ioc.Candidate{Type: t, Value: value, Host: ioc.HostOf(t, value)}
	for _, l := range a.lists {
		if l.Covers(c) {
			return l.Name, true
		}
	}
	return "", false
}
