package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
)

type mispTag struct {
	Name string `json:"name"`
}

// galaxyTag names a cluster of one of MISP's stock galaxies.
func galaxyTag(galaxy, cluster string) mispTag { return machineTag("misp-galaxy", galaxy, cluster) }

// ownTag names what those galaxies have no cluster for.
func ownTag(kind, name string) mispTag { return machineTag("ctimill", kind, name) }

func machineTag(namespace, predicate, value string) mispTag {
	value = view.Shorten(strings.ReplaceAll(narrowText(terminal.Line(value)), `"`, "'"), 200)
	return mispTag{fmt.Sprintf(`%s:%s="%s"`, namespace, predicate, value)}
}

// mispTags returns the marking and the brief. On an event a name reads as an
// attribution, so those that are only mentioned get no tag.
func mispTags(r *ctimill.Report) []mispTag {
	tags := []mispTag{}
	add := func(tag mispTag) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	if r.TLP != "" {
		add(mispTag{"tlp:" + string(r.TLP)})
	}
	for _, n := range view.Involved(r) {
		add(entityTag(n))
	}
	for _, t := range r.Targets {
		add(targetTag(t))
	}
	for _, t := range r.Techniques {
		add(techniqueTag(t))
	}
	return tags
}

var attackGalaxies = map[ctimill.EntityType]string{
	ctimill.Group:   "mitre-intrusion-set",
	ctimill.Malware: "mitre-malware",
	ctimill.Tool:    "mitre-tool",
}

func entityTag(n ctimill.Entity) mispTag {
	name := cmp.Or(n.KnownAs, n.Name)
	if galaxy, ok := attackGalaxies[n.Type]; ok && attackURL(n.ID) != "" {
		return galaxyTag(galaxy, name+" - "+n.ID)
	}
	if galaxy := catalogued()[n.ID].galaxy; galaxy != "" {
		return galaxyTag(galaxy, name)
	}
	return ownTag(string(n.Type), name)
}

// mispSectors gives the cluster of the galaxy "sector" for the terms of STIX that have one.
var mispSectors = map[string]string{
	"aerospace": "Aerospace", "agriculture": "Agriculture", "automotive": "Automotive", "chemical": "Chemical",
	"commercial": "Trade", "communications": "News - Media", "construction": "Construction", "defense": "Defense",
	"education": "Education", "energy": "Energy", "entertainment": "Entertainment", "financial-services": "Finance",
	"government": "Government, Administration", "government-local": "Government, Administration",
	"government-national": "Government, Administration", "government-public-services": "Government, Administration",
	"government-regional": "Government, Administration", "healthcare": "Health", "hospitality-leisure": "Hospitality",
	"infrastructure": "Infrastructure", "insurance": "Insurance", "manufacturing": "Manufacturing", "mining": "Mining",
	"non-profit": "Non-profit organisation", "pharmaceuticals": "Pharmacy", "retail": "Retail", "technology": "Technology",
	"telecommunications": "Telecoms", "transportation": "Transport", "water": "Water",
}

// mispCountries gives the clusters of the galaxy "target-information" whose names are not ours.
var mispCountries = map[string]string{
	"CI": "Ivory Coast", "CV": "Cape Verde", "CZ": "Czech Republic", "MO": "Macau", "ST": "Sao Tome and Principe",
	"SZ": "Swaziland", "TL": "East Timor", "TR": "Turkey", "VA": "Vatican",
}

func targetTag(t ctimill.Target) mispTag {
	if t.Type == ctimill.Country {
		return galaxyTag("target-information", cmp.Or(mispCountries[t.Value], t.Name))
	}
	if cluster, ok := mispSectors[t.Value]; ok {
		return galaxyTag("sector", cluster)
	}
	return ownTag("sector", t.Value)
}

// MISP's galaxy of ICS techniques is their first release, by name alone. It has
// the ids up to lastICSCluster, but for those that icsClusters maps to nothing.
const lastICSCluster = "T0885"

var icsClusters = map[string]string{
	"T0821": "", "T0832": "", "T0834": "", "T0837": "", "T0864": "",
	"T0830": "Man in the Middle", "T0848": "Rogue Master Device", "T0858": "Utilize/Change Operating Mode", "T0867": "Remote File Copy",
	"T1693.001": "System Firmware", "T1693.002": "Module Firmware", "T1694.001": "Default Credentials",
}

func techniqueTag(t ctimill.Technique) mispTag {
	if t.Domain != "ics-attack" {
		return galaxyTag("mitre-attack-pattern", t.Name+" - "+t.ID)
	}
	cluster, listed := icsClusters[t.ID]
	if !listed && t.ID <= lastICSCluster && !strings.Contains(t.ID, ".") {
		cluster = t.Name
	}
	if cluster == "" {
		return ownTag("ics-technique", t.Name+" - "+t.ID)
	}
	return galaxyTag("mitre-ics-techniques", cluster)
}
