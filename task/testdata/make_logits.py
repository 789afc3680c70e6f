"""Writes logits.json: what transformers makes of three public models, and of the toys that package task saved."""
import json

import torch
from transformers import AutoModelForSequenceClassification as Sequence, AutoModelForTokenClassification as Token, AutoTokenizer

TEXTS = [["Ada Lovelace lives in Oslo and works for the U.N."], ["a good film, if a little long"]]
PAIRS = [["how many people live in Oslo?", "Oslo has about 700,000 inhabitants."], ["where is Ada", "a good film"]]
cases = []
for name, kind, inputs in [
    ("dslim/bert-base-NER", Token, TEXTS),
    ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", Sequence, TEXTS),
    ("cross-encoder/ms-marco-MiniLM-L6-v2", Sequence, PAIRS),
    ("names", Token, TEXTS),
    ("sentiment", Sequence, TEXTS),
    ("reranker", Sequence, PAIRS),
]:
    model, loading = kind.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    assert not loading["missing_keys"], loading
    tokenizer = AutoTokenizer.from_pretrained(name)
    with torch.inference_mode():
        logits = [model.eval()(**tokenizer(*texts, return_tensors="pt")).logits.flatten().tolist() for texts in inputs]
    cases.append({"model": name, "inputs": inputs, "logits": [[round(x, 6) for x in row] for row in logits]})
with open("logits.json", "w") as out:
    json.dump(cases, out)
