package builtin

import _ "embed"

// docs/training.md has the command that makes this file.
//
//go:embed techniques.safetensors
var techniques []byte

// Techniques returns the model of threat actions and techniques, for package
// action's ParseModel. The bytes are shared and must not be changed.
func Techniques() []byte { return techniques }
