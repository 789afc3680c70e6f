package builtin

import (
	_ "embed"
	"sync"

	"github.com/ctimill/ctimill/article"
)

// docs/classifier.md has the command that makes this file.
//
//go:embed classifier.safetensors
var classifierFile []byte

// Classifier returns the default classifier of threat articles. The first call
// decodes it, and all calls share the result.
func Classifier() *article.Classifier { return classifier() }

var classifier = sync.OnceValue(func() *article.Classifier {
	c, err := article.LoadClassifier(classifierFile)
	if err != nil {
		panic("builtin: classifier.safetensors: " + err.Error())
	}
	return c
})
