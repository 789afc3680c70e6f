package export

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// TestReceiversLoadTheExports holds the outputs to OASIS's validator,
// python-stix2, PyMISP and mitreattack-python.
func TestReceiversLoadTheExports(t *testing.T) {
	python := testenv.Python(t)
	analyzer, err := ctimill.NewAnalyzer(t.Context(), ctimill.Config{Encoder: ctimill.NoEncoder})
	if err != nil {
		t.Fatal(err)
	}
	defer analyzer.Close()
	var analysed []*ctimill.Report
	for r, err := range ctimill.MapInputs(t.Context(), ctimill.Inputs([]string{"../examples/report.md"}, ctimill.InputOptions{}), 1, analyzer.Analyze) {
		if err != nil {
			t.Fatal(err)
		}
		analysed = append(analysed, r)
	}

	odd := sample(hostileText, 400, document.TLPAmberStrict)
	for kind, value := range map[ioc.Type]string{
		ioc.URL: `http://a.example/'\"`, ioc.IPv4: "192.0.2.1", ioc.IPv6: "2001:db8::1", ioc.CIDR: "192.0.2.0/24", ioc.Email: "o'x@a.example",
		ioc.MD5: sampleHash[:32], ioc.SHA1: sampleHash[:40], ioc.SHA512: sampleHash + sampleHash, ioc.RegistryKey: `HKCU\Software\X`, ioc.FileName: "a.exe",
		ioc.Mutex: `Global\x`, ioc.Bitcoin: "1BoatSLRHtKNngkdXEeobR76b53LETtpyT", ioc.Ethereum: "0x" + sampleHash[:40], ioc.JA3: sampleHash[:32], ioc.JA4: "t13d1516h2_8daaf6152771_b186095e22b6",
		ioc.Certificate: sampleHash[:40],
	} {
		odd.Indicators = append(odd.Indicators, hbksl.Indicator{Type: kind, Value: value, Kind: hbksl.Proxy})
	}
	odd.Entities = append(odd.Entities, ctimill.Entity{ID: "S0002", Type: ctimill.Tool, Name: "Mimikatz"}, ctimill.Entity{ID: "C0001", Type: ctimill.Campaign, Name: "Frankenstein"})
	// Every relation between any two ends must come out as one that STIX defines.
	odd.Entities = append(odd.Entities, ctimill.Entity{ID: "malware:gnat", Type: ctimill.Malware, Name: "Gnat"})
	for _, source := range []string{"S0002", "C0001", "G0007", "S0251"} {
		for relation, targets := range map[ctimill.Relation][]string{
			ctimill.Uses: {"T1071.001"}, ctimill.Targets: {"CZ", "energy"}, ctimill.Exploits: {"CVE-2023-38831"},
			ctimill.Drops: {"malware:gnat"}, ctimill.Downloads: {"S0002"}, ctimill.AttributedTo: {"G0007"}, ctimill.VariantOf: {"malware:gnat"},
		} {
			for _, target := range targets {
				odd.Claims = append(odd.Claims, ctimill.Claim{Source: source, Relation: relation, Target: target, Inferred: true})
			}
		}
	}
	odd.History = &ctimill.History{
		Created: now, Modified: now.Add(time.Hour),
		Withdrawn: []ctimill.Withdrawal{{Key: "a", Type: ioc.Domain, Value: "wrong.example"}, {Key: "b", Type: ioc.Domain}},
		Revoked:   []ctimill.Revocation{{Key: ctimill.IndicatorID(ioc.Domain, "wrong.example", ""), Type: ioc.Domain, Value: "wrong.example", Time: now}},
	}
	for _, kind := range []stix.Type{stix.TypeReport, stix.TypeRelationship, stix.TypeIndicator} {
		odd.History.Revoked = append(odd.History.Revoked, ctimill.Revocation{Key: stix.NewID(kind, "gone"), Time: now})
	}
	empty := &ctimill.Report{SHA256: sampleHash, Analyzed: now}

	args := []string{"testdata/check.py"}
	for name, reports := range map[string][]*ctimill.Report{
		"example": analysed,
		"many":    {odd, empty, sample("Red", 1, document.TLPRed)},
	} {
		for _, format := range []Format{STIX, STIX20, MISP, Navigator} {
			out, _ := write(t, format, Options{}, reports...)
			path := filepath.Join(t.TempDir(), name+format.Extension())
			if err := os.WriteFile(path, []byte(out), 0o600); err != nil {
				t.Fatal(err)
			}
			args = append(args, path)
		}
	}
	if out, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
