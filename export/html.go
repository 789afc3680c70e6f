package export

import (
	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
)

type htmlEncoder struct {
	*Writer
	all []*ctimill.Report
}

func (e *htmlEncoder) add(r *ctimill.Report) error {
	e.all = append(e.all, r)
	return nil
}

func (e *htmlEncoder) close() error { return view.WriteFile(e.out, e.all, e.tlp) }
