package english

import (
	"strings"
	"testing"
)

func TestHas(t *testing.T) {
	for word := range strings.FieldsSeq(words) {
		if !Has(word) || Has(word+"_") {
			t.Fatalf("wrong answer for %q, or for it with an underscore", word)
		}
	}
	for word, want := range map[string]bool{"running": true, "Paris": true, "paris": false, "mimikatz": false, "": false, "a\nb": false} {
		if Has(word) != want {
			t.Errorf("Has(%q) = %v", word, !want)
		}
	}
}
