package input

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// folder yields the documents below dir in the order of their names. It leaves
// out hidden files, Word's lock files and the parts of a saved page, and follows
// no link to another folder.
func (o Options) folder(dir string, yield func(Input) bool) bool {
	found, more := false, true
	// The callback returns no error but the two that steer the walk.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		hidden := path != filepath.Clean(dir) && (strings.HasPrefix(filepath.Base(path), ".") || strings.HasPrefix(filepath.Base(path), "~$") || holdsPageParts(path))
		switch {
		case err != nil:
			found, more = true, yield(failed(path, err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains(documentExtensions, extension(path)):
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				found, more = true, o.expand(path, yield)
			}
		}
		if !more {
			return fs.SkipAll
		}
		return nil
	})
	if !found {
		return yield(failed(dir, fmt.Errorf("no documents in the folder (%s)", strings.Join(documentExtensions, " "))))
	}
	return more
}

var documentExtensions = []string{".pdf", ".html", ".htm", ".xhtml", ".md", ".markdown", ".docx", ".csv", ".txt", ".jsonl", ".ndjson"}

// extension returns the extension of name in lower case, not counting ".gz".
func extension(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
}

// holdsPageParts reports whether path is the folder that a browser saves beside a page.
func holdsPageParts(path string) bool {
	page, ok := strings.CutSuffix(path, "_files")
	return ok && slices.ContainsFunc([]string{".html", ".htm"}, func(ext string) bool {
		_, err := os.Stat(page + ext)
		return err == nil
	})
}
