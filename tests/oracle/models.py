"""The built-in models, made of scikit-learn's. docs/fitness.md describes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.covariance import empirical_covariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.class_weight import compute_sample_weight

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


class ShrunkCovariance(BaseEstimator):  # type: ignore[misc]
    def __init__(self, shrinkage: float) -> None:
        self.shrinkage = shrinkage

    def fit(self, x: Floats) -> ShrunkCovariance:
        self.covariance_ = empirical_covariance(x) + self.shrinkage * np.eye(x.shape[1])
        return self


def standardised(x: Floats, training: Floats) -> Floats:
    """Winsorised z-scores, fitted on `training`, for columns whose first and last deciles differ."""
    ordered, tenth = np.sort(training, axis=0), len(training) // 10
    lower, upper = ordered[tenth], ordered[-1 - tenth]
    low, high = np.maximum(ordered[0], 2 * lower - upper), np.minimum(ordered[-1], 2 * upper - lower)
    x, training = np.clip(x, low, high), np.clip(training, low, high)
    return np.asarray((x - training.mean(axis=0)) / np.maximum(training.std(axis=0), np.ptp(training, axis=0) / 8))


def cross_validation_errors(model: str, x: Floats, labels: Integers, folds: Integers) -> int:
    """The rows that `model` misclassifies with all columns of `x`, and with its default hyperparameter."""
    errors, terms = 0, x if model == "naive-bayes" else standardised(x, x)
    if model == "kernel-ridge":
        kernel = 1 + (1 + cdist(terms, terms) / np.sqrt(x.shape[1]) / 8) ** -4
        indicators, weights = np.eye(labels.max() + 1)[labels], compute_sample_weight("balanced", labels)
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        if model == "kernel-ridge":
            ridge = KernelRidge(alpha=0.3, kernel="precomputed")
            ridge.fit(kernel[train][:, train], indicators[train], sample_weight=weights[train])
            predicted = ridge.predict(kernel[test][:, train]).argmax(axis=1)
        else:
            lda = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=ShrunkCovariance(0.3))
            estimator: Any = lda if model == "lda" else GaussianNB()
            predicted = estimator.fit(terms[train], labels[train]).predict(terms[test])
        errors += int((predicted != labels[test]).sum())
    return errors


def neighbour_errors(x: Floats, labels: Integers, folds: Integers, distance: str, votes: str) -> int:
    """The rows that 5 nearest neighbours misclassify, on min-max scaled columns that leave no distances tied."""
    errors, x = 0, (x - x.min(axis=0)) / np.ptp(x, axis=0)
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        nearest = NearestNeighbors(metric=distance).fit(x[train]).kneighbors(x[test], return_distance=False)
        tally = np.eye(labels.max() + 1)[labels[train][nearest]].sum(axis=1)
        tally /= np.bincount(labels) if votes == "balanced" else 1
        errors += int((tally.argmax(axis=1) != labels[test]).sum())
    return errors
