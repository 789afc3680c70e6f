package hub

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/atomicfile"
)

// sumsFile lists a folder's checksums as the sha256sum program does.
const sumsFile = "SHA256SUMS"

var (
	sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)
	sumsLine  = regexp.MustCompile(`^([0-9a-fA-F]{64}) [ *](?:\./)?(.+)$`)
)

// readSums returns the checksums, by name, that dir lists for encoder files.
func readSums(dir string) (map[string]string, error) {
	path, sums := filepath.Join(dir, sumsFile), map[string]string{}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		switch match := sumsLine.FindStringSubmatch(line); {
		case line == "":
		case match == nil:
			return nil, fmt.Errorf("%s:%d: not a SHA-256 and a file name", path, i+1)
		case slices.Contains(encoderFiles, match[2]):
			sums[match[2]] = strings.ToLower(match[1])
		}
	}
	return sums, nil
}

func writeSums(dir string, sums map[string]string) error {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		text = fmt.Appendf(text, "%s  %s\n", sums[name], name)
	}
	return atomicfile.WriteBytes(filepath.Join(dir, sumsFile), text)
}

// verify holds the files in dir to want, and returns the weights' checksum.
func verify(dir string, want map[string]string) (sum string, err error) {
	for _, name := range encoderFiles {
		path := filepath.Join(dir, name)
		switch {
		case name == weightsFile:
			sum, err = cachedChecksum(path)
		case want[name] != "":
			sum, err = checksum(path)
		}
		if err != nil {
			return "", err
		}
		if want[name] != "" && sum != want[name] {
			return "", fmt.Errorf("%s: damaged or changed: its SHA-256 is %.12s…, not %.12s…", path, sum, want[name])
		}
	}
	return sum, nil
}

func checksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// cachedChecksum is checksum, remembered in [CacheDir] where that is possible.
func cachedChecksum(path string) (string, error) {
	key, err := fingerprint(path)
	if err != nil {
		return "", err
	}
	if CacheDir() == "" {
		return checksum(path)
	}
	entry := filepath.Join(CacheDir(), "checksums", key)
	if sum, _ := os.ReadFile(entry); sha256Hex.Match(sum) {
		return string(sum), nil
	}
	sum, err := checksum(path)
	if err == nil && os.MkdirAll(filepath.Dir(entry), 0o777) == nil {
		_ = atomicfile.WriteBytes(entry, []byte(sum)) // it is computed again next time
	}
	return sum, err
}

// fingerprint identifies a file's present content cheaply: by its place, size
// and time and, as archives restore times, by samples from all along it.
func fingerprint(path string) (string, error) {
	const samples, sampleSize = 32, 1024
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash, buffer := sha256.New(), make([]byte, sampleSize)
	fmt.Fprintln(hash, abs, info.Size(), info.ModTime().UnixNano())
	for i := range int64(samples) {
		if _, err := io.CopyBuffer(hash, io.NewSectionReader(f, info.Size()/samples*i, sampleSize), buffer); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
