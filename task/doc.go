// Package task puts heads on an encoder, and trains them.
//
// A [Classifier] labels a text, a pair of texts or given spans. A [Tagger] finds
// spans, and a [Relater] links them. A [Model] is an encoder with any number of
// these, which share one pass over the text. An [Index] finds nearest vectors.
//
// Most users need [Load] for a model from Hugging Face, or [New] and
// [Model.Train] for their own, and then [Model.Predict]. [Model.Save] writes a
// folder that transformers loads too. Given a [Model.Graph], every head reads
// sentence trees, as in K-BERT.
//
// Offsets count bytes of UTF-8. A text of any length is read in windows.
package task
