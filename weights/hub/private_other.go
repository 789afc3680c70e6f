//go:build !unix

package hub

// isPrivate reports whether dir, in the temporary folder, is the user's own.
// On Windows all of that folder is.
func isPrivate(dir string) bool { return exists(dir) }
