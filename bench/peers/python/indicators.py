"""Time `ctimill iocs` beside iocsearcher on the same texts, each on one core.

    indicators.py CTIMILL TEXTS.jsonl.gz [--every N]

The figures are CPU seconds. ctimill's include its start, reading and output;
iocsearcher's are those of its search alone.
"""
import argparse
import gzip
import json
import os
import resource
import subprocess
import tempfile
import time

from iocsearcher.searcher import Searcher


def time_ctimill(binary: str, rows: list[bytes]) -> float:
    with tempfile.NamedTemporaryFile(suffix=".jsonl.gz") as file:
        file.write(gzip.compress(b"".join(rows)))
        file.flush()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([binary, "iocs", "--format", "json", file.name], check=True,
                       stdout=subprocess.DEVNULL, env=os.environ | {"GOMAXPROCS": "1"})
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_iocsearcher(texts: list[str]) -> float:
    searcher = Searcher()
    start = time.process_time()
    for text in texts:
        searcher.search_data(text)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ctimill")
    parser.add_argument("texts")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth text")
    args = parser.parse_args()
    with gzip.open(args.texts) as file:
        rows = file.readlines()[::args.every]
    texts = [json.loads(row)["text"] for row in rows]
    ours, theirs = time_ctimill(args.ctimill, rows), time_iocsearcher(texts)
    print(f"{len(texts)} texts, {sum(map(len, texts))} characters: ctimill {ours:.2f} s, iocsearcher {theirs:.2f} s, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
