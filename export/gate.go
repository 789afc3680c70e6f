package export

import (
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
)

// A Gate stands in front of an output. It lets a report through if its readers
// may see it, and remembers what went through and what did not. A [Writer] has
// one. The zero value admits all.
type Gate struct {
	// Max is the strictest marking that passes. An unmarked report always does.
	// If Max is neither empty nor a marking, only unmarked reports pass.
	Max document.TLP

	admitted, withheld int
	marking, traces    document.TLP
}

// Allows reports whether text with a marking may pass.
func (g Gate) Allows(marking document.TLP) bool {
	return g.Max == "" || marking == "" || slices.Contains(document.TLPLevels(), g.Max) && marking.Compare(g.Max) <= 0
}

// Admit is [Gate.Allows] for a report that is written if it passes.
func (g *Gate) Admit(marking document.TLP) bool {
	if !g.Allows(marking) {
		g.withheld++
		return false
	}
	if g.admitted++; g.admitted == 1 {
		g.marking = marking
	}
	g.marking = g.marking.Combine(marking)
	return true
}

// admitTrace is [Gate.Allows] for what is left of a report, such as a rejected
// value. It is no report to count, but its marking binds the output.
func (g *Gate) admitTrace(marking document.TLP) bool {
	if g.Allows(marking) && Restricted(marking) {
		g.traces = g.traces.Stricter(marking)
	}
	return g.Allows(marking)
}

// Counts returns how many reports passed, and how many did not.
func (g Gate) Counts() (admitted, withheld int) { return g.admitted, g.withheld }

// Marking returns that of an output which holds all that passed.
func (g Gate) Marking() document.TLP { return g.marking.Stricter(g.traces) }

// Notice tells the user what was left out. It is empty if nothing was.
func (g Gate) Notice() string {
	if g.withheld == 0 {
		return ""
	}
	return fmt.Sprintf("left out %s marked stricter than %s", view.Count(g.withheld, "report"), view.TLP(g.Max))
}

// Restricted reports whether a marking keeps text from the public.
func Restricted(marking document.TLP) bool { return marking.Compare(document.TLPClear) > 0 }
