package ctimill

import (
	"context"
	"iter"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
)

// An Input is one document that has not been read yet.
type Input = input.Input

// InputOptions configure [Inputs]. The zero value reads files and folders.
type InputOptions = input.Options

// Inputs yields the documents that names stand for, as [input.All] does: files,
// folders, URLs and "-".
func Inputs(names []string, opts InputOptions) iter.Seq[Input] { return input.All(names, opts) }

// MapInputs reads each input and calls f on it, on up to workers goroutines,
// and yields the results in order, as [input.Map] does.
func MapInputs[T any](ctx context.Context, inputs iter.Seq[Input], workers int,
	f func(ctx context.Context, source string, d *document.Document) (T, error),
) iter.Seq2[T, error] {
	return input.Map(ctx, inputs, workers, f)
}
