"""Fits scikit-learn's perceptron to the problem on standard input, for BenchmarkFitScikitLearn."""

import json
import os
import sys
import time
import warnings

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from scipy.sparse import csr_matrix
from sklearn.neural_network import MLPClassifier

warnings.simplefilter("ignore")  # it stops at the limit of iterations, as it should
problem = json.load(sys.stdin)
config, indptr, indices, data = problem["Config"], [0], [], []
for row in problem["X"]:
    indices += row["Index"]
    data += row["Value"]
    indptr.append(len(data))
x = csr_matrix((data, indices, indptr), shape=(len(indptr) - 1, config["Inputs"]))
x.sort_indices()
model = MLPClassifier(config["Hidden"], solver="lbfgs", alpha=config["Alpha"], max_iter=config["Iterations"], tol=config["Tolerance"], random_state=0)
start = time.process_time()
model.fit(x, problem["Y"])
json.dump({"Seconds": time.process_time() - start, "Iterations": model.n_iter_, "Loss": model.loss_}, sys.stdout)
