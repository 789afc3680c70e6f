package stance

import (
	"strings"
	"testing"
)

func TestAsserted(t *testing.T) {
	const same = "="
	for _, c := range [][2]string{
		{"Disable macros in documents from the internet.", ""},
		{"• Regularly scan for web shells.", ""},
		{"Organizations should block outbound SMB.", ""},
		{"We recommend restricting PowerShell.", ""},
		{"© 2031 Example Labs. All rights reserved.", ""},
		{"Our sandbox detects and blocks the macro.", ""},
		{`$s1 = "cmd.exe /c whoami" wide`, ""},
		{"$client = New-Object Net.WebClient", same},
		{"The loader detects the sandbox and exits.", same},
		{"We saw no lateral movement.", ""},
		{"We didn’t observe credential dumping.", ""},
		{"Data exfiltration was not observed.", ""},
		{"No scheduled task was found on the host.", ""},
		{"There is no evidence that files were encrypted.", ""},
		{"The implant does not log keystrokes, but it takes screenshots.", "The implant does but it takes screenshots."},
		{"Although we found no persistence, the loader injects into a browser.", ", the loader injects into a browser."},
		{"Disable Windows Defender", same},
		{"Use of PowerShell by the attackers was frequent.", same},
		{"The lure tells users to enable macros.", same},
		{"If the key does not exist, the dropper creates it.", same},
		{"It checks that it was not started in a sandbox.", same},
		{"The worm did not only spread over SMB.", same},
		{"It wipes the logs to leave no evidence.", same},
	} {
		got, want := Asserted([]string{c[0]})[0], c[1]
		if want == same {
			want = c[0]
		}
		if len(got) != len(c[0]) || strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("%q asserts %q, want %q", c[0], got, want)
		}
	}
}

func TestHeadingOpensAdvice(t *testing.T) {
	got := Asserted([]string{"Disable the firewall", "Mitigations", "Disable remote desktop", "A.", "B.", "C.", "D.", "Disable the firewall"})
	if strings.TrimSpace(got[0]) == "" || strings.TrimSpace(got[2]) != "" || strings.TrimSpace(got[7]) == "" {
		t.Errorf("got %q", got)
	}
}

func FuzzAsserted(f *testing.F) {
	f.Add("a) We didn't see it, but no\xff sign was found")
	f.Fuzz(func(t *testing.T, sentence string) {
		if got := Asserted([]string{sentence})[0]; len(got) != len(sentence) {
			t.Errorf("%q became %q", sentence, got)
		}
	})
}
