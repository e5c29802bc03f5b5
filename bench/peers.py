"""The baselines for speed: scikit-learn as the field's tools call it, and the fastest NumPy we could write.

Each builder takes scaled rows, labels 0..C-1 and each row's fold, and returns mask -> error count.
Time them on one thread, with OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE unset so that OpenBLAS picks its best kernel.
"""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Errors = Callable[[Mask], float]


def scikit_learn(x: Floats, labels: Integers, folds: Integers, k: int = 5, algorithm: str = "auto") -> Errors:
    split, model = PredefinedSplit(folds), KNeighborsClassifier(k, algorithm=algorithm)
    return lambda mask: int((cross_val_predict(model, x[:, mask], labels, cv=split) != labels).sum())


class GramMatrix:
    """The dot products of all pairs of rows in f32, through BLAS. Rows are sorted by fold."""

    def __init__(self, x: Floats, folds: Integers) -> None:
        self.order = np.argsort(folds, kind="stable")
        self.edges = np.concatenate([[0], np.cumsum(np.unique(folds, return_counts=True)[1])])
        self.columns = np.ascontiguousarray((x - x.mean(0))[self.order].T, dtype=np.float32)
        self.cells = np.empty((len(x), len(x)), np.float32)
        self.row_starts = np.arange(len(x)) * len(x)

    def of(self, mask: Mask) -> Floats:
        chosen = self.columns.compress(mask, 0)
        # gemm beats syrk when thin
        np.matmul(chosen.T, chosen.copy() if len(chosen) < 64 else chosen, out=self.cells)
        return self.cells

    def find_nearest(self, mask: Mask, nearest: Integers, partitions: bool = False) -> None:
        """Fills each column of `nearest` with one pass of argmin, or all of them with argpartition."""
        gram = self.of(mask)
        np.subtract(gram.diagonal() * np.float32(0.5), gram, out=gram)
        for start, end in pairwise(self.edges):
            gram[start:end, start:end] = np.inf
        if partitions:
            nearest[:] = gram.argpartition(nearest.shape[1] - 1, 1)[:, : nearest.shape[1]]
            return
        for rank in range(nearest.shape[1]):
            nearest[:, rank] = gram.argmin(1)
            gram.ravel()[self.row_starts + nearest[:, rank]] = np.inf


def tuned_numpy(
    x: Floats,
    labels: Integers,
    folds: Integers,
    k: int = 5,
    matrix: type[GramMatrix] = GramMatrix,
    partitions: bool = False,
) -> Errors:
    """One Gram matrix, then k passes of argmin. For a large k, one argpartition is faster."""
    gram, rows, classes = matrix(x, folds), len(labels), labels.max() + 1
    labels, nearest, index = labels[gram.order], np.empty((rows, k), np.intp), np.arange(rows)

    def errors(mask: Mask) -> int:
        gram.find_nearest(mask, nearest, partitions)
        votes = np.bincount((labels[nearest] + (index * classes)[:, None]).ravel(), minlength=rows * classes)
        return int((votes.reshape(rows, classes).argmax(1) != labels).sum())

    return errors


def tuned_numpy_regression(x: Floats, targets: Floats, folds: Integers, k: int = 5) -> Errors:
    """The same, for the sum of the squared errors of the neighbours' mean."""
    gram = GramMatrix(x, folds)
    targets, nearest = targets[gram.order], np.empty((len(targets), k), np.intp)

    def squared_error(mask: Mask) -> float:
        gram.find_nearest(mask, nearest)
        residuals = targets[nearest].mean(1) - targets
        return float(residuals @ residuals)

    return squared_error


def seconds_per_mask(errors: Errors, masks: Sequence[Mask], rounds: int = 3, seconds: float = 0.15) -> float:
    """The best of a few rounds, in process CPU time."""
    best = float("inf")
    for _ in range(rounds):
        start, calls = time.process_time(), 0
        while time.process_time() - start < seconds:
            errors(masks[calls % len(masks)])
            calls += 1
        best = min(best, (time.process_time() - start) / calls)
    return best
