// Package ctimill turns threat reports into what a defender can act on: who
// attacked whom with what, indicators of compromise, ATT&CK techniques, and what
// to do about them, each with its evidence.
//
// Most users need two calls. [NewAnalyzer] loads the models once, and
// [Analyzer.Analyze] makes a [Report] of a document, which comes from
// [document.Read] or [document.FromText]. For many files at once, pass
// Analyze to [MapInputs] with [Inputs].
//
// The knowledge graph and the trained models are compiled in. The pretrained
// encoder is not: without it, techniques come from a lexical model, only known
// names are found, and there are no actions. Nothing opens a connection unless
// [Config.Hub] or [InputOptions.Client] allows it.
//
// A report's text is the attacker's as much as the author's. A Report holds it
// as written, and indicators as live values: escape and defang what you show.
//
// Each step is also a package of its own: [document], [article], [hbksl],
// [action], [entity], [advice] and [kg]. Packages export and store take a Report
// further, and bert and task are the machine learning, free of security.
package ctimill
