"""Bundles the optimizers and models of a study in a dict, which may give them as objects. This runs in the user's own process."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from types import FunctionType
from typing import Any

from swarmsift._host import sources
from swarmsift._host.estimators import unfitted
from swarmsift._host.loading import is_estimator
from swarmsift._host.survey import SurveyWithImports, is_importable


class Objects:
    """The optimizers and models of one study, each under the reference that the study has for it."""

    def __init__(self, is_for_cluster: bool) -> None:
        self.bundles: dict[str, tuple[str, bytes]] = {}
        self._is_for_cluster = is_for_cluster

    def replace_in(self, value: Any, key: str = "") -> Any:
        """`value` with a reference in place of each callable or estimator under a `python` or `model` key."""
        if key == "model" and is_estimator(value):
            value = {"python": value}
        if isinstance(value, Mapping) and is_estimator(given := value.get("python")) and not isinstance(given, type):
            others = {name: item for name, item in value.items() if name != "python"}
            value = {**_as_table(unfitted(given)), **others}
        if key == "python" and (callable(value) or is_estimator(value)):
            return self._add(value)
        if key == "python" and isinstance(value, str):
            self.bundles[value] = sources.of_reference(value, Path.cwd(), _search_path()).pack()
        if isinstance(value, Mapping):
            return {name: self.replace_in(item, name) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.replace_in(item, key) for item in value]
        return value

    def _add(self, target: Any) -> str:
        bundle = _bundle(target)
        named = getattr(target, "func", target)
        named = named if hasattr(named, "__name__") else type(named)
        module, name = bundle.module or named.__module__, named.__name__.strip("<>")
        if bundle.pickled and self._is_for_cluster:
            raise ValueError(
                f"`{name}` exists only in this process, and code is never sent to a cluster; "
                'move it to a file, and name it as "file.py:name"'
            )
        packed = bundle.pack()
        reference = f"{module}:{name}"
        # Two different objects may have one name.
        while self.bundles.setdefault(reference, packed)[0] != packed[0]:
            reference = f"'{reference}"
        return reference


def _as_table(estimator: Any) -> dict[str, Any]:
    """An estimator as a study file would name it, where that can be done: its class, and the arguments that were set."""
    if not hasattr(estimator, "get_params") or not is_importable(type(estimator)):
        return {"python": estimator}
    defaults = {name: parameter.default for name, parameter in inspect.signature(type(estimator)).parameters.items()}
    given = estimator.get_params(deep=False).items()
    changed = {name: value for name, value in given if name not in defaults or repr(value) != repr(defaults[name])}
    is_plain = all(
        isinstance(value, str) or (isinstance(value, Real) and math.isfinite(value)) for value in changed.values()
    )
    if is_plain and changed.keys().isdisjoint(["name", "python", "label"]):
        return {"python": type(estimator), **changed}
    return {"python": estimator}


def _public_module(target: Any) -> str:
    """The module that a study file would name: `sklearn.svm`, and not `sklearn.svm._classes`."""
    module: str = target.__module__
    package = module.partition("._")[0]
    return package if getattr(sys.modules.get(package), target.__qualname__, None) is target else module


def _search_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in ["", *sys.path]]


def _bundle(target: Any) -> sources.Bundle:
    folder, search_path = Path.cwd(), _search_path()
    walk = sources.ImportWalk(search_path)
    if isinstance(target, FunctionType | type) and is_importable(target):
        module, name = _public_module(target), target.__qualname__
        file = sources.file_of(sys.modules[module].__spec__)  # type: ignore[arg-type]
        if file is None or file in map(sources.file_of, walk.find(module)):
            return sources.of_module(module, name, folder, search_path)
        return sources.of_file(file, name, folder, search_path)

    import cloudpickle

    try:
        pickled = cloudpickle.dumps(target)
    except Exception as error:
        raise ValueError(f"{target!r} cannot be passed to another process: {error}") from error
    survey = SurveyWithImports([target], lambda value: not is_importable(value))
    for module in sorted(survey.modules - {"__main__"}):
        walk.add_module(module)
    return sources.Bundle(folder, search_path, walk.sources, [survey.digest], pickled=pickled)
