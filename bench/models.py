"""Times one evaluation of each built-in model beside scikit-learn's `cross_val_score`, on one thread."""

import kernel  # isort: skip  # It limits BLAS to one thread, which must come before NumPy loads.

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peers import Floats, Integers
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from studies import print_heading, print_row

import swarmsift

MODELS: dict[str, dict[str, str]] = {
    "knn": {"name": "knn"},
    "manhattan": {"name": "knn", "distance": "manhattan"},
    "balanced": {"name": "knn", "votes": "balanced"},
    "naive-bayes": {"name": "naive-bayes"},
    "lda": {"name": "lda"},
    "kernel-ridge": {"name": "kernel-ridge"},
}
MAX_KERNEL_ROWS = 2000
# scikit-learn's leave-one-out is timed on this many of its folds, and scaled to all.
TIMED_FOLDS = 5


def cpu_seconds(work: Callable[[], object], rounds: int) -> float:
    """The least of so many rounds."""

    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def scikit_learn(model: str, x: Floats, labels: Integers, folds: int, rounds: int) -> float:
    """The seconds of one evaluation, with the fastest of scikit-learn's estimators for the model."""
    y: Any = labels
    scoring: Any = None
    if MODELS[model]["name"] == "knn":
        # scikit-learn has no balanced votes, so its plain ones stand in. Trees pay only with few columns.
        metric, algorithms = MODELS[model].get("distance", "euclidean"), ["brute"] + ["kd_tree"] * (x.shape[1] <= 20)
        estimators = [KNeighborsClassifier(metric=metric, algorithm=algorithm) for algorithm in algorithms]
    elif model == "naive-bayes":
        estimators = [GaussianNB()]
    elif model == "lda":
        # The first solver does not shrink. The second does, and is far slower on a wide table.
        estimators = [LinearDiscriminantAnalysis()]
        estimators += [LinearDiscriminantAnalysis("lsqr", shrinkage=0.2)] * (x.shape[1] <= len(x))
    else:
        estimators, y = [KernelRidge(alpha=0.3, kernel="rbf")], np.eye(labels.max() + 1)[labels]

        def scoring(fitted: Any, x: Floats, y: Floats) -> float:
            return float(np.mean(fitted.predict(x).argmax(axis=1) == y.argmax(axis=1)))

    splits = KFold(folds, shuffle=True, random_state=0).split(x)
    timed = [split for _, split in zip(range(TIMED_FOLDS), splits, strict=False)]

    def seconds(estimator: Any) -> float:
        return cpu_seconds(lambda: cross_val_score(estimator, x, y, cv=timed, scoring=scoring), rounds)

    return min(map(seconds, estimators)) * folds / len(timed)


def ours(model: str, x: Floats, labels: Integers, selected: int, folds: int | str, rounds: int) -> float:
    """The seconds of one evaluation, once what all masks share is computed."""
    fitness = swarmsift.Fitness(x, labels, folds=folds, model=MODELS[model], threads=1)
    random = np.random.default_rng(0)
    masks = np.array([random.permutation(x.shape[1]) < selected for _ in range(64)])
    first = cpu_seconds(lambda: fitness(masks[0]), 2)
    masks = masks[: max(1, int(0.02 / first))]
    return cpu_seconds(lambda: fitness(masks), rounds) / len(masks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with the data files somewhere below it")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rounds", type=int, default=3, help="times are the best of so many (default: 3)")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("Milliseconds of CPU time for one evaluation.\n")
    headings = ["5 folds", "scikit-learn", "ratio", "leave-one-out", "scikit-learn", "ratio"]
    print_heading("Model", "Data (rows x selected)", *headings)
    for model in arguments.models:
        for file, selected, _ in kernel.AGAINST_NUMPY:
            x, labels = kernel.load(next(arguments.data.rglob(file)))
            if model == "kernel-ridge" and len(x) > MAX_KERNEL_ROWS:
                continue
            subset = kernel.RULE["min_max"](x)[0][:, np.random.default_rng(0).permutation(x.shape[1]) < selected]
            subset, cells = np.ascontiguousarray(subset, np.float64), []
            for folds in (5, len(x)):
                own = ours(model, x, labels, selected, folds, arguments.rounds)
                theirs = scikit_learn(model, subset, labels, folds, arguments.rounds)
                cells += [kernel.figure(own * 1e3), kernel.figure(theirs * 1e3), kernel.figure(theirs / own)]
            print_row(model, f"{Path(file).stem} ({len(x):,} x {selected:,})", *cells)


if __name__ == "__main__":
    main()
