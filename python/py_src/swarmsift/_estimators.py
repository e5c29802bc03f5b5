"""The scikit-learn estimators."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from swarmsift import _core, _tables
from swarmsift._model import Model, Predictions, classes_in_model_order, intervals_of, probabilities_of
from swarmsift._selection import make_task
from swarmsift._settings import StrPath, backend, whole_number

if TYPE_CHECKING:
    from typing_extensions import Self

SEEDS = 2**32
# Marks a model's warning of unknown categories. Its other warnings would come in most cross-validations.
UNKNOWN_CATEGORIES = "values that the model never saw"


class SiftSelector(SelectorMixin, BaseEstimator):
    """Selects a few features that predict y well. X may hold categories and missing values.

    `fit` makes one selection on all rows. For its score on new rows, use `swarmsift.select` or cross-validation.
    A y of numbers is a continuous target, unless it has only a few levels. `SiftClassifier` and `SiftRegressor` are
    selectors too, and each takes y in its own way.

    Parameters
    ----------
    algorithm : str
        The selector. The command `swarmsift algorithms` lists them.
    max_features : int, optional
        The most features to select, kept ones included.
    exact_features : int, optional
        The exact number to select, kept ones included.
    keep : list of str or int, optional
        The names or positions of features that must be selected.
    model : str
        The model that the features are chosen for. `auto` compares several on held-out rows.
    split : {"auto", "random", "blocked"}
        How rows are cut into folds. `auto` keeps copies, subjects and dependent neighbours together.
    evaluations : int, optional
        The most subsets that a search may score.
    random_state : int, RandomState or None
        Decides the folds and every other draw. It is the command's `--seed`.

    Attributes
    ----------
    support_ : array of bool
        Whether each feature is selected.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if X has column names.
    """

    def __init__(
        self,
        algorithm: str = "sift",
        *,
        max_features: int | None = None,
        exact_features: int | None = None,
        keep: Sequence[str | int] | None = None,
        model: str = "auto",
        split: str = "auto",
        evaluations: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.algorithm = algorithm
        self.max_features = max_features
        self.exact_features = exact_features
        self.keep = keep
        self.model = model
        self.split = split
        self.evaluations = evaluations
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Selects features. Rows with the same value in `groups` stay on one side of every split."""
        task, _ = self._task(X, y, groups)
        self._set_support(task, task.choose_features(None))
        return self

    def _task(self, X: Any, y: Any, groups: Any) -> tuple[_core.SelectionTask, NDArray[Any]]:
        """Checks the input as scikit-learn does, and reads it. It returns the checked `y` too."""
        rows = _checked(self, X, min_samples=2)
        validate_data(self, X, y, skip_check_array=True)
        values = column_or_1d(y, warn=True)
        check_consistent_length(rows, values, groups)
        label = _tables.row_labels(y)
        reading = {"task": self._kind_of(values)}
        if len(set(label.values)) < 2:
            raise ValueError("y has only one class or value, and at least two are needed")
        return make_task(rows, label, groups, self._request(), reading, backend(threads=1)), values

    def _kind_of(self, y: NDArray[Any]) -> str:
        """The task to read `y` for."""
        return "auto"

    def _request(self) -> dict[str, Any]:
        keys = ("algorithm", "max_features", "exact_features", "keep", "model", "split", "evaluations")
        return {"seed": self._seed(), **{key: getattr(self, key) for key in keys}}

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(SEEDS, dtype=np.int64))
        seed = whole_number(self.random_state, "random_state", 0)
        if seed >= SEEDS:
            raise ValueError(f"`random_state` must be less than {SEEDS}")
        return seed

    def _set_support(self, task: _core.SelectionTask, names: list[str]) -> None:
        self.support_ = np.zeros(self.n_features_in_, dtype=np.bool_)
        self.support_[task.positions(names)] = True

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _SiftPredictor(SiftSelector):
    """A selector that keeps the model of its features."""

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Selects features and fits the model. Rows with the same value in `groups` stay on one side of every split."""
        task, labels = self._task(X, y, groups)
        classes = classes_in_model_order(labels, task)
        self.model_ = Model(task.fit(None), classes)
        self._set_support(task, self.model_.features)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class or value."""
        return self._predict(X).predicted

    def save(self, folder: StrPath) -> None:
        """Writes the model in `folder`, for `Model.load` and the command `swarmsift predict`."""
        check_is_fitted(self)
        self.model_.save(folder)

    def _predict(self, X: Any) -> Predictions:
        check_is_fitted(self)
        rows = _checked(self, X, min_samples=1)
        validate_data(self, X, reset=False, skip_check_array=True)
        # scikit-learn finds features by position, and the model finds them by name.
        selected = rows.iloc[:, self.support_] if _tables.is_frame(rows) else rows[:, self.support_]
        predictions = self.model_._predict(_tables.table(selected).renamed(self.model_.features))
        for text in predictions.warnings:
            if UNKNOWN_CATEGORIES in text:
                warnings.warn(text, stacklevel=3)
        return predictions


class SiftClassifier(ClassifierMixin, _SiftPredictor):
    """Selects a few features, and classifies with a model of them. Its probabilities are calibrated.

    It has the parameters, attributes and methods of `SiftSelector`, and these.

    Parameters
    ----------
    positive : class, optional
        The class that `threshold` or `sensitivity` is about. Of two, the default is the smaller.
    threshold : float, optional
        Predict the positive class from this probability on.
    sensitivity : float, optional
        Choose the threshold that finds this share of the positive class.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.
    model_ : Model
        The fitted model.
    """

    def __init__(
        self,
        algorithm: str = "sift",
        *,
        max_features: int | None = None,
        exact_features: int | None = None,
        keep: Sequence[str | int] | None = None,
        model: str = "auto",
        split: str = "auto",
        evaluations: int | None = None,
        positive: object = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        super().__init__(
            algorithm,
            max_features=max_features,
            exact_features=exact_features,
            keep=keep,
            model=model,
            split=split,
            evaluations=evaluations,
            random_state=random_state,
        )
        self.positive = positive
        self.threshold = threshold
        self.sensitivity = sensitivity

    @property
    def classes_(self) -> NDArray[Any]:
        return self.model_.classes

    def predict_proba(self, X: Any) -> _tables.Floats:
        """Each row's probability of each of `classes_`."""
        return probabilities_of(self._predict(X))

    def _request(self) -> dict[str, Any]:
        decision = {"positive": self.positive, "threshold": self.threshold, "sensitivity": self.sensitivity}
        return super()._request() | decision

    def _kind_of(self, y: NDArray[Any]) -> str:
        check_classification_targets(y)
        return "classification"


class SiftRegressor(RegressorMixin, _SiftPredictor):
    """Selects a few features, and predicts a continuous target with a model of them.

    It has the parameters, attributes and methods of `SiftSelector`, and these.

    Attributes
    ----------
    model_ : Model
        The fitted model.
    """

    def predict_interval(self, X: Any) -> _tables.Floats:
        """The low and high end of each row's 95% prediction interval."""
        return intervals_of(self._predict(X))

    def _kind_of(self, y: NDArray[Any]) -> str:
        return "regression"


def _checked(estimator: SiftSelector, X: Any, min_samples: int) -> Any:
    """`X` as a DataFrame or an array, with scikit-learn's errors for an array."""
    if _tables.is_frame(X) or hasattr(X, "to_pandas"):
        return _tables.two_dimensional(X)
    rows = X if hasattr(X, "toarray") else _tables.as_array(X)
    return check_array(rows, dtype=None, ensure_all_finite=False, ensure_min_samples=min_samples, estimator=estimator)
