package collect

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
)

const (
	maxPDFs   = 5    // to take from one article
	maxNotice = 2000 // bytes of text in a login page, a challenge or a "not found"
)

// take brings one entry into the archive, and queues its PDFs. A failure is the
// entry's own; an error is the archive's.
func (v *visit) take(ctx context.Context, e entry) (failure, err error) {
	u, failure := url.Parse(e.URL)
	if failure != nil {
		return lasting{failure}, nil
	}
	key := keyOf(u)
	s, err := v.archive.look(key, v.source.id, e.Stamp)
	if err != nil {
		return nil, err
	}
	if !s.current || e.Recheck {
		v.requested++
		answer, failure := v.fetcher.get(ctx, request{url: u, validators: s.validators, stay: e.LinkedFrom != ""})
		if failure != nil {
			return failure, nil
		}
		if answer.notModified {
			err = v.archive.confirm(key, v.source.id, e.Stamp)
		} else if r, failure := v.describe(ctx, e, u, answer); failure != nil {
			return lasting{failure}, nil
		} else {
			s.url, s.pdfs = r.URL, r.PDFs
			if failure, err = v.keep(ctx, r, e, answer); failure != nil {
				return failure, nil
			}
		}
	}
	for _, pdf := range s.pdfs {
		v.enqueue(entry{URL: pdf, Date: e.Date, LinkedFrom: s.url})
	}
	return nil, err
}

func (v *visit) keep(ctx context.Context, r *record, e entry, answer *response) (failure, err error) {
	threat := r.Threat // r is the archive's from here on
	outcome, err := v.archive.put(ctx, r, keyOf(answer.url), answer.body, v.source.id, e.Stamp)
	switch {
	case err != nil || outcome == unchanged:
		return nil, err
	case outcome == walled:
		return lasting{errors.New("has the same few words as another page: perhaps it needs a login or JavaScript")}, nil
	case outcome == reduced:
		return lasting{errors.New("lacks much of the saved article, which is kept: perhaps it needs a login or JavaScript. To take the page as it is now, move the saved file away")}, nil
	case outcome == added:
		v.result.New++
	default:
		v.result.Changed++
	}
	if threat {
		v.result.Threats++
	}
	if saved := v.fetcher.opts.Saved; saved != nil {
		saved()
	}
	return nil, nil
}

// describe reads a download, and refuses what is not an article. A PDF is one
// even if it has no text.
func (v *visit) describe(ctx context.Context, e entry, asked *url.URL, answer *response) (*record, error) {
	if isHome(answer.url) && !isHome(asked) {
		return nil, errors.New("redirects to a home page")
	}
	r := &record{
		URL: answer.url.String(), Key: keyOf(asked), SourceType: v.source.Type, ContentType: answer.contentType,
		LinkedFrom: e.LinkedFrom, Fetched: ctimill.Now(), validators: answer.validators,
	}
	d, err := document.Read(ctx, bytes.NewReader(answer.body), document.Options{Name: answer.url.Path, URL: r.URL, ContentType: r.ContentType})
	switch {
	case err != nil && ctx.Err() == nil && bytes.HasPrefix(answer.body, []byte("%PDF-")) && !errors.Is(err, document.ErrDamaged):
		r.Unreadable = err.Error()
		d = &document.Document{Format: document.PDF, SHA256: fmt.Sprintf("%x", sha256.Sum256(answer.body))}
	case err != nil:
		return nil, err
	case d.Format != document.PDF && e.LinkedFrom != "":
		return nil, errors.New("not a PDF")
	case (d.Format == document.Text || d.Format == document.CSV || d.Format == document.Markdown) && !isTextType(r.ContentType):
		return nil, fmt.Errorf("not an article, but %s", r.ContentType)
	default:
		verdict := v.fetcher.opts.Classifier.Classify(d)
		r.Threat, r.Score = verdict.Threat, verdict.Score
	}
	r.Title, r.Publisher, r.Date = cmp.Or(e.Title, d.Title), cmp.Or(v.source.Name, d.Publisher), cmp.Or(e.Date, d.Date)
	if e.Date.IsZero() {
		r.DateKind = d.DateKind
	}
	d.MarkFrom(e.Title)
	r.marked = export.Restricted(d.TLP)
	r.SHA256, r.TextHash = d.SHA256, shortHash(cmp.Or(d.Text, d.SHA256))
	r.path, r.text = fileName(answer.url, r.Key)+extensions[d.Format], d.Text
	if d.Format != document.PDF {
		r.PDFs, r.brief = linkedPDFs(d, answer.url), len(d.Text) < maxNotice
	}
	return r, nil
}

func isTextType(contentType string) bool {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return slices.Contains([]string{"", "text/plain", "text/markdown", "text/html"}, strings.TrimSpace(media))
}

// linkedPDFs returns the PDFs on the article's own site that its text links to.
// No other address in an article is ever contacted.
func linkedPDFs(d *document.Document, page *url.URL) (pdfs []string) {
	for _, link := range d.Links {
		u := resolve(page, link.Target)
		if u != nil && len(pdfs) < maxPDFs && strings.HasSuffix(strings.ToLower(u.Path), ".pdf") && sameSite(u, page) && !slices.Contains(pdfs, u.String()) {
			pdfs = append(pdfs, u.String())
		}
	}
	return pdfs
}
