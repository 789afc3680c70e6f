package view

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/spool"
)

// A Page is an HTML file of any number of reports that loads nothing and runs no
// script. It keeps at most one report in memory. The zero value is an empty page.
type Page struct {
	templates      *template.Template
	reports        int
	first          *ctimill.Report // held until it is known whether it is alone
	contents, body spool.Buffer
}

// Add adds a report.
func (p *Page) Add(r *ctimill.Report) error {
	if p.reports++; p.reports == 1 {
		p.first = r
		return nil
	}
	if first := p.first; first != nil {
		p.first = nil
		if err := p.render(first, 1); err != nil {
			return err
		}
	}
	return p.render(r, p.reports)
}

func (p *Page) render(r *ctimill.Report, number int) error {
	report := &Report{Report: r, prefix: fmt.Sprintf("r%d-", number)}
	return cmp.Or(p.execute(&p.contents, "entry", report), p.execute(&p.body, "report", report))
}

func (p *Page) execute(w io.Writer, name string, data any) error {
	if p.templates == nil {
		p.templates = Templates()
	}
	return p.templates.ExecuteTemplate(w, name, data)
}

// Finish writes the page, under the marking of all its reports.
func (p *Page) Finish(w io.Writer, marking document.TLP) error {
	defer p.contents.Close()
	defer p.body.Close()
	sum := sha256.Sum256([]byte(Style))
	head := struct {
		Title, Policy string
		TLP           document.TLP
		Style         template.CSS
		Alone         bool
	}{
		Title: Count(p.reports, "report"), TLP: marking, Style: template.CSS(Style),
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	}
	if p.first != nil {
		head.Title, head.Alone = Title(p.first), true
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	err := p.execute(out, "head", head)
	if head.Alone {
		err = cmp.Or(err, p.execute(out, "report", &Report{Report: p.first}))
	} else {
		_, _ = out.WriteString("<nav class=\"contents\" aria-label=\"Reports\"><ol>\n")
		_, contentsErr := p.contents.WriteTo(out)
		_, _ = out.WriteString("</ol></nav>\n")
		_, bodyErr := p.body.WriteTo(out)
		err = cmp.Or(err, contentsErr, bodyErr)
	}
	_, _ = out.WriteString("</main>\n</body>\n</html>\n")
	return cmp.Or(err, out.Flush())
}
