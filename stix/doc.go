// Package stix writes bundles of STIX 2.1 or STIX 2.0 objects.
//
// Fill in the object types, give each an id from [NewID], put them in a
// [Bundle] and encode that with encoding/json, or give them to an [Encoder] one
// by one. The objects hold what both
// versions share, and the bundle's [Version] decides how they are written. The
// functions that end in Pattern build indicator patterns from untrusted text.
//
// The package only writes. It covers the objects that an analysis of a threat
// report needs, not the whole standard.
package stix
