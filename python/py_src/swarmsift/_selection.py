"""Selecting features from one table, with an estimate of how they do on new rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from swarmsift import _core, _tables
from swarmsift._model import Model, classes_in_model_order
from swarmsift._progress import Progress
from swarmsift._settings import StrPath, backend, optional_path, plain


class Selection:
    """The result of `select`. It prints as the command's result does, and shows its figures in a notebook.

    Attributes
    ----------
    selected : list of str
        The names of the features that were chosen on all rows.
    task : {"classification", "regression"}
    accuracy, balanced_accuracy, auc : float or None
        For classes, the scores of the whole procedure on rows that it never saw.
    r2, rmse, mae : float or None
        The same for a continuous target.
    interval : tuple of float
        The 95% interval of `accuracy`, or of `r2`.
    features : DataFrame
        The selected features, with the share of the splits that chose each.
    model : Model
        The model, fitted on all rows.
    summary : dict
        All that `swarmsift select --json` prints.
    """

    def __init__(self, model: Model, summary: dict[str, Any], text: str, html: str) -> None:
        import pandas as pd

        self.model = model
        self.summary = summary
        self.selected: list[str] = summary["selected"]
        self.task: str = summary["task"]
        self.accuracy: float | None = summary.get("accuracy")
        self.balanced_accuracy: float | None = summary.get("balanced_accuracy")
        self.auc: float | None = summary.get("auc")
        self.r2: float | None = summary.get("r2")
        self.rmse: float | None = summary.get("rmse")
        self.mae: float | None = summary.get("mae")
        self.interval: tuple[float, ...] = tuple(summary.get("interval") or summary["r2_interval"] or ())
        self.features: pd.DataFrame = pd.DataFrame(summary["features"])
        self._text, self._html = text, html

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def select(
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    algorithm: str | None = None,
    max_features: int | None = None,
    exact_features: int | None = None,
    keep: Sequence[str | int] = (),
    model: str | None = None,
    split: str | None = None,
    positive: object = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    evaluations: int | None = None,
    repeats: int | None = None,
    permutations: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
    access: StrPath | None = None,
    connect: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: bool = True,
    **reading: Any,
) -> Selection:
    """Chooses features and a model on all rows, and estimates by nested cross-validation how they do on new rows.

    The keywords are the options of the command `swarmsift select`, and None means its default. `reading` takes the
    options that concern a table's values, such as `task`, `ignore`, `categorical` and `transform`.

    Parameters
    ----------
    X : array or DataFrame
        A row for each sample. It may hold categories and missing values.
    y : array
        Each row's class, or its value of a continuous target. Numbers are told apart as in a file, unless `task` is
        "classification" or "regression".
    groups : array, optional
        Each row's group, such as its patient. A group stays on one side of every split.
    out : path, optional
        A folder for the report, the reduced table and the model.
    access : path, optional
        A coordinator's access file. The table is then uploaded, and the cluster computes.
    """
    request = {
        "algorithm": algorithm,
        "max_features": max_features,
        "exact_features": exact_features,
        "keep": keep,
        "model": model,
        "split": split,
        "positive": positive,
        "threshold": threshold,
        "sensitivity": sensitivity,
        "evaluations": evaluations,
        "repeats": repeats,
        "permutations": permutations,
        "seed": seed,
    }
    task = make_task(X, y, groups, request, reading, backend(threads, access, connect, memory))
    classes = classes_in_model_order(y, task)
    fitted, summary, text, html = task.select("data", optional_path(out), Progress(progress))
    return Selection(Model(fitted, classes), summary, text, html)


def make_task(
    X: Any, y: Any, groups: Any, request: dict[str, Any], reading: dict[str, Any], where: _core.Backend
) -> _core.SelectionTask:
    """Reads the table. In `request`, a kept feature may be a position, and the positive class any of y's values."""
    if y is None:
        raise TypeError("y must have each row's class or value, and is None")
    X = _tables.two_dimensional(X)
    if request.get("positive") is not None:
        request = {**request, "positive": _tables.category_name(request["positive"])}
    settings = plain(request)
    keep = settings.get("keep", [])
    settings["keep"] = [_feature_name(X, feature) for feature in (keep if isinstance(keep, list) else [keep])]
    return _core.SelectionTask(_tables.table(X, y, groups), settings, plain(reading), where)


def _feature_name(X: Any, feature: Any) -> Any:
    if not isinstance(feature, int):
        return feature
    if isinstance(feature, bool) or not 0 <= feature < X.shape[1]:
        raise ValueError(f"`keep`: there is no feature {feature}; positions go from 0 to {X.shape[1] - 1}")
    return str(X.columns[feature]) if _tables.is_frame(X) else f"col{feature}"
