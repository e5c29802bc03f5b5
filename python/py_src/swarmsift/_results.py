"""A study's results."""

from __future__ import annotations

import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmsift import _core
from swarmsift._settings import StrPath

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """The results of a study, as `run` and `load` give them.

    It prints as the command's summary does, and shows its headline and figures in a notebook.

    Attributes
    ----------
    runs : DataFrame
        The rows of `runs.csv`. `selected` holds lists of positions, and `selected_names` the features' names.
    comparisons : DataFrame
        The rows of `comparisons.csv`: the tests between two algorithms on one dataset.
    standings : DataFrame
        The ranking of the algorithms across datasets.
    times, failures : DataFrame
        The rows of `times.csv` and `failures.csv`.
    judges, judge_comparisons : DataFrame
        The rows of `judges.csv` and `judge-comparisons.csv`: each judge's scores of each run, and the tests on them.
    judge_failures : DataFrame
        The rows of `judge-failures.csv`: the runs that a judge could not score, and why.
    imported : DataFrame
        The rows of `imported.csv`: the results that were computed elsewhere.
    headline : str
        Which algorithm leads, by how much, and whether that is significant.
    summary : dict
        All that `swarmsift run --json` prints of the results.
    folder : Path or None
        The results folder, if there is one.
    """

    def __init__(self, stored: _core.Results, folder: Path | None) -> None:
        import pandas as pd

        tables, self._text = stored.tables()
        headers = tables["headers"]
        self.runs: pd.DataFrame = pd.DataFrame(tables["runs"], columns=[*headers["runs"], "selected_names"])
        self.times: pd.DataFrame = pd.DataFrame(tables["runs"], columns=headers["times"])
        self.comparisons: pd.DataFrame = pd.DataFrame(tables["comparisons"], columns=headers["comparisons"])
        self.failures: pd.DataFrame = pd.DataFrame(tables["failures"], columns=headers["failures"])
        self.judges: pd.DataFrame = pd.DataFrame(tables["judges"], columns=headers["judges"])
        self.judge_comparisons: pd.DataFrame = pd.DataFrame(
            tables["judge_comparisons"], columns=headers["judge_comparisons"]
        )
        self.judge_failures: pd.DataFrame = pd.DataFrame(tables["judge_failures"], columns=headers["judge_failures"])
        self.imported: pd.DataFrame = pd.DataFrame(tables["imported"], columns=headers["imported"])
        self.standings: pd.DataFrame = pd.DataFrame(tables["standings"])
        self.summary: dict[str, Any] = tables["summary"]
        self.headline: str = self.summary["answer"]
        self.folder = folder
        # The figures are drawn from the store when they are first shown.
        self._html: str | _core.Results = stored
        self._stored: _core.Results | None = stored

    def predictions(self, dataset: str, judge: str | None = None) -> pd.DataFrame:
        """Every held-out prediction on one dataset, by the fitness's model or by the judge with this label.

        The columns are those of the files in `predictions/`.
        """
        import pandas as pd

        if self._stored is None and self.folder is None:
            raise ValueError("a copy of results in memory has no predictions; give `run` a folder as `out`")
        stored = self._stored or _core.Results(Path(self.folder or ""))
        text, labels = stored.predictions(dataset, judge), ["actual", "predicted"]
        read = partial(pd.read_csv, keep_default_na=False, na_values=[""])
        table = read(io.BytesIO(text), dtype={"dataset": str, "algorithm": str})
        as_text = read(io.BytesIO(text), usecols=labels, dtype=str)
        # Classes such as 1.1 and 1.10 differ only as text.
        if len(pd.unique(table[labels].to_numpy().ravel())) != len(pd.unique(as_text.to_numpy().ravel())):
            table[labels] = as_text
        return table

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        if not isinstance(self._html, str):
            self._html = self._html.to_html()
        return self._html

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_html": self._repr_html_(), "_stored": None}


def load(folder: StrPath) -> Results:
    """Opens the study that was last run or fetched into a results folder. It changes nothing there."""
    return Results(_core.Results(Path(folder)), Path(folder))
