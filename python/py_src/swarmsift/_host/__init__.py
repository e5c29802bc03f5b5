"""A host: a process that swarmsift starts to run users' optimizers and models, one job after another.

The extension module does the jobs, and calls `Host` to find, import and run the code.
"""

from __future__ import annotations

import faulthandler
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from swarmsift import _core
from swarmsift._host import estimators, forms, seeding, sources
from swarmsift._host.errors import CodeError
from swarmsift._host.loading import Code


class Host:
    """The code that this process has imported, by its identity."""

    def __init__(self) -> None:
        self._code: dict[str, Code] = {}

    def redirect_stdio(self) -> None:
        """Frees standard input and output for the user's code, once the extension has copied them."""
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def identify(self, reference: str, folder: Path) -> tuple[str, bytes, list[Path]]:
        bundle = sources.of_reference(reference, folder, [str(folder)])
        return *bundle.pack(), list(bundle.sources)

    def load(self, identity: str, contents: bytes) -> None:
        self._code[identity] = Code(sources.Bundle.unpack(contents))

    def is_ask_tell(self, identity: str) -> bool:
        return forms.is_ask_tell(self._code[identity].target)

    def instantiate(self, identity: str, task: _core.Task, saved: bytes | None) -> forms.Instance:
        return forms.Instance(self._code[identity], task, saved)

    def optimize(self, identity: str, task: _core.Task, fitness: _core.Objective) -> None:
        forms.optimize(self._code[identity], task, fitness)

    def fit_and_predict(self, identity: str, *arguments: Any) -> estimators.Predictions:
        return estimators.fit_and_predict(self._code[identity], *arguments)

    def fit_and_regress(self, identity: str, *arguments: Any) -> estimators.Floats:
        return estimators.fit_and_regress(self._code[identity], *arguments)

    def flush(self) -> None:
        sys.stdout.flush()

    def describe(self, error: BaseException) -> str:
        """An exception as the reason of a failure: its last line, then its traceback without our own frames."""
        if isinstance(error, CodeError):
            return str(error)
        report = traceback.TracebackException.from_exception(error)
        ours = (str(Path(__file__).parent), "<frozen importlib")
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(ours)]
        headline = traceback.format_exception_only(error)[-1]
        return (headline + "".join(report.format()) if report.stack else headline).strip()


def main() -> None:
    """Serves the process that started this one, until that closes the channel."""
    faulthandler.enable()
    seeding.replace_entropy()
    _core.serve(Host())
