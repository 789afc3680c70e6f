package document

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/ctimill/ctimill/internal/ascii"
)

const (
	maxMailHeader  = 256 << 10 // bytes that are looked at to tell a mail
	maxMailNesting = 16        // of its parts and attached mails
)

// isMail reports whether data is a mail (RFC 5322), a mailbox or a page saved as
// MHTML. A note that only opens with some of a mail's fields is none, as its
// other fields would be lost.
func isMail(data []byte, extension string) bool {
	message, err := mail.ReadMessage(bytes.NewReader(withoutPostmark(data[:min(len(data), maxMailHeader)])))
	if err != nil || !bytes.Contains(data, []byte("\n")) {
		return false
	}
	count := func(names ...string) (n int) {
		for _, name := range names {
			n += min(1, len(message.Header[name]))
		}
		return n
	}
	addressed, sent := count("From", "To", "Cc", "Subject", "Date"), count("Received", "Mime-Version", "Message-Id", "Content-Type", "Content-Transfer-Encoding")
	body, _ := io.ReadAll(io.LimitReader(message.Body, 100)) // from memory
	named := extension == ".eml" || extension == ".mht" || extension == ".mhtml" || extension == ".mbox"
	return named && addressed+sent > 0 || len(bytes.TrimSpace(body)) > 0 &&
		(count("From", "Subject") > 0 && sent > 0 || count("From", "Subject") == 2 && addressed == len(message.Header))
}

// postmark matches the line that opens each mail in a mailbox (RFC 4155).
var postmark = pattern(`^From \S+ +[A-Z][a-z][a-z],? [^\n]*\d:\d\d[^\n]*\n`)

// withoutPostmark returns data from its first header on.
func withoutPostmark(data []byte) []byte {
	data = bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), "\r\n")
	return data[len(postmark().Find(data[:min(len(data), 300)])):]
}

// A mailReader puts a mail's subject, sender, body and attachments into one
// document. The other headers are searched for a marking, and left out.
type mailReader struct {
	*builder
	ctx          context.Context
	opts         Options
	meta         Document
	parts, nodes int
	savedPage    bool      // the file is MHTML
	page         *Document // that it holds
}

func readMail(ctx context.Context, data []byte, opts Options) (*Document, error) {
	r := mailReader{builder: newBuilder(), ctx: ctx, opts: opts, meta: Document{Format: Mail, URL: opts.URL}}
	isMailbox := postmark().Match(data[:min(len(data), 300)])
	for len(data) > 0 {
		end := len(data)
		if isMailbox {
			end = nextPostmark(data)
		}
		err := r.message(bytes.NewReader(withoutPostmark(data[:end])), opts.depth)
		if errors.Is(err, ErrLimit) || errors.Is(err, ErrUnsupported) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w mail: %w", ErrDamaged, err)
		}
		data = data[end:]
	}
	if r.page != nil {
		r.page.Mark(r.meta.TLP, r.meta.TLPEvidence)
		return r.page, nil
	}
	d := r.document(r.meta)
	if d.TLP == TLPClear && r.meta.TLP == "" { // which only an attachment is
		d.TLP, d.TLPEvidence = "", ""
	}
	return d, nil
}

// nextPostmark returns the length of the first mail in a mailbox.
func nextPostmark(data []byte) (end int) {
	for line := range bytes.Lines(data) {
		if end > 0 && line[0] == 'F' && postmark().Match(line[:min(len(line), 300)]) {
			break
		}
		end += len(line)
	}
	return end
}

// decodeWords decodes the encoded words of a header (RFC 2047), as far as it can.
func decodeWords(value string) string {
	value, _ = decode([]byte(value), "") // any bytes are Windows-1252
	if decoded, err := (&mime.WordDecoder{CharsetReader: charset.NewReaderLabel}).DecodeHeader(value); err == nil {
		return decoded
	}
	return value
}

func (r *mailReader) message(data io.Reader, depth int) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	header := message.Header
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if !strings.Contains(name, "Signature") && !strings.Contains(name, "Antispam") && name != "Arc-Seal" { // which are base64
				r.meta.MarkFrom(name + ": " + decodeWords(value))
			}
		}
	}
	subject, from := decodeWords(header.Get("Subject")), decodeWords(header.Get("From"))
	sent, err := header.Date()
	if err != nil {
		sent, _ = ParseDate(header.Get("Date"))
	}
	if r.parts == 0 {
		extension, _ := Extension(r.opts.Name)
		r.savedPage = strings.HasPrefix(extension, ".mht") || header.Get("Snapshot-Content-Location") != "" || strings.Contains(from, "Saved by")
		r.meta.Title, r.meta.Publisher = subject, senderName(from)
		r.meta.setDate(sent.UTC(), DatePublished)
	}
	r.leaf(Heading, subject).Level = 1
	if from != "" && !r.savedPage {
		r.declare(r.leaf(Paragraph, "From: "+from), false, MailHeader)
	}
	return r.part(textproto.MIMEHeader(header), message.Body, depth)
}

// senderName returns the name in a From header, else the domain.
func senderName(from string) string {
	name, address, bracketed := strings.Cut(from, "<")
	if name = strings.Trim(name, `" `); bracketed && name != "" {
		return name
	}
	_, domain, _ := strings.Cut(cmp.Or(address, from), "@")
	return strings.TrimRight(domain, "> ")
}

// part reads one part of a mail (RFC 2045 and 2046).
func (r *mailReader) part(header textproto.MIMEHeader, body io.Reader, depth int) error {
	if r.parts++; r.parts > MaxParts {
		return fmt.Errorf("%w of %d for the parts of a mail", ErrLimit, MaxParts)
	} else if depth > maxMailNesting {
		return fmt.Errorf("%w of %d for the nesting of a mail's parts", ErrLimit, maxMailNesting)
	}
	contentType := header.Get("Content-Type")
	kind, parameters, _ := mime.ParseMediaType(contentType)
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	name := decodeWords(cmp.Or(disposition["filename"], parameters["name"]))
	r.meta.MarkFrom(name)
	switch strings.ToLower(strings.TrimSpace(header.Get("Content-Transfer-Encoding"))) {
	case "base64":
		body = base64.NewDecoder(base64.RawStdEncoding, base64Letters{body})
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	}
	switch _, readable := Extension(name); {
	case kind == "multipart/encrypted" || strings.HasSuffix(kind, "pkcs7-mime"):
		return fmt.Errorf("%w (an S/MIME or PGP mail): save its decrypted text", ErrUnsupported)
	case strings.HasPrefix(kind, "multipart/"):
		return r.multipart(kind, multipart.NewReader(body, parameters["boundary"]), depth+1)
	case kind == "message/rfc822":
		return r.message(body, depth+1)
	case r.page != nil, strings.HasPrefix(kind, "image/"), strings.HasSuffix(kind, "-signature"):
		return nil
	case name == "" && (kind == "" || kind == "text/plain" || kind == "text/html"):
		return r.body(header, kind, parameters, body)
	case readable || name == "" && !strings.HasPrefix(kind, "text/"):
		return r.attachment(body, Options{Name: cmp.Or(name, kind), Password: r.opts.Password, ContentType: contentType, depth: depth + 1})
	}
	r.meta.Notes = append(r.meta.Notes, fmt.Sprintf("the attachment %q is not read: it is no document", cmp.Or(name, kind)))
	return nil
}

// base64Letters drops all that is not of the alphabet, as RFC 2045 asks, and the padding.
type base64Letters struct{ io.Reader }

func (b base64Letters) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	return len(slices.DeleteFunc(p[:n], func(c byte) bool { return !ascii.IsAlnum(c) && c != '+' && c != '/' })), err
}

// multipart reads each part. Of alternatives it keeps the last that has text,
// which is the richest, and the markings of all.
func (r *mailReader) multipart(kind string, parts *multipart.Reader, depth int) error {
	outer, chosen := r.builder, newBuilder()
	defer func() { r.builder = outer }()
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { // one that is wrapped means that the file is cut short
			break
		} else if err != nil {
			return err
		}
		if kind == "multipart/alternative" {
			r.builder = newBuilder()
		}
		if err := r.part(part.Header, part, depth); err != nil {
			return err
		}
		// A part that only says "open this in a browser" is no alternative.
		if r.builder != outer && 3*len(r.text) > len(chosen.text) {
			chosen = r.builder
		}
	}
	outer.graft(chosen.content(Document{}))
	return nil
}

// body reads the text that the sender wrote.
func (r *mailReader) body(header textproto.MIMEHeader, kind string, parameters map[string]string, body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	text, err := decode(data, header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if kind != "text/html" {
		if strings.EqualFold(parameters["format"], "flowed") { // RFC 3676
			joint := " "
			if strings.EqualFold(parameters["delsp"], "yes") {
				joint = ""
			}
			text = strings.ReplaceAll(text, " \n", joint)
		}
		if err := checkLines(text); err != nil {
			return err
		}
		return r.add(readText(text, Document{}))
	}
	if r.savedPage {
		address := header.Get("Content-Location")
		if !strings.HasPrefix(address, "http") {
			address = r.opts.URL
		}
		if r.page, err = readHTML(text, address, r.meta.Date); err == nil && r.meta.Title != "" && !strings.Contains(text, "<title") {
			r.page.Title = shorten(oneLine(r.meta.Title), 300)
		}
		return err
	}
	page, err := parseHTML(text)
	if err != nil {
		return err
	}
	r.meta.markFromPage(page)
	return r.add(simplify(page, "").document(Document{})) // all of it: a mail has no menus
}

// attachment reads an attached document. One that cannot be read gets a note.
func (r *mailReader) attachment(body io.Reader, opts Options) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	d, err := Read(r.ctx, bytes.NewReader(data), opts)
	if errors.Is(err, ErrLimit) || r.ctx.Err() != nil {
		return cmp.Or(err, r.ctx.Err())
	} else if err != nil {
		r.meta.Notes = append(r.meta.Notes, fmt.Sprintf("the attachment %q is not read: %v", opts.Name, err))
		return nil
	}
	for _, note := range d.Notes {
		r.meta.Notes = append(r.meta.Notes, opts.Name+": "+note)
	}
	r.declare(r.leaf(Heading, "Attachment: "+opts.Name), false, MailHeader).Level = 1
	if d.DateKind == DatePublished && len(d.sightings) == 0 && d.Date.Before(r.meta.Date) { // an old report is no newer for being forwarded
		d.sightings = []sighting{{d.Root.Span, d.Date}}
	}
	if d.TLP == TLPClear { // a permission, which it cannot give for the mail
		d.TLP = ""
	}
	return r.add(d)
}

// add appends a part that has been read.
func (r *mailReader) add(d *Document) error {
	r.meta.Mark(d.TLP, d.TLPEvidence)
	for range d.Root.All() {
		r.nodes++
	}
	r.graft(d)
	return checkSize(len(r.text), r.nodes/2) // rows are nodes too
}
