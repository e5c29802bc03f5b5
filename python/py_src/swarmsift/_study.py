"""Running a study."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmsift import _core, _tables
from swarmsift._host.objects import Objects
from swarmsift._progress import Progress
from swarmsift._results import Results
from swarmsift._settings import StrPath, backend, optional_path, plain


def run(
    study: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    access: StrPath | None = None,
    *,
    connect: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    redo: Sequence[str] = (),
    allow_commands: bool = False,
    progress: bool = True,
) -> Results:
    """Runs every algorithm of a study on every dataset with every seed.

    Ctrl-C raises KeyboardInterrupt. The finished runs stay in `out`, and the same call carries on from them. A study
    on a cluster goes on there. A run that fails gives a warning, and is listed in the results' `failures`.

    Parameters
    ----------
    study : path or dict
        A study file, or a dict with its keys. In a dict, a dataset may be in memory: `{"name": ..., "X": X, "y": y}`,
        with `"groups"` if it has any, or `{"name": ..., "data": frame, "label": column}`, or just `(X, y)`.
        An algorithm's `python` may be your optimizer itself. The fitness's `model`, and each of `judges`, may be a
        scikit-learn estimator.
    out : path, optional
        The results folder, which gets the runs, the tables and the report. Runs that it has are not computed again.
    access : path, optional
        A coordinator's access file. The data is then uploaded, and the cluster computes.
    connect : str, optional
        An address to dial in place of the one in the access file.
    threads : int, optional
        The threads of this machine that compute. The default is one for each core.
    memory : int, optional
        The MiB that this process may use. The default is what the machine, the container, Slurm and `ulimit` allow.
    redo : list of str
        The labels of algorithms whose stored runs are computed again.
    allow_commands : bool
        Lets a study start the programs that it names, and a study file run the Python code that it names.
    progress : bool
        Whether to show progress on standard error.
    """
    code = Objects(is_for_cluster=access is not None)
    source: Path | dict[str, Any]
    tables: list[_tables.Table | None] = []
    if isinstance(study, Mapping):
        datasets, tables = _split_datasets(study.get("datasets"))
        with_code = {key: code.replace_in(study.get(key)) for key in ("algorithms", "fitness")}
        judges = code.replace_in(study.get("judges"), "model")
        source = plain({**study, **with_code, "datasets": datasets, "judges": judges})
    elif isinstance(study, str | os.PathLike):
        source = Path(study)
    else:
        raise TypeError(f"`study` must be the path of a study file or a dict, not {type(study).__name__}")
    where, folder = backend(threads, access, connect, memory), optional_path(out)
    labels = [redo] if isinstance(redo, str) else redo
    stored = _core.run(source, tables, code.bundles, where, folder, labels, allow_commands, Progress(progress))
    results = Results(stored, folder)
    for kind, name in [("runs", "failures"), ("judgements", "judge_failures")]:
        if len(reasons := getattr(results, name)["reason"]):
            message = f"{len(reasons)} of the {kind} failed, and `{name}` lists them. The first: {reasons.iloc[0]}"
            warnings.warn(message, stacklevel=2)
    return results


def _split_datasets(given: Any) -> tuple[list[Any], list[_tables.Table | None]]:
    """The settings of each dataset, and its table if that is in memory."""
    entries = [] if given is None else given
    if isinstance(entries, str) or not isinstance(entries, Sequence):
        entries = [entries]
    datasets, tables = [], []
    for position, entry in enumerate(entries):
        try:
            settings, table = _split_dataset(entry)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"datasets.{position}: {error}") from None
        if table is not None and len(entries) > 1:
            settings.setdefault("name", f"data{position}")
        datasets.append(settings)
        tables.append(table)
    return datasets, tables


def _split_dataset(entry: Any) -> tuple[dict[str, Any], _tables.Table | None]:
    if isinstance(entry, tuple) and len(entry) == 2:
        entry = {"X": entry[0], "y": entry[1]}
    if not isinstance(entry, Mapping):
        raise TypeError(
            'a dataset is a dict such as {"path": file}, {"X": X, "y": y} or {"data": frame, "label": name}'
        )
    settings = dict(entry)
    X, data, y, groups = (settings.pop(key, None) for key in ("X", "data", "y", "groups"))
    if X is not None and data is not None:
        raise ValueError("give `X` or `data`, not both")
    if X is None and data is None:
        if y is not None or groups is not None:
            raise ValueError("`y` and `groups` go with the features in `X`")
        return settings, None
    return settings, _tables.table(data if X is None else X, y, groups)
