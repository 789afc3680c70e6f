//go:build unix

package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// writable reports whether this process may write a file or a folder. One that
// is marked read-only for all is so for the superuser too. The file is not
// opened, since closing it would drop the locks of this process's other stores.
func writable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o222 != 0 && unix.Access(path, unix.W_OK) == nil
}
