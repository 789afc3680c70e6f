package ctimill

// Version is the release of ctimill.
const Version = "0.1.0"
