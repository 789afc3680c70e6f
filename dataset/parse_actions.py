#!/usr/bin/env python3
"""Label subject, verb and object in sentences that describe an attack, with spaCy's parser.

Reads and writes the rows of docs/datasets.md. A row with a non-empty `techniques`
gets Action, Entity and Modifier spans and their relations, in MalwareTextDB's scheme; any
other row gets none. The labels are model-labelled, and free of MalwareTextDB's terms.

    parse_actions.py < rows.jsonl > labelled.jsonl

Needs: spacy 3.8, spacy-model-en_core_web_sm (MIT)
"""
import json
import sys

import spacy

# Verbs of reporting, judging and being: what the author does, not the attacker.
NOT_ACTIONS = set(
    "be have do say see observe believe assess note report show describe suggest indicate appear seem "
    "know call name dub follow include base consist suspect conclude mention discuss recommend attribute "
    "think mean look refer consider accord detail present associate relate remain become continue "
    "attempt try allow illustrate demonstrate track analyze publish".split()
)
AUTHORS = {"we", "i", "you", "researcher", "analyst", "figure", "table"}
MODIFIERS = {"to", "from", "via", "into", "with", "on", "in", "through", "as", "over", "for", "by", "onto", "within"}


def phrase(head):
    """The noun phrase around head, without its article; a trailing 'of' phrase belongs to it."""
    left = [t.left_edge.i for t in head.lefts if t.dep_ in ("compound", "amod", "nmod", "poss", "nummod")]
    start, end = min(left, default=head.i), head.i
    for child in head.rights:
        if child.lower_ == "of" and child.i == end + 1:
            end = max((t.i for t in child.rights if t.dep_ == "pobj"), default=end)
    return head.doc[start:end + 1]


def subject(verb):
    for _ in range(4):
        for child in verb.children:
            if child.dep_ == "nsubj":
                return verb.head if verb.dep_ == "relcl" and child.tag_ in ("WDT", "WP") else child
            if child.dep_ == "nsubjpass":
                return None
        if verb.dep_ not in ("conj", "xcomp", "advcl"):
            return None
        verb = verb.head
    return None


def label(doc):
    spans, relations = [], []

    def add(span, kind):
        """Index of the span, or None where it would overlap another."""
        for i, (other, other_kind) in enumerate(spans):
            if span.start < other.end and other.start < span.end:
                return i if other_kind == kind and other.end == span.end else None
        spans.append((span, kind))
        return len(spans) - 1

    def link(kind, source, target):
        if source is not None and target is not None:
            relations.append({"type": kind, "from": source, "to": target})

    for verb in doc:
        if verb.pos_ != "VERB" or not verb.is_alpha or verb.dep_ in ("amod", "compound") or verb.lemma_.lower() in NOT_ACTIONS:
            continue
        actor = subject(verb)
        if actor is not None and actor.lemma_.lower() in AUTHORS:
            continue
        objects = [c for c in verb.children if c.dep_ in ("dobj", "nsubjpass") and c.tag_ not in ("WDT", "WP")]
        objects = objects or [c for v in verb.conjuncts if v.i in (verb.i + 2, verb.i + 3) for c in v.rights if c.dep_ == "dobj"]
        places = [(p, o) for p in verb.rights if p.dep_ in ("prep", "dative") and p.lower_ in MODIFIERS for o in p.rights if o.dep_ == "pobj"]
        if not objects and (not places or verb.dep_ == "acl"):
            continue
        action = add(doc[verb.i:verb.i + 1], "Action")
        if actor is not None:
            link("SubjAction", add(phrase(actor), "Entity"), action)
        for head in objects:
            for each in (head, *(c for c in head.conjuncts if c.pos_ in ("NOUN", "PROPN"))):
                link("ActionObj", action, add(phrase(each), "Entity"))
        for preposition, place in places:
            modifier = add(doc[preposition.i:preposition.i + 1], "Modifier")
            link("ActionMod", action, modifier)
            link("ModObj", modifier, add(phrase(place), "Entity"))
    return spans, relations


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")
    rows = [json.loads(line) for line in sys.stdin.buffer if line.strip()]
    parser = spacy.load("en_core_web_sm", disable=["ner"])
    for row, doc in zip(rows, parser.pipe(r["text"] if r.get("techniques") else "" for r in rows)):
        spans, relations = label(doc)
        offset = lambda i: len(row["text"][:i].encode())
        out = {"doc": row["doc"], "text": row["text"], "relations": relations,
               "spans": [{"start": offset(s.start_char), "end": offset(s.end_char), "label": kind} for s, kind in spans]}
        print(json.dumps(out, ensure_ascii=False))


if __name__ == "__main__":
    main()
