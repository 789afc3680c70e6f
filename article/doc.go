// Package article says what an article is about, and whether it describes a
// threat.
//
// [Topics] gives its topic words and [Summary] its most telling sentences. A
// [Classifier] tells threat articles, which give technical details of an
// attack, malware or campaign, from the rest of what security blogs publish;
// [Train] fits one and [CrossValidate] measures it. The package follows section
// 4.3 of the GCO paper, and expects English.
package article
