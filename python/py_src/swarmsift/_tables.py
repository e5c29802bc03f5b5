"""Arrays and data frames, in the form that the extension reads."""

from __future__ import annotations

from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# NumPy's codes for signed, unsigned and floating-point types.
NUMBER_KINDS = "iuf"
# Text with more different numbers than this may be measurements.
MAX_NUMBERED_CATEGORIES = 20
# Whole numbers below this are exact as floats, and are written out in full as the names of classes.
MAX_WHOLE_NUMBER = 10**15
# The categories of a `bool` column.
TRUTH_VALUES = frozenset(["False", "True"])


class Column(NamedTuple):
    """Numbers with NaN for a gap, or categories with None for a gap."""

    name: str
    values: Floats | list[str | None]


class Table(NamedTuple):
    """Features, in `matrix` or else in `columns`, with their label and groups."""

    matrix: Floats | None = None
    names: list[str] | None = None
    columns: tuple[Column, ...] = ()
    label: Column | None = None
    group: Column | None = None

    def renamed(self, names: list[str]) -> Table:
        """The same table, with other names for its features."""
        if self.matrix is not None:
            return self._replace(names=names)
        columns = (Column(name, column.values) for name, column in zip(names, self.columns, strict=True))
        return self._replace(columns=tuple(columns))

    def feature_columns(self) -> tuple[Column, ...]:
        """Its features as columns, also if they are in `matrix`."""
        if self.matrix is None:
            return self.columns
        names = self.names or [f"col{position}" for position in range(self.matrix.shape[1])]
        return tuple(map(Column, names, self.matrix.T))


def table(X: Any, y: Any = None, groups: Any = None) -> Table:
    """A table of the features `X`. It may share their memory."""
    features = _features(two_dimensional(X))
    return features._replace(
        label=None if y is None else row_labels(y),
        group=None if groups is None else row_categories(groups, "groups", "group"),
    )


def two_dimensional(X: Any) -> Any:
    """`X` as a pandas DataFrame or a 2-D NumPy array."""
    if hasattr(X, "toarray"):
        raise TypeError("sparse data is not supported; convert it with `X.toarray()`")
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    rows = X if is_frame(X) else as_array(X)
    if rows.ndim != 2:
        raise ValueError(f"X must have a row for each sample and a column for each feature, not the shape {rows.shape}")
    return rows


def is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and hasattr(X, "columns")


def one_dimensional(values: Any, argument: str) -> NDArray[Any]:
    """`values` as an array with one value for each row. A single column will do."""
    array = as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{argument} must have one value for each row, not the shape {array.shape}")
    return array


def positions(values: Any) -> Floats:
    """A position or a batch of them, as an array that the extension can read."""
    array = np.asarray(values)
    if array.dtype.kind not in NUMBER_KINDS + "bO":
        raise TypeError(f"a position holds numbers, or True and False, not {array.dtype}")
    return _floats(array)


def as_array(values: Any) -> NDArray[Any]:
    """`values` as an array, with NaN where they are masked."""
    if isinstance(values, np.ma.MaskedArray):
        kind = float if values.dtype.kind in NUMBER_KINDS else object
        return np.where(np.ma.getmaskarray(values), np.nan, np.asarray(values, dtype=kind))
    array = np.asarray(values)
    # NumPy makes text of all of a list that mixes numbers and text.
    is_mixed = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_mixed else array


def _floats(array: NDArray[Any]) -> Floats:
    try:
        return np.require(array, np.float64, "A")
    except OverflowError as error:
        raise ValueError(str(error)) from None


def _features(X: Any) -> Table:
    if not is_frame(X):
        if X.dtype.kind in NUMBER_KINDS + "b":
            return Table(matrix=_floats(X))
        return Table(columns=tuple(_column(f"col{position}", values) for position, values in enumerate(X.T)))
    names = [str(name) for name in X.columns]
    if all(dtype.kind in NUMBER_KINDS for dtype in set(X.dtypes)):
        return Table(matrix=_floats(X.to_numpy(dtype=np.float64, na_value=np.nan)), names=names)
    return Table(columns=tuple(_column(name, values) for name, (_, values) in zip(names, X.items(), strict=True)))


def _column(name: str, values: Any) -> Column:
    """A feature, from a pandas Series or an array. It is numeric if it holds only numbers, and is not a category."""
    import pandas as pd

    series = pd.Series(values)
    if series.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: `{name}` holds complex numbers")
    if series.dtype.kind in NUMBER_KINDS:
        return Column(name, _floats(series.to_numpy(dtype=np.float64, na_value=np.nan)))
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Column(name, _texts(series))
    cells = series.to_numpy(dtype=object, na_value=np.nan)
    types = set(map(type, cells))
    for odd in (kind for kind in types if not issubclass(kind, str | bytes | Real | Decimal | np.bool_)):
        raise TypeError(
            f"each value of the X argument must be a string or a number, but `{name}` holds {odd.__name__}; "
            "convert that column or leave it out"
        )
    if any(issubclass(kind, str | bytes | bool | np.bool_) for kind in types):
        texts = _texts(cells)
        _refuse_numbers_as_text(name, texts)
        return Column(name, texts)
    return Column(name, _floats(cells))


def _refuse_numbers_as_text(name: str, texts: list[str | None]) -> None:
    """One stray `?` makes pandas read a column of measurements as text. As categories, they would be lost."""
    import pandas as pd

    levels = pd.Series(texts, dtype=object).dropna().drop_duplicates()
    is_number = pd.to_numeric(levels, errors="coerce").notna()
    if is_number.sum() > max(MAX_NUMBERED_CATEGORIES, len(levels) / 2):
        others = "" if is_number.all() else f", and also {levels[~is_number].iloc[0]!r}"
        raise ValueError(
            f"`{name}` holds {is_number.sum()} different numbers as text{others}; convert it with "
            '`pandas.to_numeric`, or with `astype("category")` if they are codes'
        )


def row_labels(y: Any) -> Column:
    """Each row's class or value. Numbers stay numbers, so that the reader tells the two apart as it does in a file."""
    if isinstance(y, Column):
        return y
    name, array = getattr(y, "name", None), one_dimensional(y, "y")
    is_category = getattr(getattr(y, "dtype", None), "name", None) == "category"
    if is_category:
        array = array.astype(object)
    elif _are_numbers(array):
        array = _floats(array)
    if array.dtype.kind == "f" and (infinite := int(np.isinf(array).sum())):
        raise ValueError(f"y is infinite in {infinite} of its rows; correct those rows or leave them out")
    return row_categories(array, "y", name if isinstance(name, str) and name else "class")


def _are_numbers(array: NDArray[Any]) -> bool:
    """Whether an array of integers or objects holds only numbers that floats keep apart."""
    if array.dtype.kind not in "iuO":
        return False
    return all(
        isinstance(value, Real | Decimal) and not isinstance(value, bool) and abs(float(value)) < MAX_WHOLE_NUMBER
        for value in array.tolist()
    )


def row_categories(values: Any, argument: str, default_name: str) -> Column:
    """The label or the group of each row. None may be missing."""
    if isinstance(values, Column):
        return values
    name = getattr(values, "name", None)
    array = one_dimensional(values, argument)
    column: Floats | list[str | None]
    if array.dtype.kind == "f":
        column = _floats(array)
        missing = int(np.isnan(column).sum())
    else:
        column = [category_name(value) for value in array.tolist()] if array.dtype.kind in "iubSU" else _texts(array)
        missing = sum(not (text and text.strip()) for text in column)
    if missing:
        raise ValueError(f"{argument} is missing (NaN, None or blank) in {missing} of its rows; leave those rows out")
    return Column(name if isinstance(name, str) and name else default_name, column)


def _texts(values: Any) -> list[str | None]:
    import pandas as pd

    codes, levels = pd.factorize(values)
    # A gap has the code -1.
    texts: list[str | None] = np.array([*map(category_name, levels), None], dtype=object)[codes].tolist()
    return texts


def truth_as_categories(column: Column) -> Column:
    """A column of 0 and 1 as False and True. Any other is unchanged."""
    values = column.values
    if isinstance(values, list) or not np.isin(values[~np.isnan(values)], (0, 1)).all():
        return column
    return Column(column.name, [None if np.isnan(value) else str(bool(value)) for value in values])


def truth_as_numbers(column: Column) -> Column:
    """A column of False and True as 0 and 1. Any other is unchanged."""
    values = column.values
    if not isinstance(values, list) or not set(values) <= TRUTH_VALUES | {None}:
        return column
    return Column(column.name, np.array([np.nan if value is None else float(value == "True") for value in values]))


def category_name(value: Any) -> str:
    """A category's name, as a CSV file would have it."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)
