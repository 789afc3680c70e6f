package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
)

var types = []ioc.Type{ioc.Domain, ioc.IPv4, ioc.IPv6, ioc.CIDR, ioc.URL, ioc.Email, ioc.SHA256, ioc.SHA512, ioc.SHA1, ioc.MD5, ioc.CVE}

// CompareTypes orders the types of indicators as lists show them: addresses,
// hashes, CVEs, and then the rest.
func CompareTypes(a, b ioc.Type) int {
	return cmp.Or(cmp.Compare(uint(slices.Index(types, a)), uint(slices.Index(types, b))), cmp.Compare(a, b))
}

// tacticName returns the name of a tactic, given its short name.
func tacticName(short string) string {
	if short == "" {
		return ""
	}
	return strings.ToUpper(short[:1]) + strings.ReplaceAll(short[1:], "-", " ")
}

// firstTactic returns the short name of a technique's earliest tactic.
func firstTactic(t ctimill.Technique) string {
	if len(t.Tactics) == 0 {
		return ""
	}
	return slices.MinFunc(t.Tactics, kg.CompareTactics)
}

// byTactic returns the techniques in the order of an attack.
func byTactic(techniques []ctimill.Technique) []ctimill.Technique {
	return slices.SortedStableFunc(slices.Values(techniques), func(a, b ctimill.Technique) int {
		return kg.CompareTactics(firstTactic(a), firstTactic(b))
	})
}

// byScore returns the techniques with the surest first.
func byScore(techniques []ctimill.Technique) []ctimill.Technique {
	return slices.SortedStableFunc(slices.Values(techniques), func(a, b ctimill.Technique) int { return cmp.Compare(b.Score, a.Score) })
}

// byType returns the indicators with those of one type together.
func byType(indicators []hbksl.Indicator) []hbksl.Indicator {
	order := func(a, b hbksl.Indicator) int { return CompareTypes(a.Type, b.Type) }
	if !slices.IsSortedFunc(indicators, order) {
		indicators = slices.Clone(indicators)
		slices.SortStableFunc(indicators, order)
	}
	return indicators
}
