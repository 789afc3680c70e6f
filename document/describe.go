package document

import "strings"

func (d *Document) describe() {
	if d.Title == "" {
		d.Title, _, _ = strings.Cut(d.Text[:min(len(d.Text), 200)], "\n")
	}
}
