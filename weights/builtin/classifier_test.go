package builtin

import (
	"testing"

	"github.com/ctimill/ctimill/document"
)

func TestClassifier(t *testing.T) {
	if len(classifierFile) > 1e6 {
		t.Errorf("the file has %d bytes", len(classifierFile))
	}
	for text, want := range map[string]bool{
		"A new loader spreads through phishing mail. The macro drops a DLL, which decrypts the payload and contacts its C2 server.": true,
		"Join our webinar next week to hear how our customers cut costs with the new release of our award-winning platform.":        false,
	} {
		if got := Classifier().Classify(document.FromText(text)); got.Threat != want {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
