// Package action finds threat actions and ATT&CK techniques in the sentences of
// a report, by the method of the K-CTIAA paper.
//
// Most users need [NewTagger] and [Tagger.Tag]. Each sentence is generalised,
// gets branches of knowledge from the graph, and goes through the encoder once.
// One head tags verbs, entities and modifiers and relates them; another scores
// techniques. The head's scores, the similarity to each technique's description
// and a lexical model are joined into calibrated probabilities, first for the
// sentence and then for the report.
//
// [Train] makes a [Model] from the rows that [ReadDataset] reads, and
// [Tagger.TagRows] with a [Metric] measures one.
package action
