"""Prints the ids and byte offsets that Hugging Face tokenizers gives.

    python make_tokens.py ENCODER_DIR < texts.json

The input is a JSON list of strings. The output has a line for each: a list of
[id, start, end]. The names of special tokens count as ordinary text.
"""
import itertools
import json
import sys
import unicodedata
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.normalizers import NFC


def modern_span(text, start, end):
    """Trims spaces off a span of ModernBERT's, as RoBERTa's tokenizer does itself,
    and takes in the accents that were composed with its last letter."""
    while end < len(text) and len(unicodedata.normalize("NFC", text[end - 1:end + 1])) == 1:
        end += 1
    start = end - len(text[start:end].lstrip(" "))
    return start, start + len(text[start:end].rstrip(" "))


def write_tokens(folder, texts, out):
    tokenizer = Tokenizer.from_file(str(Path(folder) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    is_modern = isinstance(tokenizer.normalizer, NFC)
    for text in texts:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        byte = [0, *itertools.accumulate(len(char.encode()) for char in text)]
        spans = [modern_span(text, *span) for span in encoding.offsets] if is_modern else encoding.offsets
        tokens = [[id, byte[start], byte[end]] for id, (start, end) in zip(encoding.ids, spans)]
        print(json.dumps(tokens, separators=(",", ":")), file=out)


if __name__ == "__main__":
    write_tokens(sys.argv[1], json.load(sys.stdin.buffer), sys.stdout)
