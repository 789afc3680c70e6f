package document

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctimill/ctimill/internal/segment"
)

// The limits on one document. [Read] refuses a document past any of them.
const (
	MaxFileSize = 256 << 20       // bytes of a PDF or Office file, after gzip
	MaxTextSize = 64 << 20        // bytes of a file in any other format, of one stream or part, and of any document's text
	MaxExpanded = 256 << 20       // bytes that all the streams or parts read from a PDF or Office file expand to
	MaxPages    = 10_000          // pages of a PDF
	MaxPageText = 500_000         // characters on a page of a PDF
	MaxObjects  = 16 << 20        // bytes of a PDF's objects, without their streams
	MaxParts    = 10_000          // files in an Office file; parts of a mail
	MaxNesting  = 512             // depth of elements, and of a PDF's objects and forms
	MaxElements = 1_000_000       // elements of HTML or Markdown
	MaxNodes    = 2_000_000       // lines or cells of text, tables or PDF; values of JSON; elements of XML or DOCX
	MaxTime     = 2 * time.Minute // to parse one document
)

// MaxSentence is the length in bytes at which a sentence is ended at the next
// white space, if it has not ended by itself.
const MaxSentence = segment.MaxSentence

// The errors of [Read] wrap one of these, unless the reader or the context failed.
var (
	ErrNoText      = errors.New("no text")
	ErrUnsupported = errors.New("unsupported format")
	ErrDamaged     = errors.New("damaged")
	ErrPassword    = errors.New("encrypted")
	ErrLimit       = errors.New("over the limit")
)

var (
	errNesting  = fmt.Errorf("%w of %d for the nesting of elements", ErrLimit, MaxNesting)
	errElements = fmt.Errorf("%w of %d elements", ErrLimit, MaxElements)
)

// checkSize refuses a text of so many bytes, in so many nodes, if it is past a limit.
func checkSize(bytes, nodes int) error {
	switch {
	case bytes > MaxTextSize:
		return fmt.Errorf("%w of %d MiB for the text", ErrLimit, MaxTextSize>>20)
	case nodes > MaxNodes:
		return fmt.Errorf("%w of %d lines, cells or elements", ErrLimit, MaxNodes)
	}
	return nil
}
