"""Prints golden.json: scikit-learn's loss, gradient and probabilities at random weights."""

import json
import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier

warnings.simplefilter("ignore")
random = np.random.default_rng(1)


def flat(weights, biases):
    return np.concatenate([part.ravel() for layer in zip(weights, biases) for part in layer]).tolist()


cases = []
for activation in ("relu", "tanh", "logistic"):
    for classes, hidden in ((2, (4, 3)), (3, (3,))):
        x = (random.normal(size=(9, 5)) * (random.random((9, 5)) < 0.6)).round(2)
        y = np.arange(9) % classes
        m = MLPClassifier(hidden, activation, solver="lbfgs", alpha=0.3, max_iter=1).fit(x, y)
        m.coefs_ = [random.normal(size=w.shape).round(2) for w in m.coefs_]
        m.intercepts_ = [random.normal(size=b.shape).round(2) for b in m.intercepts_]
        n = len(m.coefs_)
        loss, dw, db = m._backprop(x, m._label_binarizer.transform(y), None, [x] + [None] * n, [None] * n, [None] * n, [None] * n)
        cases.append({
            "activation": activation, "alpha": m.alpha, "sizes": [5, *hidden, m.n_outputs_],
            "x": x.tolist(), "y": y.tolist(), "params": flat(m.coefs_, m.intercepts_),
            "loss": loss, "gradient": flat(dw, db), "probabilities": m.predict_proba(x).tolist(),
        })
print("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]")
