package hub

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// executable is a variable for the tests.
var executable = os.Executable

// CacheDir returns the folder for what ctimill computes once and keeps, such
// as checksums and packed weights: $CTIMILL_CACHE, or ctimill in the user's
// cache folder. It is "" if there is neither, and it may not exist or be writable.
func CacheDir() string {
	if dir := os.Getenv("CTIMILL_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "ctimill")
}

// installed returns the folders beside the program that may hold r.
func (r repo) installed() []string {
	program, err := executable()
	if err != nil {
		return nil
	}
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	models := filepath.Join(filepath.Dir(program), "models")
	dirs := slices.DeleteFunc([]string{filepath.Join(models, r.id), filepath.Join(models, r.base())},
		func(dir string) bool { return !exists(dir) })
	// An encoder that lies in models/ itself has only its weights to name it.
	if sum, err := cachedChecksum(filepath.Join(models, weightsFile)); err == nil && pinnedID(sum) == r.id {
		dirs = append(dirs, models)
	}
	return dirs
}

// spareCache stands in for a hub cache that cannot be written. Others can make
// folders in the same place, so it counts only while it is private.
func spareCache() string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("ctimill-hub-%d", os.Getuid()))
}

// folderIn returns r's folder in a cache. It has refs/main, which holds a
// revision, and snapshots/REVISION/FILE.
func (r repo) folderIn(cache string) string {
	return filepath.Join(cache, "models--"+strings.ReplaceAll(r.id, "/", "--"))
}

// cached returns the whole snapshots that may be r. For a pinned encoder that
// is any, as most revisions change none of the files that we need.
func (r repo) cached() []string {
	var caches, dirs []string
	if cache := hubCache(); cache != "" {
		caches = append(caches, cache)
	}
	if isPrivate(spareCache()) {
		caches = append(caches, spareCache())
	}
	for _, cache := range caches {
		snapshots := filepath.Join(r.folderIn(cache), "snapshots")
		if r.revision != "" {
			dirs = append(dirs, filepath.Join(snapshots, r.revision))
			entries, _ := os.ReadDir(snapshots)
			for _, entry := range entries {
				if entry.Name() != r.revision {
					dirs = append(dirs, filepath.Join(snapshots, entry.Name()))
				}
			}
		} else if main, err := os.ReadFile(filepath.Join(r.folderIn(cache), "refs", "main")); err == nil {
			dirs = append(dirs, filepath.Join(snapshots, strings.TrimSpace(string(main))))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return checkComplete(dir) != nil })
}

// writableFolder makes r's folder in the first cache that allows it.
func (r repo) writableFolder() (string, error) {
	err := errors.New("no home folder")
	if cache := hubCache(); cache != "" {
		if err = makeWritable(r.folderIn(cache)); err == nil {
			return r.folderIn(cache), nil
		}
	}
	spare := spareCache()
	if _ = os.Mkdir(spare, 0o700); isPrivate(spare) && makeWritable(r.folderIn(spare)) == nil {
		return r.folderIn(spare), nil
	}
	return "", fmt.Errorf("there is nowhere to download it to (%w): set HF_HOME", err)
}

func makeWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, ".ctimill-")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}
