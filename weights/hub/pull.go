package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ctimill/ctimill/internal/atomicfile"
)

// Pull finds an encoder as [Find] does, and copies it into the folder dir with
// a SHA256SUMS file, by which Find later notices damage. It mends or completes
// an earlier copy, and refuses to overwrite anything else.
func Pull(ctx context.Context, name, dir string, opts Options) (Model, error) {
	if err := makeWritable(dir); err != nil {
		return Model{}, err
	}
	source, err := Find(ctx, name, opts)
	if err != nil {
		return Model{}, err
	}
	sums := map[string]string{weightsFile: source.SHA256}
	for _, name := range encoderFiles {
		if path := filepath.Join(source.Dir, name); name != weightsFile && exists(path) {
			if sums[name], err = checksum(path); err != nil {
				return Model{}, err
			}
		}
	}
	wanted, err := filesToCopy(dir, sums)
	if err != nil {
		return Model{}, err
	}
	if err := writeSums(dir, sums); err != nil {
		return Model{}, err
	}
	for _, name := range wanted {
		if err := ctx.Err(); err != nil {
			return Model{}, err
		}
		if err := copyChecked(filepath.Join(dir, name), filepath.Join(source.Dir, name), sums[name]); err != nil {
			return Model{}, err
		}
	}
	source.Dir = dir
	return source, nil
}

// filesToCopy returns those of sums that dir lacks or has damaged.
func filesToCopy(dir string, sums map[string]string) ([]string, error) {
	inTheWay := func(name string) error {
		return fmt.Errorf("%s belongs to something else: choose another folder", filepath.Join(dir, name))
	}
	earlier, err := readSums(dir)
	if err != nil {
		return nil, err
	}
	if exists(filepath.Join(dir, sumsFile)) && earlier[weightsFile] != sums[weightsFile] {
		return nil, inTheWay(sumsFile)
	}
	var names []string
	for _, name := range encoderFiles {
		path := filepath.Join(dir, name)
		if exists(path) {
			sum, err := checksum(path)
			switch {
			case err != nil:
				return nil, err
			case sum == sums[name]:
				continue
			case sums[name] == "" || earlier[name] != sums[name]:
				return nil, inTheWay(name)
			}
		}
		if sums[name] != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

func copyChecked(to, from, want string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(to, func(w io.Writer) error {
		hash := sha256.New()
		if _, err := io.Copy(io.MultiWriter(w, hash), f); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) != want {
			return fmt.Errorf("%s: damaged since it was last checked: delete it", from)
		}
		return nil
	})
}
