// Package document reads a report, whatever its format, into one text and one
// simplified HTML tree over that text.
//
// [Read] takes PDF, HTML, Markdown, Office files, mail, CSV, JSON (such as STIX
// and MISP), XML and plain text, and [FromText] a string. [Document.Sentences] walks the result.
package document

import (
	"sort"
	"time"

	"github.com/ctimill/ctimill/internal/segment"
)

// A Document is a report as read. Every [Span] in it points into Text.
type Document struct {
	Format    Format    `json:"format"`
	SHA256    string    `json:"sha256"` // of the bytes read, without gzip, in hexadecimal
	Title     string    `json:"title"`
	Publisher string    `json:"publisher,omitempty"` // the publisher's name, if the document gives it
	URL       string    `json:"url,omitempty"`       // the document's own address, if known
	Date      time.Time `json:"date,omitzero"`       // of publication, or the best guess at it; zero if unknown
	DateKind  DateKind  `json:"date_kind,omitempty"`
	TLP       TLP       `json:"tlp,omitempty"`
	// TLPEvidence is the words that the marking was read from, or who gave it.
	TLPEvidence string `json:"tlp_evidence,omitempty"`
	// TLPCorrected is set by [Document.CorrectTLP].
	TLPCorrected bool `json:"tlp_corrected,omitempty"`

	// Text is the content in reading order, as valid UTF-8. A line feed ends
	// each block and each table row; a tab separates the cells of a row.
	Text string `json:"text"`
	Root *Node  `json:"-"`

	Pages []Span `json:"pages,omitempty"` // of a paged format, in order; a page without text is empty
	Links []Link `json:"-"`               // in order

	// Declarations are what a structured file says for certain of its values, in order.
	Declarations []Declaration `json:"-"`

	// Notes say what Text lacks, such as the pages that yield no text.
	Notes []string `json:"notes,omitempty"`

	sightings []sighting // in order
	split     *splitOnce // nil in a document that was built by hand
}

// Page returns the number, from 1, of the page that holds the byte at offset.
// It returns 0 for a format without pages.
func (d *Document) Page(offset int) int {
	i := sort.Search(len(d.Pages), func(i int) bool { return d.Pages[i].End > offset })
	return min(i+1, len(d.Pages))
}

// A Span is the half-open range of bytes [Start, End):
//
//	struct{ Start, End int }
type Span = segment.Span

// A Link is a piece of text that the author made a hyperlink.
type Link struct {
	Span
	Target string
}

// Format names a kind of file.
type Format string

// The formats that the package reads.
const (
	PDF      Format = "pdf"
	HTML     Format = "html"
	Markdown Format = "markdown"
	DOCX     Format = "docx"
	CSV      Format = "csv"
	Text     Format = "text"
	XLSX     Format = "xlsx"
	PPTX     Format = "pptx"
	Mail     Format = "mail"
	STIX     Format = "stix"
	MISP     Format = "misp"
	JSON     Format = "json" // of any other kind
	OpenIOC  Format = "openioc"
	XML      Format = "xml" // of any other kind
)

// DateKind says where a document's date comes from.
type DateKind string

// The kinds of date, surest first.
const (
	DateGiven     DateKind = "given"     // by the user, a side file or a row's field
	DatePublished DateKind = "published" // stated in a byline, on a cover or in metadata
	DateAddress   DateKind = "address"   // part of the document's URL or file name
	DateUpdated   DateKind = "updated"   // of a revision; the document may be older
	DateLastSeen  DateKind = "last-seen" // the latest in a list's own column of dates
	DateFile      DateKind = "file"      // when the file was made; the document may be older
	DateMentioned DateKind = "mentioned" // the latest that the text tells of; the document may be newer
)
