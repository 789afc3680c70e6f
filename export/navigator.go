package export

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
)

// A layer is a file of the ATT&CK Navigator, in its format 4.5.
type layer struct {
	Name        string            `json:"name"`
	Versions    map[string]string `json:"versions"`
	Domain      string            `json:"domain"`
	Description string            `json:"description"`
	Layout      map[string]any    `json:"layout"`
	Gradient    map[string]any    `json:"gradient"`
	Techniques  []*layerTechnique `json:"techniques"`
}

type layerTechnique struct {
	ID      string `json:"techniqueID"`
	Score   int    `json:"score"`
	Comment string `json:"comment,omitempty"`

	reports int
	quotes  []string
}

// layerQuotes is the number of reports that a technique's comment quotes.
const layerQuotes = 3

type navigatorEncoder struct {
	*Writer
	domains  map[string]map[string]*layerTechnique
	seen     map[string]bool
	title    string         // of the last report
	releases map[string]int // of each domain, the newest that a report used
}

func newNavigator(w *Writer) encoder {
	return &navigatorEncoder{Writer: w, domains: map[string]map[string]*layerTechnique{}, seen: map[string]bool{}, releases: map[string]int{}}
}

func (e *navigatorEncoder) add(r *ctimill.Report) error {
	if e.seen[r.SHA256] {
		return nil
	}
	e.seen[r.SHA256], e.title = true, view.Title(r)
	for source, release := range r.Provenance.Knowledge {
		// A bundle that states no release gives its date, which the Navigator would refuse.
		major, _, _ := strings.Cut(release, ".")
		if number, err := strconv.Atoi(major); err == nil && strings.HasPrefix(source, "attack-") {
			domain := strings.TrimPrefix(source, "attack-") + "-attack"
			e.releases[domain] = max(e.releases[domain], number)
		}
	}
	for _, t := range r.Techniques {
		if e.domains[t.Domain] == nil {
			e.domains[t.Domain] = map[string]*layerTechnique{}
		}
		cell := e.domains[t.Domain][t.ID]
		if cell == nil {
			cell = &layerTechnique{ID: t.ID, Score: int(math.Round(100 * t.Score))}
			e.domains[t.Domain][t.ID] = cell
		}
		if cell.reports++; cell.reports <= layerQuotes {
			cell.quotes = append(cell.quotes, view.Join(" ", view.TLP(r.TLP), view.Quote(view.Evidence(t).Text), "("+e.title+")"))
		}
	}
	return nil
}

func (e *navigatorEncoder) close() error {
	domain := e.chooseDomain()
	l := layer{
		Name: e.title, Domain: domain,
		Description: "Techniques that ctimill found. A score is its confidence, in percent.",
		Versions:    map[string]string{"layer": "4.5", "navigator": "5.1.0"},
		Layout:      map[string]any{"layout": "side", "showID": true, "showName": true, "expandedSubtechniques": "annotated"},
		Techniques:  []*layerTechnique{},
	}
	if release := e.releases[domain]; release > 0 {
		l.Versions["attack"] = strconv.Itoa(release)
	}
	top := 100
	if len(e.seen) != 1 {
		l.Name, top = view.Count(len(e.seen), "report"), 1
		l.Description = "Techniques that ctimill found. A score is the number of reports that describe the technique."
	}
	for _, id := range slices.Sorted(maps.Keys(e.domains[domain])) {
		cell := e.domains[domain][id]
		if len(e.seen) > 1 {
			cell.Score, top = cell.reports, max(top, cell.reports)
		}
		cell.Comment = strings.Join(cell.quotes, "\n\n")
		if more := cell.reports - len(cell.quotes); more > 0 {
			cell.Comment += fmt.Sprintf("\n\nand %d more", more)
		}
		l.Techniques = append(l.Techniques, cell)
	}
	l.Name = view.Join(" ", view.TLP(e.gate.Marking()), l.Name)
	l.Gradient = map[string]any{"colors": []string{"#fff3d6", "#e8590c"}, "minValue": 0, "maxValue": top}
	return terminal.WriteJSON(e.out, l)
}

// chooseDomain returns the layer's one domain, and tells of the others.
func (e *navigatorEncoder) chooseDomain() string {
	domains := slices.Sorted(maps.Keys(e.domains))
	chosen := cmp.Or(e.opts.LayerDomain, "enterprise-attack")
	for _, d := range domains {
		if e.opts.LayerDomain == "" && len(e.domains[d]) > len(e.domains[chosen]) {
			chosen = d
		}
	}
	for _, d := range domains {
		if d != chosen {
			e.notice("a layer has one domain: --layer-domain %s gives another %s",
				strings.TrimSuffix(d, "-attack"), view.Count(len(e.domains[d]), "technique"))
		}
	}
	return chosen
}
