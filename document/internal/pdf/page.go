package pdf

// A Page is what one page shows. Lengths are in points, and y grows downwards.
type Page struct {
	Box    Box
	Glyphs []Glyph // in the order of drawing
	Rules  []Box   // upright lines and edges of areas; each has no width or no height
	Links  []Link

	Damaged bool // whether some of what the page needs is missing or corrupt
}

// Rules and links only help to lay text out, so those past these counts are ignored.
const (
	maxRules = 20_000
	maxLinks = 1000
)

// A Glyph is one sign on a page. Its place is given on the page turned by
// Angle, so that its text always runs to the right.
type Glyph struct {
	Text        string  // Unknown if the font does not say
	X, Y        float32 // the start of its baseline
	Width, Size float32
	Angle       int16 // in degrees, clockwise, from 0 to 359
	Bold, Mono  bool
}

// A Box is an upright rectangle.
type Box struct{ X0, Y0, X1, Y1 float32 }

// A Link is an area that leads to an address.
type Link struct {
	Box
	Target string
}

// Turn returns b as it lies for the glyphs of the given angle, which must be a
// multiple of 90.
func (b Box) Turn(angle int16) Box {
	for range angle / 90 {
		b = Box{b.Y0, -b.X1, b.Y1, -b.X0}
	}
	return b
}

// Unknown is the text of a glyph whose font does not say which character it is.
const Unknown = "\ufffd"

// DropUnknown turns the [Unknown] glyphs into spaces, and reports whether they were text.
// Those that stand alone are taken for icons; one inside a word stays, so that
// the rest is not read as another word.
func (p *Page) DropUnknown() bool {
	lost, run := false, 0
	known := func(i int) bool {
		return i >= 0 && i < len(p.Glyphs) && len(p.Glyphs[i].Text) == 1 && p.Glyphs[i].Text != " "
	}
	touch := func(i int) bool {
		a, b := p.Glyphs[i], p.Glyphs[i+1]
		return a.Y == b.Y && b.X > a.X && b.X-a.X-a.Width < 0.1*a.Size
	}
	for i := range p.Glyphs {
		if p.Glyphs[i].Text != Unknown {
			run = 0
			continue
		}
		run++
		inWord := known(i-1) && touch(i-1) && known(i+1) && touch(i)
		if lost = lost || inWord || run > 1 && touch(i-1); !inWord {
			p.Glyphs[i].Text = " "
		}
	}
	return lost
}
