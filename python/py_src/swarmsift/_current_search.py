"""What a user's optimizer can ask about the search that runs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from swarmsift._core import Task

task: Task | None = None


def training_rows() -> tuple[NDArray[np.float64], NDArray[np.int64 | np.float64]]:
    """The training rows of the search that calls this, as `(X, y)`. They never include a test row.

    `X` is imputed and scaled as the fitness sees it, with a column for each coordinate of a position. `y` numbers the
    classes from 0, or holds a continuous target's values. Call it in an optimizer that a study runs, for example to
    start from a filter's ranking.
    """
    if task is None:
        raise RuntimeError("`training_rows` works only inside an optimizer that a study is running")
    return task.training_rows()
