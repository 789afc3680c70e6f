"""Prints Tables 7 to 9 of the GCO paper: ctimill's perceptron beside other learners.

    classifier_peers.py CTIMILL ARTICLES.jsonl --repeats 10

Every learner sees the vectors and folds that "ctimill eval articles" exports,
with its library's default settings and one thread. Further arguments go to that
command. Times are seconds a fold.
"""

import json
import os
import subprocess
import sys
import time

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = os.environ["GOMAXPROCS"] = "1"

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

PEERS = {"XGBoost": XGBClassifier, "SVM": SVC, "tree": DecisionTreeClassifier, "forest": RandomForestClassifier}


def run_peers(fold):
    """Returns, for each peer, its right answers and its times to train and to test."""
    x = csr_matrix((fold["data"], fold["indices"], fold["indptr"]))
    x.sort_indices()
    y, test = np.array(fold["threat"], dtype=int), fold["test"]
    train = np.setdiff1d(np.arange(len(y)), test)
    rows = []
    for peer in PEERS.values():
        start = time.process_time()
        model = peer(random_state=0).fit(x[train], y[train])
        fitted = time.process_time()
        right = (model.predict(x[test]) == y[test]).sum()
        rows.append((right, fitted - start, time.process_time() - fitted))
    return rows


def main(binary, *arguments):
    combinations = [] if any(a.startswith("--combination") for a in arguments) else ["--combination", "A,B,C,D,E,F,H"]
    folds = [] if "--by-site" in arguments else ["--folds", "10"]
    command = [binary, "eval", "articles", "--format", "folds", *folds, *combinations, *arguments]
    print("| | " + " | ".join(["MLP", *PEERS]) + " | MLP train, test | XGBoost train, test |")
    print("|---" * (4 + len(PEERS)) + "|")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        results, verdicts = [], 0
        for line in map(json.loads, process.stdout):
            if "indptr" in line:
                results.append(run_peers(line))
                verdicts += len(line["test"])
                continue
            accuracies = [line["accuracy"], *np.sum(results, axis=0)[:, 0] / verdicts]
            times = [(line["train_seconds"], line["test_seconds"]), np.mean(results, axis=0)[0, 1:]]
            cells = [line["combination"], *(f"{a:.3f}" for a in accuracies), *(f"{train:.2f}, {test:.4f}" for train, test in times)]
            print("| " + " | ".join(cells) + " |", flush=True)
            results, verdicts = [], 0
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
