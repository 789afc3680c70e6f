// Package builtin holds the knowledge graph and the trained models that are
// compiled into ctimill. Each is a plain file in this folder.
package builtin
