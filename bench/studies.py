"""Writes study files, and measures the CPU time and peak memory of the commands that run them (Linux)."""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Study = Mapping[str, object]

# A child's peak starts at its parent's size, so the command is started from a process that is still small.
MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
status = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, status)
"""


class Failed(Exception):
    """A command ended with an error, or was stopped at its limit."""


@dataclass(order=True)
class Usage:
    seconds: float
    """The CPU time of the whole process."""
    megabytes: float
    run_seconds: float | None = None
    """The part of it that a study's runs took."""


def measure(command: Sequence[object], limit: int = 86_400) -> Usage:
    """Runs a command for at most `limit` seconds of CPU time."""
    wrapped = [sys.executable, "-S", "-c", MEASURE, str(limit), *map(str, command)]
    ended = subprocess.run(wrapped, capture_output=True, text=True, check=True)
    seconds, megabytes, status = map(float, ended.stdout.split())
    if status < 0 and seconds > 0.9 * limit:
        raise Failed(f"stopped after {limit} s of CPU time, at {megabytes:.0f} MB")
    if status != 0:
        causes = [line for line in ended.stderr.splitlines() if "error:" in line.lower()]
        raise Failed(causes[-1] if causes else f"ended with status {status:.0f}")
    return Usage(seconds, megabytes)


def to_toml(study: Study) -> str:
    def inline(value: object) -> str:
        if isinstance(value, Mapping):
            return "{ " + ", ".join(f"{key} = {inline(item)}" for key, item in value.items()) + " }"
        if isinstance(value, list):
            return "[" + ", ".join(map(inline, value)) + "]"
        return json.dumps(value, default=str, ensure_ascii=False)

    return "".join(f"{key} = {inline(value)}\n" for key, value in study.items())


def run_study(binary: Path, study: Study, threads: int = 1, limit: int = 86_400) -> Usage:
    """Runs a study with the command, from reading the data to writing the report."""
    with tempfile.TemporaryDirectory() as folder:
        file, results = Path(folder, "study.toml"), Path(folder, "results")
        file.write_text(to_toml(study), encoding="utf-8")
        usage = measure([binary, "run", file, "--out", results, "--threads", threads], limit)
        with (results / "times.csv").open(newline="", encoding="utf-8") as times:
            usage.run_seconds = sum(float(row["seconds"]) for row in csv.DictReader(times))
    return usage


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))
