"""Python values as the settings of a study file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from swarmsift import _core

StrPath = str | os.PathLike[str]
# No setting needs a longer range, and a much longer one would fill the memory as a list.
MAX_RANGE = 10_000_000


def plain(value: Any, key: str = "") -> Any:
    """`value` as the dicts, lists, text and numbers that a study file can hold. A key set to None is left out.

    `key` is its place, such as `algorithms.0.population`, for errors.
    """
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, str | bool):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"{key}: {value} is too large")
        return int(value)
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, range) and value[MAX_RANGE:]:
        raise ValueError(f"{key}: {value} is too long")
    within = f"{key}." if key else ""
    if isinstance(value, Mapping):
        return {str(name): plain(item, f"{within}{name}") for name, item in value.items() if item is not None}
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return [plain(item, f"{within}{position}") for position, item in enumerate(value)]
    raise TypeError(f"{key}: expected a number, text, a list or a dict, not {type(value).__name__}")


def whole_number(value: Any, key: str, least: int) -> int:
    """`value`, checked to be a whole number that the extension can take."""
    number = plain(value, key)
    if not isinstance(number, int) or isinstance(number, bool):
        raise TypeError(f"`{key}` must be a whole number, not {value!r}")
    if number < least:
        raise ValueError(f"`{key}` must be at least {least}")
    return number


def thread_count(threads: int | None) -> int | None:
    return None if threads is None else whole_number(threads, "threads", 1)


def backend(
    threads: int | None, access: StrPath | None = None, connect: str | None = None, memory: int | None = None
) -> _core.Backend:
    """This machine, or the cluster of the access file."""
    if connect is not None and access is None:
        raise ValueError("`connect` needs the coordinator's access file, in `access`")
    mebibytes = None if memory is None else whole_number(memory, "memory", 1)
    return _core.Backend(thread_count(threads), optional_path(access), connect, mebibytes)


def optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
