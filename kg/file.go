package kg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/tfidf"
)

// A graph file is the magic line, a version, a table of strings, the sources
// and a CRC-32 of all that. docs/knowledge.md gives the layout.
const (
	magic       = "ctimill graph\n"
	fileVersion = 2
	weightUnit  = 1e4 // the weights of terms are stored as multiples of its inverse
)

var errDamaged = errors.New("damaged graph file")

// Encode returns the graph's file form. The same sources give the same bytes.
func (g *Graph) Encode() []byte {
	w := encoder{index: make(map[string]int)}
	putList(&w, g.sources, w.source)

	file := encoder{data: []byte(magic)}
	file.number(fileVersion)
	putList(&file, w.table, func(s string) { file.number(len(s)) })
	for _, s := range w.table {
		file.data = append(file.data, s...)
	}
	file.data = append(file.data, w.data...)
	return binary.LittleEndian.AppendUint32(file.data, crc32.ChecksumIEEE(file.data))
}

// Decode reads what [Graph.Encode] wrote. It keeps no reference to data.
func Decode(data []byte) (*Graph, error) {
	sources, err := decodeSources(data)
	if err != nil {
		return nil, err
	}
	return New(sources...), nil
}

// Load reads a graph file. Unlike [Open], it takes no other kind of file.
func Load(path string) (*Graph, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := plaintext.ReadAll(f, maxFileSize)
	var g *Graph
	if err == nil {
		g, err = Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

// Save writes the graph's file, whole or not at all. It replaces an older graph
// file, but nothing else.
func (g *Graph) Save(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		start := make([]byte, len(magic))
		_, err = io.ReadFull(f, start)
		f.Close()
		if err != nil || string(start) != magic {
			return fmt.Errorf("%s: not replaced, since it is not a graph file", path)
		}
	}
	return atomicfile.WriteBytes(path, g.Encode())
}

func decodeSources(data []byte) ([]Source, error) {
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok {
		return nil, errors.New(`not a graph file: make one with "ctimill kg build"`)
	}
	r := decoder{data: body}
	if r.version = r.number(); r.version > fileVersion {
		return nil, fmt.Errorf("graph file of version %d, but this ctimill reads up to version %d: upgrade it", r.version, fileVersion)
	}
	end := len(data) - crc32.Size
	if len(r.data) < crc32.Size || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: wrong checksum", errDamaged)
	}
	r.data = r.data[:len(r.data)-crc32.Size]
	r.readTable()
	sources := getList(&r, 7, r.source)
	if r.failed || len(r.data) > 0 || len(sources) > maxSources {
		return nil, errDamaged
	}
	return sources, nil
}

type encoder struct {
	data  []byte
	table []string
	index map[string]int
}

type decoder struct {
	data    []byte
	table   []string
	version int
	failed  bool // once set, every read gives a zero value
}

func (r *decoder) fail() { r.data, r.failed = nil, true }

func (w *encoder) number(n int) { w.data = binary.AppendUvarint(w.data, uint64(n)) }

func (r *decoder) number() int {
	n, size := binary.Uvarint(r.data)
	if size <= 0 || n > math.MaxInt32 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

func (r *decoder) readTable() {
	lengths := getList(r, 1, r.number)
	total := 0
	for _, n := range lengths {
		if total += n; total < 0 || total > len(r.data) {
			r.fail()
			return
		}
	}
	text := string(r.data[:total])
	r.data, r.table = r.data[total:], make([]string, len(lengths))
	for i, n := range lengths {
		r.table[i], text = text[:n], text[n:]
	}
}

func (w *encoder) text(s string) {
	i, ok := w.index[s]
	if !ok {
		i = len(w.table)
		w.index[s], w.table = i, append(w.table, s)
	}
	w.number(i)
}

func (w *encoder) texts(list ...string) {
	for _, s := range list {
		w.text(s)
	}
}

func (r *decoder) text() string {
	if i := r.number(); i < len(r.table) {
		return r.table[i]
	}
	r.fail()
	return ""
}

func putList[T any](w *encoder, list []T, put func(T)) {
	w.number(len(list))
	for _, item := range list {
		put(item)
	}
}

// getList reads a list whose items take at least size bytes each.
func getList[T any](r *decoder, size int, get func() T) []T {
	n := r.number()
	if n > len(r.data)/size {
		r.fail()
	}
	if n == 0 || r.failed {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = get()
	}
	return list
}

func (w *encoder) source(s Source) {
	w.texts(s.Name, s.Release)
	putList(w, s.Entities, w.entity)
	putList(w, s.Triples, func(t Triple) { w.texts(t.Head, t.Relation, t.Tail) })
	putList(w, s.Procedures, func(p Procedure) {
		w.texts(p.Actor, p.Technique, p.Text)
		putList(w, p.Citations, func(c Citation) { w.texts(c.Reference, c.URL) })
	})
	w.number(s.Corpus.Documents)
	putList(w, slices.Sorted(maps.Keys(s.Corpus.Frequency)), func(term string) {
		w.text(term)
		w.number(s.Corpus.Frequency[term])
	})
	putList(w, s.Detections, w.detection)
}

func (r *decoder) source() Source {
	s := Source{Name: r.text(), Release: r.text()}
	s.Entities = getList(r, 9, r.entity)
	s.Triples = getList(r, 3, func() Triple { return Triple{r.text(), r.text(), r.text()} })
	s.Procedures = getList(r, 4, func() Procedure {
		return Procedure{r.text(), r.text(), r.text(), getList(r, 2, func() Citation { return Citation{r.text(), r.text()} })}
	})
	s.Corpus.Documents = r.number()
	if n := r.number(); n > len(r.data)/2 {
		r.fail()
	} else if n > 0 {
		s.Corpus.Frequency = make(map[string]int, n)
		for range n {
			term := r.text()
			s.Corpus.Frequency[term] = r.number()
		}
	}
	if r.version >= 2 {
		s.Detections = getList(r, 4, r.detection)
	}
	return s
}

func (w *encoder) detection(d Detection) {
	w.texts(d.ID, d.Name, d.Technique)
	putList(w, d.Analytics, func(a Analytic) {
		w.texts(a.ID, a.Description)
		putList(w, a.Platforms, w.text)
		putList(w, a.Logs, func(l Log) {
			w.texts(l.Source, l.Component)
			putList(w, l.Events, w.text)
		})
	})
}

func (r *decoder) detection() Detection {
	log := func() Log { return Log{Source: r.text(), Component: r.text(), Events: getList(r, 1, r.text)} }
	analytic := func() Analytic {
		return Analytic{ID: r.text(), Description: r.text(), Platforms: getList(r, 1, r.text), Logs: getList(r, 3, log)}
	}
	return Detection{ID: r.text(), Name: r.text(), Technique: r.text(), Analytics: getList(r, 4, analytic)}
}

func (w *encoder) entity(e Entity) {
	w.texts(e.ID, string(e.Type), e.Name, string(e.Domain), e.STIXID, e.Description)
	retired := 0
	if e.Retired {
		retired = 1
	}
	w.number(retired)
	putList(w, e.Aliases, w.text)
	putList(w, e.Terms, func(t tfidf.Weight) {
		w.text(t.Term)
		w.number(int(min(math.Round(max(t.Value, 0)*weightUnit), math.MaxInt32)))
	})
}

func (r *decoder) entity() Entity {
	return Entity{
		ID: r.text(), Type: Type(r.text()), Name: r.text(), Domain: Domain(r.text()), STIXID: r.text(), Description: r.text(),
		Retired: r.number() != 0,
		Aliases: getList(r, 1, r.text),
		Terms: getList(r, 2, func() tfidf.Weight {
			return tfidf.Weight{Term: r.text(), Value: float64(r.number()) / weightUnit}
		}),
	}
}
