"""Fits a user's classifier or regressor, which has the interface of scikit-learn, as a fitness or a judge."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmsift._host.errors import CodeError
from swarmsift._host.loading import Code, is_estimator

Floats = NDArray[np.float64]
Labels = NDArray[np.uint32]
Predictions = tuple[Labels, Floats | None]
# Squared errors of larger values could overflow.
MAX_PREDICTION = 1e150


def fit_and_predict(
    code: Code,
    parameters: dict[str, Any],
    seed: int,
    rows: tuple[Floats, Labels, Floats],
    categorical: list[bool],
    classes: int,
    with_probabilities: bool,
) -> Predictions:
    """The class of each test row, and its probabilities if they are wanted and the estimator has scores.

    `rows` are the training rows, their classes and the test rows.
    """
    train, labels, test = rows
    train, test = _one_hot(train, test, categorical)
    present, y = np.unique(labels, return_inverse=True)
    probabilities: Floats | None
    if len(present) == 1 or train.shape[1] == 0:
        # Most estimators refuse such rows, from which only the classes' shares can be learnt.
        shares = np.bincount(y) / len(y)
        predicted, probabilities = np.full(len(test), shares.argmax()), np.tile(shares, (len(test), 1))
    else:
        with code.interposed(seed):
            estimator = _instantiate(code.target, parameters, seed, is_regression=False)
            estimator.fit(train, y)
            predicted = np.asarray(estimator.predict(test))
            probabilities = _probabilities(estimator, test, len(present)) if with_probabilities else None
    if predicted.shape != (len(test),) or not np.isin(predicted, range(len(present))).all():
        raise CodeError("`predict` must give one of the training rows' classes for each row; is it a classifier?")
    chosen = present[predicted.astype(np.intp)]
    if probabilities is None:
        return chosen, None
    of_all_classes = np.zeros((len(test), classes))
    of_all_classes[:, present] = probabilities
    return chosen, of_all_classes.ravel()


def fit_and_regress(
    code: Code, parameters: dict[str, Any], seed: int, rows: tuple[Floats, Floats, Floats], categorical: list[bool]
) -> Floats:
    """The value of each test row. `rows` are the training rows, their values and the test rows."""
    train, y, test = rows
    train, test = _one_hot(train, test, categorical)
    if train.shape[1] == 0:
        return np.full(len(test), y.mean())
    with code.interposed(seed):
        estimator = _instantiate(code.target, parameters, seed, is_regression=True)
        estimator.fit(train, y)
        predicted = np.asarray(estimator.predict(test), np.float64).flatten()
    if len(predicted) != len(test) or not (np.abs(predicted) <= MAX_PREDICTION).all():
        raise CodeError("`predict` must give one finite number for each row")
    return predicted


def _instantiate(target: Any, parameters: dict[str, Any], seed: int, *, is_regression: bool) -> Any:
    """A new estimator from a class, a function that makes one, or an instance. Each unset `random_state` gets `seed`."""
    if is_estimator(target) and not isinstance(target, type):
        estimator = unfitted(target)
        if parameters:
            estimator.set_params(**parameters)
    else:
        estimator = target(**parameters)
    if not is_estimator(estimator):
        raise CodeError(f"a model needs the methods `fit` and `predict`, which {type(estimator).__name__} lacks")
    wrong_kind, target_kind = ("classifier", "is continuous") if is_regression else ("regressor", "has classes")
    if _kind(estimator) == wrong_kind:
        raise CodeError(f"{type(estimator).__name__} is a {wrong_kind}, and the target {target_kind}")
    if hasattr(estimator, "get_params"):
        unset = (key for key, value in estimator.get_params().items() if value is None)
        if seeds := {key: seed for key in unset if key.rpartition("__")[2] == "random_state"}:
            estimator.set_params(**seeds)
    return estimator


def _kind(estimator: Any) -> str | None:
    return estimator.__sklearn_tags__().estimator_type if hasattr(estimator, "__sklearn_tags__") else None


def unfitted(estimator: Any) -> Any:
    """A copy that has learnt nothing, so that no row of an earlier fit can leak into a score."""
    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    from sklearn.base import clone

    return clone(estimator)


def _one_hot(train: Floats, test: Floats, categorical: list[bool]) -> tuple[Floats, Floats]:
    """Puts indicators of the training rows' levels in place of each categorical column. Two levels need only one."""
    if not any(categorical):
        return train, test
    both = np.vstack([train, test])

    def encoded(column: int) -> Floats:
        if not categorical[column]:
            return both[:, [column]]
        levels = np.unique(train[:, column])
        return np.asarray(both[:, [column]] == (levels[1:] if len(levels) == 2 else levels), np.float64)

    both = np.hstack([encoded(column) for column in range(len(categorical))])
    return both[: len(train)], both[len(train) :]


def _probabilities(estimator: Any, test: Floats, classes: int) -> Floats | None:
    """Rows by classes, from `predict_proba` or else as the softmax of `decision_function`."""
    if hasattr(estimator, "predict_proba"):
        weights = np.asarray(estimator.predict_proba(test), np.float64)
    elif hasattr(estimator, "decision_function") and getattr(estimator, "decision_function_shape", "") != "ovo":
        scores = np.asarray(estimator.decision_function(test), np.float64)
        scores = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
    else:
        return None
    return weights if weights.shape == (len(test), classes) and np.isfinite(weights).all() else None
