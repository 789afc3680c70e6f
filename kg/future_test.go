package kg_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestBundleOfALaterRelease(t *testing.T) {
	const additions = `"objects": [
		{"type": "x-mitre-playbook", "id": "x-mitre-playbook--later1", "name": {"en": "New"}, "aliases": "one", "revoked": "no", "x_mitre_version": 2,
			"external_references": [{"source_name": "mitre-attack", "external_id": "PB0001"}]},
		{"type": "x-mitre-tactic", "id": "x-mitre-tactic--later1", "name": "Influence", "x_mitre_shortname": "influence",
			"external_references": [{"source_name": "mitre-attack", "external_id": "TA0999"}]},
		{"type": "attack-pattern", "id": "attack-pattern--later1", "name": "Novel Trick", "x_mitre_novelty": {"a": [1]}, "x_mitre_domains": ["enterprise-attack", "space-attack"],
			"kill_chain_phases": [{"kill_chain_name": "mitre-attack", "phase_name": "influence"}, {"kill_chain_name": "mitre-attack", "phase_name": "undefined"}],
			"external_references": [{"source_name": "mitre-attack", "external_id": "T1999"}]},
		{"type": "attack-pattern", "id": "attack-pattern--later2", "name": "Orbit Change", "x_mitre_domains": ["space-attack"],
			"external_references": [{"source_name": "mitre-attack", "external_id": "T2999"}]},
		{"type": "relationship", "id": "relationship--later1", "relationship_type": "rehearses", "source_ref": "x-mitre-playbook--later1", "target_ref": "attack-pattern--later1"},`
	bundle := strings.Replace(string(contents(t, "testdata/enterprise-attack.json")), `"objects": [`, additions, 1)
	sources, err := kg.Read("enterprise-attack-20.0.json", strings.NewReader(bundle))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "later.kg")
	if err := kg.New(sources...).Save(path); err != nil {
		t.Fatal(err)
	}
	g := open(t, path)
	equal(t, "the new technique's tactics", ids(g.Tails("T1999", kg.Achieves)), "TA0999")
	equal(t, "techniques", len(g.Entities(kg.Technique)), len(open(t, "testdata/enterprise-attack.json").Entities(kg.Technique))+2)
}
