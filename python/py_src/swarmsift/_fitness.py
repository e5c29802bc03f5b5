"""The fitness, for a search of your own."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from swarmsift import _core, _tables
from swarmsift._settings import plain, thread_count, whole_number

if TYPE_CHECKING:
    from typing_extensions import Self


class Fitness(_core.Fitness):
    """The fitness of subsets of X's columns: `alpha * error + (1 - alpha) * size / features`. Lower is better.

    Call it with a mask, or with a position in which a value above 0.5 selects a feature, and it returns a float. Call
    it with a 2-D batch of them, and it returns an array. The empty subset scores 1.

    The error is that of the model in cross-validation on all rows, so it is optimistic for a subset that
    was chosen by it. A call releases the GIL. The object has its own copy of the data, and can be pickled.

    Parameters
    ----------
    X : array or DataFrame
        A row for each sample. It may hold categories and missing values.
    y : array
        Each row's class, or its value of a continuous target. The error is then 1 - R², and at most 1.
    k : int, optional
        The number of neighbours, 5 by default.
    folds : int, "loo" or array
        The number of stratified folds, "loo" to leave one row or group out at a time, or each row's fold.
    alpha : float
        The weight of the error, against the subset's size.
    model : str or dict
        "knn", "naive-bayes", "lda" or "kernel-ridge", or a dict such as `{"name": "lda", "shrinkage": 0.1}`.
    task : str
        "classification" or "regression". With "auto", the values of y decide.
    groups : array, optional
        Each row's group, such as its patient. A group stays within one fold.
    seed : int
        Picks the folds. They are those of `swarmsift score` with this seed.
    distance, votes, scaling, error : str, optional
        As in a study's `[fitness]` table.
    threads : int, optional
        The most threads for a long batch. The default is one for each core.
    """

    _arguments: tuple[Any, ...]

    def __new__(
        cls,
        X: Any,
        y: ArrayLike,
        k: int | None = None,
        folds: int | str | ArrayLike = 5,
        alpha: float = 0.99,
        *,
        model: str | Mapping[str, Any] = "knn",
        task: str = "auto",
        distance: str | None = None,
        votes: str | None = None,
        groups: ArrayLike | None = None,
        seed: int = 0,
        scaling: str | None = None,
        error: str | None = None,
        threads: int | None = None,
    ) -> Self:
        if y is None:
            raise TypeError("y must have each row's class or value, and is None")
        settings: dict[str, Any] = {"model": model, "k": k, "distance": distance, "votes": votes}
        settings |= {"alpha": alpha, "scaling": scaling, "error": error}
        row_folds = None
        if np.ndim(folds) == 0:
            settings["folds"] = folds
        elif groups is not None:
            raise ValueError("give each row's fold in `folds`, or its group in `groups`, but not both")
        else:
            row_folds = np.unique(_tables.one_dimensional(folds, "folds"), return_inverse=True)[1].tolist()
        table = copy.deepcopy(_tables.table(X, y, groups))
        seed = whole_number(seed, "seed", 0)
        return cls._build(table, plain(settings), row_folds, seed, thread_count(threads), task)

    @classmethod
    def _build(cls, *arguments: Any) -> Self:
        fitness = super().__new__(cls, *arguments)
        fitness._arguments = arguments
        return fitness

    def __reduce__(self) -> tuple[Any, ...]:
        return self._build, self._arguments, {key: value for key, value in vars(self).items() if key != "_arguments"}

    def __repr__(self) -> str:
        return f"<swarmsift.Fitness of {self.n_features} features>"
