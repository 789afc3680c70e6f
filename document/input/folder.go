package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
)

// folder yields the documents below dir in the order of their names. It leaves
// out hidden files, Word's lock files and the parts of a saved page, and follows
// no link to another folder.
func (o Options) folder(dir string, yield func(Input) bool) bool {
	found, more := false, true
	var passedOver []string
	// The callback returns no error but the two that steer the walk.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		path = filepath.Clean(path)
		hidden := path != filepath.Clean(dir) && (strings.HasPrefix(filepath.Base(path), ".") || strings.HasPrefix(filepath.Base(path), "~$") || holdsPageParts(path))
		switch {
		case err != nil:
			found, more = true, yield(failed(path, err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || describesAFile(path):
		default:
			_, readable := document.Extension(path)
			readable = readable && !strings.HasSuffix(path, SidecarSuffix)
			if info, err := os.Stat(path); readable && (err != nil || info.Mode().IsRegular()) {
				found, more = true, o.expand(path, yield)
			} else {
				passedOver = append(passedOver, path)
			}
		}
		if !more {
			return fs.SkipAll
		}
		return nil
	})
	if more && len(passedOver) > 0 && o.PassedOver != nil {
		o.PassedOver(dir, passedOver)
	}
	if !found {
		return yield(failed(dir, errors.New("no documents in the folder")))
	}
	return more
}

// holdsPageParts reports whether path is the folder that a browser saves beside a page.
func holdsPageParts(path string) bool {
	page, ok := strings.CutSuffix(path, "_files")
	return ok && slices.ContainsFunc([]string{".html", ".htm"}, func(ext string) bool {
		_, err := os.Stat(page + ext)
		return err == nil
	})
}

// describesAFile reports whether path is the side file of one that is there. One
// without its document is named as passed over: its marking applies to nothing.
func describesAFile(path string) bool {
	described, ok := strings.CutSuffix(path, SidecarSuffix)
	if !ok {
		return false
	}
	_, err := os.Lstat(described)
	return err == nil
}
