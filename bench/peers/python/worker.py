"""The worker's side of the exchange that ../worker.go describes."""
import json
import sys
import time

import numpy as np


def read_job() -> dict:
    return json.loads(sys.stdin.readline())


def padded(sequences: list[list[int]], size: int, dtype) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns the ids and the mask of each batch."""
    batches = []
    for start in range(0, len(sequences), size):
        group = sequences[start:start + size]
        ids = np.zeros((len(group), max(map(len, group))), dtype)
        mask = np.zeros_like(ids)
        for row, sequence in enumerate(group):
            ids[row, :len(sequence)], mask[row, :len(sequence)] = sequence, 1
        batches.append((ids, mask))
    return batches


def serve(job: dict, version: str, run, dtype=np.int64) -> None:
    """Times run(ids, mask), which returns the last hidden states, over all batches."""
    for line in sys.stdin:
        batches = padded(job["Sequences"], int(line), dtype)
        start = time.perf_counter()
        first = np.array(run(*batches[0])[0, :len(job["Sequences"][0])])
        for batch in batches[1:]:
            run(*batch)
        seconds = time.perf_counter() - start
        print(json.dumps({"Version": version, "Seconds": seconds, "Vector": first.mean(0).tolist()}), flush=True)
