package weights

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
)

// A Format is a kind of safetensors file that says what it is, and shows damage. It
// takes the metadata keys "format", "version", "id" and "checksum".
type Format struct {
	Name    string // such as "technique model"; it stands in the file and in errors
	Version int    // the one that is written, and the latest that is read
	// Prefix, unless empty, goes before those keys, so that formats can share a
	// file. It then names the format there.
	Prefix string
}

// ErrDamaged is wrapped by the error for a file that does not match its checksum.
var ErrDamaged = errors.New("damaged")

// Stamp returns a copy of metadata with the format's name and version. [Format.Write]
// does that itself; Stamp is for a file that another format writes.
func (f Format) Stamp(metadata map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, metadata)
	if all[f.Prefix+"version"] = strconv.Itoa(f.Version); f.Prefix == "" {
		all["format"] = f.Name
	}
	return all
}

// Write is like [Write], and adds the format's keys.
func (f Format) Write(w io.Writer, tensors map[string]Tensor, metadata map[string]string) error {
	all, digest := f.Stamp(metadata), sha256.New()
	delete(all, f.Prefix+"id")
	delete(all, f.Prefix+"checksum")
	if err := Write(digest, tensors, all); err != nil {
		return err
	}
	all[f.Prefix+"id"], all[f.Prefix+"checksum"] = fmt.Sprintf("%x", digest.Sum(nil)[:6]), f.checksum(tensors, all)
	return Write(w, tensors, all)
}

// Parse is like [Parse], and then checks the file.
func (f Format) Parse(data []byte) (*File, error) {
	file, err := Parse(data)
	if err == nil {
		err = f.Check(file)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Open is like [Open], and then checks the file.
func (f Format) Open(path string) (*File, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := f.Check(file); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return file, nil
}

// Check refuses a file of another format or a later version, and one that does not
// match its checksum, if it has one.
func (f Format) Check(file *File) error {
	version, otherName := f.VersionOf(file), f.Prefix == "" && file.metadata["format"] != f.Name
	sum, summed := file.metadata[f.Prefix+"checksum"]
	switch {
	case version < 1 || otherName:
		return fmt.Errorf("the file holds no %s", f.Name)
	case version > f.Version:
		return fmt.Errorf("the %s has format version %d and this ctimill reads up to %d: upgrade ctimill", f.Name, version, f.Version)
	case summed && sum != f.checksum(file.tensors, file.metadata):
		return fmt.Errorf("the %s is %w", f.Name, ErrDamaged)
	}
	return nil
}

// VersionOf returns the version of the format that a file has, or 0.
func (f Format) VersionOf(file *File) int {
	version, _ := strconv.Atoi(file.metadata[f.Prefix+"version"])
	return version
}

// ID returns the twelve hexadecimal digits by which [Format.Write] identified a file's content.
func (f Format) ID(file *File) string { return file.metadata[f.Prefix+"id"] }

// checksum is the CRC-32 of the caller's metadata values and then of the tensors'
// bytes, each in the order of their names. It is quick enough to check at every start.
func (f Format) checksum(tensors map[string]Tensor, metadata map[string]string) string {
	own, sum := []string{f.Prefix + "format", f.Prefix + "version", f.Prefix + "id", f.Prefix + "checksum"}, crc32.NewIEEE()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if !slices.Contains(own, key) {
			sum.Write([]byte(metadata[key]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		sum.Write(tensors[name].Data)
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}
