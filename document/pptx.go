package document

import (
	"encoding/xml"

	"golang.org/x/net/html"
)

// readSlides adds each slide of a PPTX file with its speaker's notes, as a page.
func (f *officeFile) readSlides(main string, related []relationship, meta *Document) (*builder, error) {
	targets := map[string]string{}
	for _, r := range related {
		targets[r.id] = r.target
	}
	var slides []string
	err := f.tokens(main, func(token xml.Token) {
		if e, _ := token.(xml.StartElement); e.Name.Local == "sldId" {
			for _, a := range e.Attr {
				if a.Name.Local == "id" && targets[a.Value] != "" { // the other id is a number
					slides, f.nodes = append(slides, targets[a.Value]), f.nodes+1
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	s := simplifier{builder: newBuilder()}
	for _, part := range slides {
		slide := &html.Node{Type: html.DocumentNode}
		if err := f.convertWith(part, slide, "notesSlide"); err != nil {
			return nil, err
		}
		if err := f.markFromRelated(part, meta); err != nil {
			return nil, err
		}
		meta.markFromPage(slide)
		start := len(s.text)
		s.children(slide)
		s.endLoose()
		meta.Pages = append(meta.Pages, Span{Start: start, End: len(s.text)})
	}
	return s.builder, nil
}
