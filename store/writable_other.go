//go:build !unix

package store

import "os"

// writable reports whether this process may write a file or a folder.
func writable(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		file, err := os.CreateTemp(path, ".ctimill-")
		return err == nil && file.Close() == nil && os.Remove(file.Name()) == nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return err == nil && file.Close() == nil
}
