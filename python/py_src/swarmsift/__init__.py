"""Wrapper feature selection: fast, reproducible and honest by default.

- `SiftSelector`, `SiftClassifier` and `SiftRegressor` are scikit-learn estimators.
- `select` chooses features, and estimates how they do on new rows.
- `run` compares search algorithms in a study, and `load` opens a study's results.
- `Fitness` scores subsets for a search of your own.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from swarmsift._core import VERSION as __version__

if TYPE_CHECKING:
    from swarmsift._current_search import training_rows
    from swarmsift._estimators import SiftClassifier, SiftRegressor, SiftSelector
    from swarmsift._fitness import Fitness
    from swarmsift._model import Model
    from swarmsift._results import Results, load
    from swarmsift._selection import Selection, select
    from swarmsift._study import run

__all__ = [
    "Fitness",
    "Model",
    "Results",
    "Selection",
    "SiftClassifier",
    "SiftRegressor",
    "SiftSelector",
    "__version__",
    "load",
    "run",
    "select",
    "training_rows",
]

# A module is imported on first use, so that the command starts without NumPy, pandas and scikit-learn.
_MODULES = {
    "Fitness": "_fitness",
    "Model": "_model",
    "Results": "_results",
    "Selection": "_selection",
    "SiftClassifier": "_estimators",
    "SiftRegressor": "_estimators",
    "SiftSelector": "_estimators",
    "load": "_results",
    "run": "_study",
    "select": "_selection",
    "training_rows": "_current_search",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
