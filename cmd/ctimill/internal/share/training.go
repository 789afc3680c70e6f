package share

import (
	"context"
	"io"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/store"
)

// A markedRow is a row with the marking of the report that it quotes.
type markedRow struct {
	action.Row
	TLP document.TLP `json:"tlp,omitempty"`
}

// WriteTraining writes the verdicts on the selected reports' techniques as rows
// for "ctimill train". It returns the number of rows, and of the reports that
// maxTLP left out.
func WriteTraining(ctx context.Context, w io.Writer, s *store.Store, q store.Query, maxTLP document.TLP) (rows, withheld int, err error) {
	q.Reviewed = true
	for review, err := range s.Reviews(ctx, q) {
		if err != nil {
			return rows, withheld, err
		}
		if !export.Allows(maxTLP, review.Report.TLP) {
			withheld++
			continue
		}
		for _, row := range review.TrainingRows() {
			if err := terminal.WriteJSON(w, markedRow{row, review.Report.TLP}); err != nil {
				return rows, withheld, err
			}
			rows++
		}
	}
	return rows, withheld, nil
}
