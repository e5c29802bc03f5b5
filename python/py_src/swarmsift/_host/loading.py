"""Imports an optimizer or a model from its bundle, and gives every search the same start."""

from __future__ import annotations

import importlib
import os
import pickle
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, cast

import numpy as np

from swarmsift._host import seeding
from swarmsift._host.errors import CodeError
from swarmsift._host.sources import Bundle, file_of, is_own
from swarmsift._host.survey import Survey, is_importable, variables

_BASE_PATH = list(sys.path)


class _ErrorSettings:
    """What NumPy's floating-point errors and Python's warnings lead to. A whole process shares these settings."""

    def __init__(self) -> None:
        self._floating_point = np.geterr()
        self._filters = list(warnings.filters)

    def restore(self) -> None:
        np.seterr(**self._floating_point)
        if warnings.filters != self._filters:
            warnings.resetwarnings()
            cast("list[object]", warnings.filters).extend(self._filters)


_BASE_ERROR_SETTINGS = _ErrorSettings()


def is_estimator(value: object) -> bool:
    """Whether it is a class or an instance with the interface of scikit-learn."""
    return hasattr(value, "fit") and hasattr(value, "predict")


class Code(MetaPathFinder):
    """An imported optimizer or model, and the finder of its own modules.

    Two optimizers may each have a `utils.py`, so only the modules of the active one are in `sys.modules`.
    """

    _active: ClassVar[Code | None] = None

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._path: list[str] = []
        self._own_names: list[str] = []
        self._hidden_modules: dict[str, ModuleType] = {}
        self._import()

    def activate(self) -> None:
        """Makes imports and relative paths mean this optimizer's files."""
        if Code._active is self:
            return
        if Code._active:
            Code._active._deactivate()
        Code._active = self
        sys.modules.update(self._hidden_modules)
        sys.meta_path.insert(0, self)
        sys.path[:] = self._path
        os.chdir(self._bundle.folder)
        self._error_settings.restore()

    def begin_search(self, seed: int) -> None:
        """Seeds the generators. Code that has changed its modules' variables is imported afresh first."""
        self.activate()
        if self.has_changed():
            self._import()
        os.chdir(self._bundle.folder)
        self._settings_after_import.restore()
        seeding.seed_all(seed, self.survey.generators)

    @contextmanager
    def interposed(self, seed: int) -> Iterator[None]:
        """Begins as a search does. An optimizer that is under way then goes on as if nothing had happened."""
        paused, folder = Code._active, os.getcwd()
        states = [seeding.get_state(generator) for generator in seeding.GLOBAL_GENERATORS]
        try:
            self.begin_search(seed)
            yield
        finally:
            if paused:
                paused.activate()
            os.chdir(folder)
            for generator, state in zip(seeding.GLOBAL_GENERATORS, states, strict=True):
                seeding.set_state(generator, state)

    def has_changed(self) -> bool:
        """Whether the variables of its modules and classes differ from those that importing gave them."""
        now = self._take_survey()
        return now.digest != self.survey.digest or now.generators != self.survey.generators

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Finds a module as Python would, but takes the source of one of the user's own from the bundle."""
        finders = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None:
            return None
        file = file_of(spec)
        if file in self._bundle.sources:
            self._own_names.append(name)
            if file.suffix == ".py":
                spec.loader = _BundleLoader(name, str(file), self._bundle.sources[file])
        elif file and is_own(file):
            raise CodeError(
                f"{file} is imported in a way that cannot be seen by reading the code, so an edit of it would go "
                f"unnoticed; put its folder on PYTHONPATH if need be, and add a plain `import {name}`"
            )
        elif any(is_own(Path(place, "__init__.py")) for place in spec.submodule_search_locations or []):
            self._own_names.append(name)
        return spec

    def _deactivate(self) -> None:
        self._hidden_modules = {name: sys.modules.pop(name) for name in self._own_names if name in sys.modules}
        self._path = list(sys.path)
        self._error_settings = _ErrorSettings()
        sys.meta_path.remove(self)
        Code._active = None

    def _import(self) -> None:
        if Code._active is self:
            self._deactivate()
        self._own_names, self._hidden_modules = [], {}
        self._path = [*self._bundle.search_path, *_BASE_PATH]
        self._error_settings = _BASE_ERROR_SETTINGS
        self.activate()
        seeding.seed_all(0)
        self.target: Any = self._find_target()
        if not callable(self.target) and not is_estimator(self.target):
            raise CodeError(f"`{self._bundle.name}` is a {type(self.target).__name__}, not a function or a class")
        self.survey = self._take_survey()
        self._settings_after_import = _ErrorSettings()

    def _find_target(self) -> object:
        bundle = self._bundle
        if bundle.pickled:
            return pickle.loads(bundle.pickled)
        module = self._import_file(bundle.file) if bundle.file else importlib.import_module(bundle.module or "")
        return reduce(getattr, bundle.name.split("."), module)

    def _import_file(self, file: Path) -> ModuleType:
        # A file such as `random.py` must not take the place of the module of that name.
        name = file.stem.replace(".", "_")
        name = f"{name}_" if name in sys.modules or name in sys.stdlib_module_names else name
        loader = _BundleLoader(name, str(file), self._bundle.sources[file])
        spec = spec_from_file_location(name, file, loader=loader)
        assert spec is not None, "it has a loader"
        module = sys.modules[name] = module_from_spec(spec)
        self._own_names.append(name)
        sys.argv = [str(file)]
        loader.exec_module(module)
        return module

    def _take_survey(self) -> Survey:
        modules = [variables(vars(sys.modules[name])) for name in self._own_names if name in sys.modules]
        return Survey([self.target, modules], self._is_own)

    def _is_own(self, value: Any) -> bool:
        return value.__module__ in self._own_names or (self._bundle.pickled is not None and not is_importable(value))


class _BundleLoader(SourceFileLoader):
    """Loads a module from the source given, whatever its file holds now. It writes no bytecode."""

    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)
