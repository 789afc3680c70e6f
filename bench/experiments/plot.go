package main

import (
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

// bars are points with vertical intervals.
type bars struct {
	plotter.XYs
	plotter.YErrors
}

func (b *bars) add(x float64, e estimate) {
	b.XYs = append(b.XYs, plotter.XY{X: x, Y: e.value})
	b.YErrors = append(b.YErrors, struct{ Low, High float64 }{e.value - e.low, e.high - e.value})
}

func (b *bars) panel(title, x, y string) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.Padding = 4 * vg.Millimeter
	dots, err := plotter.NewScatter(b)
	if err != nil {
		return nil, err
	}
	intervals, err := plotter.NewYErrorBars(b)
	if err != nil {
		return nil, err
	}
	dots.Shape = draw.CircleGlyph{}
	p.Add(plotter.NewGrid(), intervals, dots)
	return p, nil
}

// writePlot draws each variant's gain over plain BERT beside F1 against the
// pruning threshold. With results for neither, it writes nothing.
func writePlot(path string, all group) error {
	m := measure{metric: action.SpanF1}
	var gains, curve bars
	var titles []string
	for _, v := range variants {
		if e, ok := m.gain(all.of(actions, v.name), all.of(actions, plain)); ok {
			gains.add(float64(len(titles)), e)
			titles = append(titles, v.title)
		}
	}
	for _, p := range sweep(all) {
		curve.add(p.threshold, m.estimate(group{p.result}))
	}
	var panels []*plot.Plot
	if len(titles) > 0 {
		p, err := gains.panel("Knowledge on MalwareTextDB, with 95% intervals", "", "gain in span F1 over plain BERT")
		if err != nil {
			return err
		}
		p.NominalX(titles...)
		p.Add(plotter.NewFunction(func(float64) float64 { return 0 }))
		p.Y.Max = max(p.Y.Max, -p.Y.Min) // no gain lies in the middle, and gets a tick
		p.Y.Min = -p.Y.Max
		panels = append(panels, p)
	}
	if len(curve.XYs) > 1 {
		p, err := curve.panel("Pruning, one seed", "threshold", "span F1")
		if err != nil {
			return err
		}
		panels = append(panels, p)
	}
	if len(panels) == 0 {
		return nil
	}
	const pad = 3 * vg.Millimeter
	image := vgimg.New(vg.Length(len(panels))*18*vg.Centimeter, 10*vg.Centimeter)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 3 * pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, p := range panels {
		p.Draw(tiles.At(draw.New(image), i, 0))
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
		return err
	})
}
