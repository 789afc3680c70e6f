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


def requests():
    return map(json.loads, sys.stdin)


def answer(version: str, seconds: float, vectors: list[list[float]]) -> None:
    print(json.dumps({"Version": version, "Seconds": seconds, "Vectors": vectors}), flush=True)


def one_by_one(run):
    """Turns run(ids, mask), which returns the last hidden states, into what serve takes."""
    def run_all(batches, keep: bool):
        return [np.array(states) for states in (run(*batch) for batch in batches) if keep]
    return run_all


def serve(version: str, run_all, dtype=np.int64) -> None:
    """Times run_all(batches, keep), which returns each batch's states if it is to keep them."""
    for request in requests():
        batches = padded(request["Sequences"], request["Batch"], dtype)
        start = time.perf_counter()
        kept = run_all(batches, request["Vectors"])
        seconds = time.perf_counter() - start
        rows = (row for states in kept for row in states)
        answer(version, seconds, [row[:len(ids)].mean(0).tolist() for row, ids in zip(rows, request["Sequences"])])


def import_openvino():
    # Importing the converter, or NNCF with the telemetry package, would send telemetry.
    sys.modules["openvino.tools.ovc"] = sys.modules["openvino_telemetry"] = None
    import openvino
    return openvino
