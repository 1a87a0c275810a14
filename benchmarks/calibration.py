"""Held-out log loss of three classifiers' scores, calibrated by scikit-learn and by quantal.

python -m benchmarks.calibration [SEEDS]
"""

import sys

import numpy as np
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import quantal as q
from benchmarks.harness import header, row
from quantal.sklearn import QuantalClassifier

SIZES = (200, 5000)
ROWS, TRAINING_ROWS = 12_000, 1000


def digits(seed):
    X, y = datasets.load_digits(return_X_y=True)
    return X, y >= 5


DATA = {
    "classification": lambda seed: datasets.make_classification(
        ROWS, 20, n_informative=5, n_redundant=10, flip_y=0.05, random_state=seed
    ),
    "hastie": lambda seed: datasets.make_hastie_10_2(ROWS, random_state=seed),
    "moons": lambda seed: datasets.make_moons(ROWS, noise=0.35, random_state=seed),
    "breast cancer": lambda seed: datasets.load_breast_cancer(return_X_y=True),
    "digits, 5 to 9": digits,
}
CLASSIFIERS = {
    "naive Bayes": GaussianNB,
    "random forest": lambda: RandomForestClassifier(50, random_state=0),
    "SVM": lambda: make_pipeline(StandardScaler(), SVC()),
}


def scores(classifier, X):
    """A forest's votes; else the decision function or the log odds, with long tails drawn in."""
    if isinstance(classifier, RandomForestClassifier):
        return classifier.predict_proba(X)[:, 1:]
    if hasattr(classifier, "decision_function"):
        return np.arcsinh(classifier.decision_function(X))[:, None]
    p = classifier.predict_proba(X).clip(1e-300)
    return np.arcsinh(np.log(p[:, 1:] / p[:, :1]))


def losses(data, make, seed):
    """Return {calibration rows: the losses of isotonic, sigmoid and ours}."""
    X, y = DATA[data](seed)
    training = min(TRAINING_ROWS, len(y) // 3)
    X_train, X, y_train, y = train_test_split(X, y, train_size=training, random_state=seed)
    classifier = make().fit(X_train, y_train)
    z = scores(classifier, X)
    sizes = [n for n in SIZES if n < len(y)]
    test, found = slice(max(sizes), None), {}
    for n in sizes:
        peers = [
            CalibratedClassifierCV(FrozenEstimator(classifier), method=method).fit(X[:n], y[:n])
            for method in ("isotonic", "sigmoid")
        ]
        ours = QuantalClassifier(q.Auto(monotone="increasing")).fit(z[:n], y[:n])
        predictions = [peer.predict_proba(X[test]) for peer in peers] + [
            ours.predict_proba(z[test])
        ]
        found[n] = [log_loss(y[test], p) for p in predictions]
    return found


def main(seeds=20):
    methods = "Isotonic", "Sigmoid", "quantal"
    header("Data", "Classifier", "Rows", *methods, "Over the better peer")
    table = []
    for data in DATA:
        for name, make in CLASSIFIERS.items():
            runs = [losses(data, make, seed) for seed in range(seeds)]
            for n in runs[0]:
                mean = np.mean([run[n] for run in runs], axis=0)
                table.append([*mean, mean[-1] / mean[:2].min()])
                row(data, name, f"{n:,}", *(f"{value:.3f}" for value in table[-1]))
    row("**mean**", "", "", *(f"{value:.3f}" for value in np.mean(table, axis=0)))
    print(f"\nWorst ratio: {np.max(table, axis=0)[-1]:.4f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
