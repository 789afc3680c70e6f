package kg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
)

const (
	maxFileSize = 512 << 20 // unpacked; ten times Enterprise ATT&CK
	maxSources  = 1000
)

// Open makes a graph of the given files, each of a kind that [Read] knows.
func Open(paths ...string) (*Graph, error) { return New().Extend(paths...) }

// Extend returns a graph with the sources of the given files added. Each takes
// the place of an earlier source of its name, such as an older ATT&CK release.
func (g *Graph) Extend(paths ...string) (*Graph, error) {
	sources := g.Sources()
	fromTriples := make(map[string]string) // the path behind each source of triples
	for _, path := range paths {
		read, err := readFile(path)
		if err != nil {
			return nil, err
		}
		if name := triplesSource(path); len(read) == 1 && read[0].Name == name {
			if other, ok := fromTriples[name]; ok && other != path {
				return nil, fmt.Errorf("%s would replace %s, as both are the source %q: rename one", path, other, name)
			}
			fromTriples[name] = path
		}
		sources = append(sources, read...)
	}
	if len(sources) > maxSources {
		return nil, fmt.Errorf("more than %d sources", maxSources)
	}
	return New(sources...), nil
}

func readFile(path string) ([]Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}

// Read imports one file, gzipped or not, and tells its kind by its content: a
// STIX bundle of ATT&CK or CAPEC, the CWE API's list of weaknesses, D3FEND's
// Turtle, a MISP galaxy's clusters, a table of triples, or a graph file.
//
// The file's name appears in errors, names a source of triples, and gives the
// release of a file that does not state it ("enterprise-attack-19.1.json").
func Read(name string, r io.Reader) ([]Source, error) {
	sources, err := read(name, r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return sources, nil
}

var turtleDirective = regexp.MustCompile(`(?im)^\s*@?(prefix\s+\S*:|base)\s*<`)

func read(name string, r io.Reader) ([]Source, error) {
	data, err := plaintext.ReadAll(r, maxFileSize)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(magic)) {
		return decodeSources(data)
	}
	if data, err = plaintext.Decode(data, "text/plain"); err != nil {
		return nil, err
	}
	start := bytes.TrimSpace(data)
	start = start[:min(len(start), 1<<16)]
	var s Source
	switch {
	case len(start) == 0:
		err = errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		err = errors.New("a ZIP archive or a workbook: unpack it, or save the sheet as CSV")
	case bytes.IndexByte(start, 0) >= 0:
		err = errors.New("not text, and not a graph file")
	case start[0] == '{':
		return readJSON(name, data)
	case turtleDirective.Match(start):
		s, err = readD3FEND(string(data))
	case start[0] == '<':
		err = errors.New("XML or HTML: give CAPEC as STIX, CWE as the API's JSON, and D3FEND as Turtle")
	default:
		s.Name = triplesSource(name)
		s.Triples, err = readTriples(string(data))
	}
	return []Source{s}, err
}

func readJSON(name string, data []byte) ([]Source, error) {
	var file struct {
		Objects    []stixObject
		Weaknesses []cweWeakness
		galaxy
	}
	// A later release may give an object of a new type a field of ours in another
	// shape. The decoder passes over such a value, and reads all the rest.
	err := json.Unmarshal(data, &file)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(misfit.Field, "Objects.") {
		err = nil
	}
	if err != nil {
		return nil, fmt.Errorf("bad JSON: %w", err)
	}
	switch {
	case slices.ContainsFunc(file.Objects, func(o stixObject) bool { return o.Type == "attack-pattern" && o.attackID() != "" }):
		return readATTACK(file.Objects, releaseInName(name)), nil
	case slices.ContainsFunc(file.Objects, func(o stixObject) bool { return o.CAPECVersion != "" && o.Type == "attack-pattern" }):
		return []Source{readCAPEC(file.Objects)}, nil
	case len(file.Weaknesses) > 0:
		return []Source{readCWE(file.Weaknesses, releaseInName(name))}, nil
	case len(file.Values) > 0 && file.Type != "":
		return []Source{readGalaxy(file.galaxy)}, nil
	}
	return nil, errors.New("JSON that holds no ATT&CK techniques, CAPEC patterns, CWE weaknesses or MISP galaxy clusters")
}

var versionSuffix = regexp.MustCompile(`[-_]v?(\d+(?:\.\d+)+)\.json(?:\.gz)?$`)

func releaseInName(name string) string {
	if m := versionSuffix.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}

func triplesSource(path string) string {
	base := strings.TrimSuffix(filepath.Base(path), ".gz")
	return "triples-" + strings.TrimSuffix(base, filepath.Ext(base))
}
