// Package input finds the documents that names stand for: files, folders, URLs,
// standard input and the rows of JSON files.
//
// [All] yields them unread, and [Map] reads and works on many at once.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill/document"
)

// An Input is one document that has not been read yet.
type Input struct {
	// Source is the name as given, the path of a file in a folder, or
	// FILE:N for line N of JSON Lines or item N of a JSON array.
	// A URL loses its user and password.
	Source string
	// Row is its JSON if the document is a row, for its other fields.
	Row  []byte
	read func(context.Context) (*document.Document, error)
}

// Read reads the document. An error starts with the input's Source. An input
// that comes from a stream can be read only once.
func (in Input) Read(ctx context.Context) (*document.Document, error) {
	d, err := in.read(ctx)
	if err != nil {
		if pathError, ok := errors.AsType[*fs.PathError](err); ok && pathError.Path == in.Source {
			err = pathError.Err
		}
		return nil, fmt.Errorf("%s: %w", in.Source, err)
	}
	return d, nil
}

func failed(source string, err error) Input {
	return Input{Source: source, read: func(context.Context) (*document.Document, error) { return nil, err }}
}

// Options configure [All]. The zero value reads files and folders.
type Options struct {
	Password string       // opens encrypted PDFs
	Stdin    io.Reader    // is what "-" stands for; nil refuses it
	Client   *http.Client // fetches the names that are URLs; nil refuses them

	// TLP is the least marking of each document. It loosens none: one that bears
	// a stricter marking keeps it, with a note.
	TLP document.TLP
	// ForceTLP, if not nil, replaces the marking of each document, with a note
	// where that loosens it. It is for a person who has seen that one was misread.
	ForceTLP *document.TLP
	// Date, if not zero, is the date of each document.
	Date time.Time

	// PassedOver, if not nil, is called after each folder with the paths of the
	// files in it that are of no kind that is read.
	PassedOver func(folder string, paths []string)
}

// All yields the documents that names stand for, in order. A name is a
// file, gzipped or not; a folder, for its documents at any depth; an http or
// https URL; or "-". JSON Lines, or a JSON array, with a "text" or "body" in each
// row is a document a row, with the row's "title", "date", "url", "publisher" and
// "tlp". Beside any FILE, a FILE.meta.json may give the same, for all its rows.
//
// A name that cannot be read yields an Input whose Read fails.
func All(names []string, opts Options) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		for _, name := range names {
			if described, ok := strings.CutSuffix(name, SidecarSuffix); ok && slices.Contains(names, described) {
				continue // a shell's * matched both
			}
			if !opts.expand(name, func(in Input) bool { return yield(opts.overrule(in)) }) {
				return
			}
		}
	}
}

// overrule returns in with what the user says of all inputs.
func (o Options) overrule(in Input) Input {
	read := in.read
	in.read = func(ctx context.Context) (*document.Document, error) {
		d, err := read(ctx)
		if err != nil {
			return nil, err
		}
		if o.ForceTLP != nil {
			correct(d, *o.ForceTLP)
		}
		if d.Mark(o.TLP, "given by the user"); o.TLP != "" && d.TLP != o.TLP {
			d.Notes = append(d.Notes, fmt.Sprintf("it stays TLP:%s (%s); only a forced marking loosens one", strings.ToUpper(string(d.TLP)), d.TLPEvidence))
		}
		if !o.Date.IsZero() {
			d.Date, d.DateKind = o.Date.UTC(), document.DateGiven
		}
		return d, nil
	}
	return in
}

// expand yields the inputs of one name, and reports whether to go on.
func (o Options) expand(name string, yield func(Input) bool) bool {
	switch scheme, _, _ := strings.Cut(strings.ToLower(name), "://"); {
	case name == "-" && o.Stdin != nil:
		return o.stream(name, io.NopCloser(o.Stdin), yield)
	case name == "-":
		return yield(failed(name, errors.New("standard input is not available")))
	case (scheme == "http" || scheme == "https") && len(name) > len(scheme):
		source := credentials.ReplaceAllString(name, "$1")
		return yield(Input{Source: source, read: func(ctx context.Context) (*document.Document, error) { return o.fetch(ctx, name) }})
	case strings.HasSuffix(name, SidecarSuffix):
		return yield(failed(name, fmt.Errorf("is no document, but describes one named %s", filepath.Base(strings.TrimSuffix(name, SidecarSuffix)))))
	}
	file, err := os.Open(name)
	if err != nil {
		return yield(failed(name, err))
	}
	info, err := file.Stat()
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return o.stream(name, file, yield)
	}
	defer file.Close()
	switch {
	case err != nil:
		return yield(failed(name, err))
	case info.IsDir():
		return o.folder(name, yield)
	}
	side, err := readSidecar(name)
	if err != nil {
		return yield(failed(name, err))
	}
	if layout := layoutOf(name, file); layout != oneDocument {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return yield(failed(name, err))
		}
		return layout.rows(name, file, side, yield)
	}
	return yield(Input{Source: name, read: func(ctx context.Context) (*document.Document, error) { return o.readFile(ctx, name, side) }})
}

func (o Options) readFile(ctx context.Context, name string, side sidecar) (*document.Document, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	d, err := document.Read(ctx, file, document.Options{Name: name, Password: o.Password, URL: side.URL, ContentType: side.Type})
	if err != nil {
		return nil, err
	}
	return d, side.describe(d)
}

// stream yields the inputs of something that cannot be opened twice.
func (o Options) stream(name string, stream io.ReadCloser, yield func(Input) bool) bool {
	var seen strings.Builder
	layout := layoutOf(name, io.TeeReader(stream, &seen))
	whole := io.MultiReader(strings.NewReader(seen.String()), stream)
	if layout != oneDocument {
		defer stream.Close()
		return layout.rows(name, whole, sidecar{}, yield)
	}
	return yield(Input{Source: name, read: func(ctx context.Context) (*document.Document, error) {
		defer stream.Close()
		return document.Read(ctx, whole, document.Options{Name: name, Password: o.Password})
	}})
}
