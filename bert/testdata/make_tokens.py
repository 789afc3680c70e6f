"""Prints the ids and byte offsets that Hugging Face tokenizers gives.

    python make_tokens.py ENCODER_DIR < texts.json

The input is a JSON list of strings. The output has a line for each: a list of
[id, start, end]. The names of special tokens count as ordinary text.
"""
import itertools
import json
import sys
from pathlib import Path

from tokenizers import Tokenizer


def write_tokens(folder, texts, out):
    tokenizer = Tokenizer.from_file(str(Path(folder) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    for text in texts:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        byte = [0, *itertools.accumulate(len(char.encode()) for char in text)]
        tokens = [[id, byte[start], byte[end]] for id, (start, end) in zip(encoding.ids, encoding.offsets)]
        print(json.dumps(tokens, separators=(",", ":")), file=out)


if __name__ == "__main__":
    write_tokens(sys.argv[1], json.load(sys.stdin.buffer), sys.stdout)
