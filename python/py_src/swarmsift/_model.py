"""A fitted model."""

from __future__ import annotations

import json
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmsift import _core, _tables
from swarmsift._settings import StrPath


class Predictions(NamedTuple):
    """Each row's class with its probabilities, or its value with its interval."""

    predicted: NDArray[Any]
    probabilities: _tables.Floats | None
    intervals: _tables.Floats | None
    warnings: list[str]


class Model:
    """Selected features, with the model that was fitted on them. It predicts new rows.

    It comes from `select`, from a `SiftClassifier` or `SiftRegressor`, or from `Model.load`. It may hold the training
    rows of its features, so guard it as you would the data.

    Attributes
    ----------
    features : list of str
        The names of the selected features. An array's columns are called `col0`, `col1` and so on.
    classes : array
        The classes, in the order of the columns of `predict_proba`. It is empty for a continuous target.
    kind : str
        Which model it is, such as `additive`.
    """

    def __init__(self, fitted: _core.Model, classes: NDArray[Any] | None = None) -> None:
        """`classes` are the user's values for the fitted model's classes, in its order."""
        self._fitted = fitted
        self._own_classes = _parse_classes(fitted.classes()) if classes is None else classes
        self._order = np.argsort(self._own_classes)
        self.classes: NDArray[Any] = self._own_classes[self._order]
        self.features = fitted.features()
        self.kind = fitted.kind()

    @classmethod
    def load(cls, folder: StrPath) -> Model:
        """Opens the model in a folder that `save`, `select` or the command `swarmsift select` wrote."""
        return cls(_core.Model.open(Path(folder)))

    def save(self, folder: StrPath) -> None:
        """Writes `model.json` in `folder`, for `Model.load` and the command `swarmsift predict`."""
        self._fitted.save(Path(folder))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class or value. Features are found by name. It warns of rows unlike the training rows."""
        return self._predict_and_warn(X).predicted

    def predict_proba(self, X: Any) -> _tables.Floats:
        """Each row's probability of each of `classes`."""
        return probabilities_of(self._predict_and_warn(X))

    def predict_interval(self, X: Any) -> _tables.Floats:
        """The low and high end of each row's 95% prediction interval, for a continuous target."""
        return intervals_of(self._predict_and_warn(X))

    def _predict_and_warn(self, X: Any) -> Predictions:
        predictions = self._predict(_tables.table(X))
        for text in predictions.warnings:
            warnings.warn(text, stacklevel=3)
        return predictions

    def _predict(self, table: _tables.Table) -> Predictions:
        predicted, numbers, texts = self._fitted.predict(self._with_truth_as_fitted(table))
        if not len(self.classes):
            return Predictions(predicted, None, numbers, texts)
        probabilities = None if numbers is None else numbers[:, self._order]
        return Predictions(self._own_classes[predicted.astype(np.intp)], probabilities, None, texts)

    def _with_truth_as_fitted(self, table: _tables.Table) -> _tables.Table:
        """False and True equal 0 and 1 in Python, so a feature takes either pair, whichever it was fitted on."""
        levels = self._levels
        truth_features = {name for name, values in levels.items() if values and values <= _tables.TRUTH_VALUES}
        if table.matrix is not None and not truth_features:
            return table

        def convert(column: _tables.Column) -> _tables.Column:
            if column.name in truth_features:
                return _tables.truth_as_categories(column)
            is_numeric = column.name in levels and not levels[column.name]
            return _tables.truth_as_numbers(column) if is_numeric else column

        return _tables.Table(columns=tuple(map(convert, table.feature_columns())))

    @cached_property
    def _levels(self) -> dict[str, set[str]]:
        """Each feature's categories. A numeric one has none."""
        (saved,) = self._fitted.__getnewargs__()
        kinds = {feature["name"]: feature["kind"] for feature in json.loads(saved)["features"]}
        return {
            name: set() if kind == "numeric" else set(kind["categorical"]["levels"]) for name, kind in kinds.items()
        }

    def __repr__(self) -> str:
        return f"<swarmsift.Model: {self.kind}, on {', '.join(self.features)}>"


def probabilities_of(predictions: Predictions) -> _tables.Floats:
    if predictions.intervals is not None:
        raise ValueError("a model of a continuous target gives no probabilities; use `predict_interval`")
    if predictions.probabilities is None:
        raise ValueError("a model from swarmsift 0.1.0 gives no probabilities; select it again")
    return predictions.probabilities


def intervals_of(predictions: Predictions) -> _tables.Floats:
    if predictions.intervals is None:
        raise ValueError("a model of classes gives no intervals; use `predict_proba`")
    return predictions.intervals


def classes_in_model_order(y: Any, task: _core.SelectionTask) -> NDArray[Any] | None:
    """The value of `y` for each of the task's classes. None if it has none, or lacks some of the rows."""
    values, codes = _tables.one_dimensional(y, "y"), task.labels()
    if codes is None or len(values) != len(codes):
        return None
    classes: NDArray[Any] = values[np.unique(codes, return_index=True)[1]]
    for row in np.flatnonzero(classes[codes] != values)[:1]:
        raise ValueError(f"y has the classes {classes[codes[row]]!r} and {values[row]!r}, which are too alike as text")
    return classes


def _parse_classes(names: list[str]) -> NDArray[Any]:
    """A saved model has its classes as text. Whole numbers, True and False get their types back."""
    if sorted(names) == ["False", "True"]:
        return np.array([name == "True" for name in names])
    if all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in names):
        return np.array([int(name) for name in names])
    return np.array(names, dtype=object)
