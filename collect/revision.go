package collect

import (
	"bytes"
	"context"
	"strings"

	"github.com/ctimill/ctimill/document"
)

// supersedes reports whether a page's new text may take the place of the saved
// article, whose bytes are body. A revision keeps the article's words. What
// does not is a teaser, a challenge or a notice, in whatever language.
func supersedes(ctx context.Context, threat bool, text string, saved *record, body []byte) bool {
	d, err := document.Read(ctx, bytes.NewReader(body), document.Options{Name: saved.path, URL: saved.URL, ContentType: saved.ContentType})
	if err != nil { // a PDF without text gives way only to one with text
		return ctx.Err() == nil && len(text) >= maxNotice
	}
	wasNotice := len(d.Text) < maxNotice && len(text) >= maxNotice && (threat || !saved.Threat)
	return saved.Wall || wasNotice || keepsText(d.Text, text)
}

// keepsText reports whether revised still has five sixths of the earlier text.
// A short text may lose more, up to a sentence or half of itself.
func keepsText(earlier, revised string) bool {
	const (
		shingle  = 12  // bytes: about two words, in any script
		sentence = 150 // bytes
	)
	earlier, revised = strings.Join(strings.Fields(earlier), " "), strings.Join(strings.Fields(revised), " ")
	missing := make(map[string]int)
	for i := 0; i+shingle <= len(earlier); i += shingle {
		missing[earlier[i:i+shingle]] += shingle
	}
	for i := 0; i+shingle <= len(revised); i++ {
		delete(missing, revised[i:i+shingle])
	}
	lost := 0
	for _, size := range missing {
		lost += size
	}
	return lost <= max(len(earlier)/6, min(sentence, len(earlier)/2))
}
