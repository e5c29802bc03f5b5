"""Looks for slow corners: the CPU time and peak memory of each kind of setting, as Markdown tables (Linux).

    python bench/survey.py
    python bench/survey.py --only algorithms k --shapes 200x50000

Each cell is one process on one thread: its CPU time in ms, in brackets that of the study's runs, and its peak memory.
Unless a row says otherwise, it is one run of `gwo` with the default settings. The Python rows need the package installed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cluster
from studies import Failed, Study, Usage, measure, print_heading, print_row, run_study, to_toml
from tables import WRITERS, Table

# A narrow and a wide table of the usual size, and each with ten times the rows or columns.
SHAPES = ["300x30", "3000x30", "80x2000", "80x20000"]
# Models other than KNN can take far longer for an evaluation.
EVALUATIONS, MODEL_EVALUATIONS = 500, 50

PYTHON_STUDY = "import swarmsift, sys; swarmsift.run(sys.argv[1], sys.argv[2], threads=1, progress=False)"
PYTHON_FITNESS = """
import numpy, swarmsift, sys
table, random = numpy.load(sys.argv[1]), numpy.random.default_rng(0)
x, y = table["X"], table["y"]
fitness = swarmsift.Fitness(x, y)
for _ in range(int(sys.argv[2])):
    fitness(random.random(x.shape[1]))
"""


@dataclass
class Data:
    table: Table
    path: Path


Cases = dict[str, Callable[[Data], Usage]]


@dataclass
class Survey:
    binary: Path
    limit: int
    failures: list[str] = field(default_factory=list)

    def study(self, data: Data, changes: Study) -> Study:
        plain = {"seeds": 1, "budget": {"evaluations": EVALUATIONS}, "algorithms": [{"name": "gwo"}]}
        return {**plain, "datasets": [{"path": data.path}], **changes}

    def with_settings(self, **changes: object) -> Callable[[Data], Usage]:
        return lambda data: run_study(self.binary, self.study(data, changes), limit=self.limit)

    def algorithms(self) -> Cases:
        listed = json.loads(subprocess.check_output([self.binary, "algorithms", "--json"]))
        return {entry["name"]: self.with_settings(algorithms=[{"name": entry["name"]}]) for entry in listed}

    def models(self) -> Cases:
        budget = {"evaluations": MODEL_EVALUATIONS}
        return {
            f"{model}, {MODEL_EVALUATIONS} evaluations": self.with_settings(fitness={"model": model}, budget=budget)
            for model in ["knn", "naive-bayes", "lda", "kernel-ridge"]
        }

    def fitness(self, **values: list[object]) -> Cases:
        pairs = [(key, value) for key in values for value in values[key]]
        return {f"{key} = {value}": self.with_settings(fitness={key: value}) for key, value in pairs}

    def distances(self) -> Cases:
        return self.fitness(distance=["euclidean", "manhattan"], votes=["balanced"], error=["balanced"])

    def k(self) -> Cases:
        return self.fitness(k=[1, 2, *range(3, 52, 2)])

    def scalings(self) -> Cases:
        return self.fitness(scaling=["min-max", "z-score", "none"])

    def protocols(self) -> Cases:
        protocols = ["holdout", "test-as-fitness", "cv-only", "nested-cv"]
        cases = {protocol: self.with_settings(protocol=protocol) for protocol in protocols}
        return cases | self.fitness(folds=[10, "loo"]) | {"fronts = true": self.with_settings(fronts=True)}

    def formats(self) -> Cases:
        def inspect(extension: str, data: Data) -> Usage:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"table.{extension}")
                try:
                    WRITERS[extension](data.table, path)
                except (ImportError, ValueError) as error:
                    raise Failed(f"not written: {str(error).splitlines()[0]}") from error
                return measure([self.binary, "inspect", path], self.limit)

        return {f"inspect, {extension}": partial(inspect, extension) for extension in WRITERS}

    def interfaces(self) -> Cases:
        def python(script: str, *arguments: object) -> Usage:
            return measure([sys.executable, "-c", script, *arguments], self.limit)

        def in_python(data: Data) -> Usage:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "study.toml").write_text(to_toml(self.study(data, {})), encoding="utf-8")
                return python(PYTHON_STUDY, Path(folder, "study.toml"), Path(folder, "results"))

        def on_cluster(dispatch: str, data: Data) -> Usage:
            bench = cluster.Bench(self.binary, data.path.parent, repeats=1)
            used = bench.cluster(to_toml(self.study(data, {})), workers=1, dispatch=dispatch)
            return Usage(used.worker_cpu + used.coordinator_cpu, used.coordinator_megabytes + used.worker_megabytes)

        return {
            "the command": self.with_settings(),
            "Python: the import alone": lambda _: python("import swarmsift"),
            "Python: run": in_python,
            f"Python: {EVALUATIONS} calls of Fitness": lambda data: python(PYTHON_FITNESS, data.path, EVALUATIONS),
            "coordinator and worker: whole runs": partial(on_cluster, "runs"),
            "coordinator and worker: masks": partial(on_cluster, "masks"),
        }

    def cell(self, case: Callable[[Data], Usage], data: Data) -> str:
        try:
            usage = case(data)
        except Failed as error:
            if str(error) not in self.failures:
                self.failures.append(str(error))
            return f"note {self.failures.index(str(error)) + 1}"
        in_runs = "" if usage.run_seconds is None else f" ({usage.run_seconds * 1e3:,.0f})"
        return f"{usage.seconds * 1e3:,.0f}{in_runs}, {usage.megabytes:,.0f} MB"


SECTIONS = [
    Survey.algorithms,
    Survey.models,
    Survey.distances,
    Survey.k,
    Survey.scalings,
    Survey.protocols,
    Survey.formats,
    Survey.interfaces,
]


def shape(text: str) -> tuple[int, int]:
    rows, features = map(int, text.split("x"))
    return rows, features


def main() -> None:
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=Path("target/release/swarmsift"))
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections), help="the sections to run")
    parser.add_argument("--cases", nargs="+", metavar="NAME", help="only the rows of these names, such as `gwo`")
    parser.add_argument("--shapes", nargs="+", type=shape, default=list(map(shape, SHAPES)), metavar="ROWSxFEATURES")
    parser.add_argument("--limit", type=int, default=20, help="the CPU seconds that one command may take (default: 20)")
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        sys.exit(f"there is no {arguments.binary}: run `cargo build --release`, or give --binary")
    survey = Survey(arguments.binary.resolve(), arguments.limit)

    with tempfile.TemporaryDirectory() as folder:
        tables = [Data(Table.synthetic(*size), Path(folder, "{}x{}.npz".format(*size))) for size in arguments.shapes]
        for data in tables:
            WRITERS["npz"](data.table, data.path)
        for section in arguments.only:
            print_heading(section, *(f"{rows:,} x {features:,}" for rows, features in arguments.shapes))
            for name, case in sections[section](survey).items():
                if arguments.cases is None or name in arguments.cases:
                    print_row(name, *(survey.cell(case, data) for data in tables))
            print()
    for number, failure in enumerate(survey.failures, 1):
        print(f"{number}. {failure}")


if __name__ == "__main__":
    main()
