package export

import (
	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/terminal"
)

type jsonEncoder struct{ *Writer }

func (e jsonEncoder) add(r *ctimill.Report) error { return terminal.WriteJSON(e.out, r) }
func (jsonEncoder) close() error                  { return nil }
