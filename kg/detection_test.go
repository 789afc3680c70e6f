package kg_test

import (
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestDetections(t *testing.T) {
	want := []kg.Detection{{ID: "DET9001", Name: "Vault Watch", Technique: "T9001.001", Analytics: []kg.Analytic{
		{
			ID: "AN9001", Platforms: []string{"Windows"}, Description: "See who opens vaultd.",
			Logs: []kg.Log{{Source: "WinEventLog:Sysmon", Component: "Process Access", Events: []string{"10", "8"}}},
		},
		{
			ID: "AN9002", Platforms: []string{"Linux"},
			Logs: []kg.Log{{Source: "auditd:SYSCALL", Events: []string{"ptrace", "open"}}, {Source: "linux:syslog"}, {Source: "vault:log"}},
		},
	}}}
	g := open(t, sampleFiles...)
	facts := g.Facts()
	equal(t, "by a revoked id", g.Detections("T9002"), want)
	want[0].Analytics[0].Description = ""
	equal(t, "as facts", facts.Detections("T9001.001"), want)
	equal(t, "of the parent", len(g.Detections("T9001")), 0)
}
