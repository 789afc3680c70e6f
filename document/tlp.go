package document

import (
	"cmp"
	"slices"
	"strings"
)

// Mark raises the document's marking to tlp, for the reason that evidence gives.
// It never loosens it.
func (d *Document) Mark(tlp TLP, evidence string) {
	if tlp.Compare(d.TLP) > 0 {
		d.TLP, d.TLPEvidence = tlp, shorten(oneLine(evidence), 200)
	}
}

// MarkFrom raises the document's marking to any that text states. The text
// belongs to the document without being part of it, such as a file name or tags.
func (d *Document) MarkFrom(text string) { d.markFrom(text, nil) }

// CorrectTLP replaces the marking, even with a looser one or with none. It is
// for a person who has seen that the document was misread.
func (d *Document) CorrectTLP(tlp TLP) {
	d.TLP, d.TLPEvidence, d.TLPCorrected = tlp, "corrected by the user", true
}

// maxWeighed is how many mentions of a level are weighed for an exemption. All
// further ones mark the document: no legend is that long.
const maxWeighed = 5000

// markFrom marks d with each level that text states, unless the mention is
// exempt. The root is that of text's tree, if it has one.
func (d *Document) markFrom(text string, root *Node) {
	var weighed []statement
	mark := func(m tlpMention) {
		if m.tlp.Compare(d.TLP) > 0 {
			before, after := around(text, m.Span, 80)
			d.Mark(m.tlp, before+text[m.Start:m.End]+after)
		}
	}
	add := func(m tlpMention) {
		if len(weighed) < maxWeighed {
			weighed = append(weighed, statementAt(text, m))
		} else {
			mark(m)
		}
	}
	named := false
	for m := range tlpMentions(text) {
		if named = true; m.tlp != "" {
			add(m)
		} else {
			levelsBelow(text, m.Span, add)
		}
	}
	if !named {
		return
	}
	if root != nil {
		for n := range root.All() {
			switch n.Tag {
			case Table:
				levelsInColumns(text, n, add)
			case Margin: // a running header is no part of a legend that it interrupts
				d.MarkFrom(text[n.Start:n.End])
			}
		}
	}
	slices.SortFunc(weighed, func(a, b statement) int { return cmp.Or(a.End-b.End, a.Start-b.Start) })
	weighed = slices.CompactFunc(weighed, func(a, b statement) bool { return a.End == b.End })
	for _, s := range withoutExempt(text, weighed) {
		mark(s.tlpMention)
	}
}

// levelsInColumns finds the bare levels in the columns of a table that are headed by the protocol's name.
func levelsInColumns(text string, table *Node, found func(tlpMention)) {
	headed := map[int]bool{}
	for _, row := range table.Children {
		for i, cell := range row.Children {
			content := text[cell.Start:cell.End]
			if tlp, after := cutColour(strings.TrimLeftFunc(content, isNoLetter)); tlp != "" && headed[i] {
				found(tlpMention{Span{Start: cell.Start, End: cell.End - len(after)}, tlp})
			} else if !headed[i] && len(content) < 60 && namesTLP(content) {
				headed[i] = true
			}
		}
	}
}

// levelsBelow does the same for columns that are only lined up with spaces: it
// finds levels in the lines below a short one that holds the protocol's name.
func levelsBelow(text string, name Span, found func(tlpMention)) {
	before, after := around(text, name, 80)
	at := name.End + len(after) + 1
	if at > len(text) || text[at-1] != '\n' || len(before) == 80 || strings.ContainsAny(before+after, "\t.") {
		return
	}
	for line := range strings.Lines(text[at:]) {
		inColumn := strings.Trim(line, "-=+| \n") == "" // a rule
		for i := 0; i < len(line) && len(line) < 300 && !inColumn && !namesTLP(line); i++ {
			if i > 0 && !strings.ContainsRune(" |,;", rune(line[i-1])) {
				continue
			}
			tlp, rest := cutColour(line[i:])
			colour := line[i : len(line)-len(rest)]
			if inColumn = tlp != "" && (colour == strings.ToUpper(colour) || after == "" && strings.TrimSpace(rest) == ""); inColumn {
				found(tlpMention{Span{Start: at + i, End: at + i + len(colour)}, tlp})
			}
		}
		if at += len(line); !inColumn {
			return
		}
	}
}

// around returns what stands before and after s in its line, up to so many bytes of each.
func around(text string, s Span, reach int) (before, after string) {
	before = text[max(0, s.Start-reach):s.Start]
	after, _, _ = strings.Cut(text[s.End:min(len(text), s.End+reach)], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}
