// Package linking says which indicators link reports, for the store and for Neo4j alike.
package linking

import (
	"regexp"
	"strings"

	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

var sinkhole = regexp.MustCompile(`(?i)sink-?hol`)

// Weak reports whether unrelated attacks are apt to share an indicator: a CVE,
// the name of a file or registry key, an IP address said to be a sinkhole, or a
// domain as short as "l.com", which is the end of a name that a line break cut. A
// sinkholed domain is not weak, since the attacker chose it.
func Weak(in hbksl.Indicator) bool {
	if in.Type == ioc.Domain {
		return strings.Count(in.Value, ".") == 1 && strings.Index(in.Value, ".") <= 2
	}
	if in.Type == ioc.IPv4 || in.Type == ioc.IPv6 || in.Type == ioc.CIDR {
		return sinkhole.MatchString(in.Evidence.Text)
	}
	return !in.Type.Network() && !in.Type.Hash() && !in.Type.Wallet()
}
