"""Seeded synthetic tables, and a writer for each family of file formats that swarmsift reads."""

import gzip
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.io import savemat

CLASSES, INFORMATIVE = 3, 8


@dataclass
class Table:
    x: NDArray[np.float64]
    y: NDArray[np.intp]

    @classmethod
    def synthetic(cls, rows: int, features: int) -> "Table":
        """Normal noise of unequal scales. A few features also tell the classes apart, though not perfectly."""
        random = np.random.default_rng([rows, features])
        x, y = random.normal(size=(rows, features)), np.arange(rows) % CLASSES
        x[:, random.choice(features, INFORMATIVE, replace=False)] += random.normal(0, 0.8, (CLASSES, INFORMATIVE))[y]
        return cls((x * random.uniform(1, 10, features)).round(4), y)

    def names(self) -> list[str]:
        return [f"x{feature}" for feature in range(self.x.shape[1])]

    def frame(self) -> pd.DataFrame:
        return pd.concat([pd.DataFrame(self.x, columns=self.names()), pd.Series(self.y, name="class")], axis=1)

    def lines(self, separator: str) -> list[str]:
        return [separator.join(map(str, [*row, label])) for row, label in zip(self.x.tolist(), self.y, strict=True)]

    def delimited(self, separator: str = ",") -> str:
        return text([separator.join([*self.names(), "class"]), *self.lines(separator)])

    def samples_in_columns(self, *headings: str) -> list[str]:
        """A heading, and a line for each feature that starts with its name under each of `headings`."""
        heading = [*headings, *(f"s{row}" for row in range(len(self.y)))]
        lines = ([name] * len(headings) + column for name, column in zip(self.names(), self.x.T.tolist(), strict=True))
        return ["\t".join(map(str, line)) for line in [heading, *lines]]


def text(lines: Iterable[str]) -> str:
    return "\n".join(lines) + "\n"


def write_zip(table: Table, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("table.csv", table.delimited())


def write_arff(table: Table, path: Path) -> None:
    attributes = [f"@attribute {name} numeric" for name in table.names()]
    classes = "@attribute class {" + ",".join(map(str, range(CLASSES))) + "}"
    path.write_text(text(["@relation table", *attributes, classes, "@data", *table.lines(",")]))


def write_libsvm(table: Table, path: Path) -> None:
    cells = (" ".join(f"{index}:{value}" for index, value in enumerate(row, 1)) for row in table.x.tolist())
    path.write_text(text(f"{label} {row}" for label, row in zip(table.y, cells, strict=True)))


def write_gct(table: Table, path: Path) -> None:
    rows, features = table.x.shape
    path.write_text(text(["#1.2", f"{features}\t{rows}", *table.samples_in_columns("Name", "Description")]))
    classes = "# " + " ".join(map(str, range(CLASSES)))
    path.with_suffix(".cls").write_text(text([f"{rows} {CLASSES} 1", classes, " ".join(map(str, table.y))]))


def write_geo(table: Table, path: Path) -> None:
    classes = "\t".join(["!Sample_characteristics_ch1", *(f'"class: {label}"' for label in table.y)])
    matrix = ["!series_matrix_table_begin", *table.samples_in_columns("ID_REF"), "!series_matrix_table_end"]
    path.write_text(text(['!Series_title\t"table"', classes, *matrix]))


# Each raises ValueError for a table that its format cannot hold.
WRITERS: dict[str, Callable[[Table, Path], object]] = {
    "csv": lambda table, path: path.write_text(table.delimited()),
    "tsv": lambda table, path: path.write_text(table.delimited("\t")),
    "csv.gz": lambda table, path: path.write_bytes(gzip.compress(table.delimited().encode(), 1)),
    "zip": write_zip,
    "arff": write_arff,
    "libsvm": write_libsvm,
    "gct": write_gct,
    "geo": write_geo,
    "mat": lambda table, path: savemat(path, {"X": table.x, "Y": table.y}, do_compression=True),
    "npz": lambda table, path: np.savez(path, X=table.x, y=table.y),
    "npy": lambda table, path: np.save(path, np.column_stack([table.x, table.y])),
    "xlsx": lambda table, path: table.frame().to_excel(path, index=False),
    "parquet": lambda table, path: table.frame().to_parquet(path),
}
