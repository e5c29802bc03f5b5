"""Baselines for speed that Numba compiles, with the interface of peers.py: a top k and vote, and Manhattan distances."""

import numba
import numpy as np
from peers import Errors, Floats, GramMatrix, Integers, Mask


def count_errors(gram: Floats, labels: Integers, edges: Integers, k: int, classes: int) -> int:
    rows, errors = len(labels), 0
    half = np.array([gram[i, i] * np.float32(0.5) for i in range(rows)])
    distances, nearest, votes = np.empty(k, np.float32), np.empty(k, np.int64), np.zeros(classes, np.int64)
    for fold in range(len(edges) - 1):
        for query in range(edges[fold], edges[fold + 1]):
            distances[:] = 3e38
            worst, dots = np.float32(3e38), gram[query]
            for start, end in ((0, edges[fold]), (edges[fold + 1], rows)):
                for row in range(start, end):
                    distance = half[row] - dots[row]
                    if distance < worst:
                        place = k - 1
                        while place > 0 and distances[place - 1] > distance:
                            distances[place], nearest[place] = distances[place - 1], nearest[place - 1]
                            place -= 1
                        distances[place], nearest[place] = distance, labels[row]
                        worst = distances[k - 1]
            votes[:] = 0
            for label in nearest:
                votes[label] += 1
            errors += votes.argmax() != labels[query]
    return errors


def manhattan_by_columns(columns: Floats, cells: Floats) -> None:
    """For few columns: vectors run along the rows, and four columns are added at a time."""
    whole = len(columns) // 4 * 4
    for query in range(len(cells)):
        out = cells[query]
        out[:] = 0
        for first in range(0, whole, 4):
            a, b, c, d = columns[first], columns[first + 1], columns[first + 2], columns[first + 3]
            p, q, r, s = a[query], b[query], c[query], d[query]
            for row in range(len(out)):
                out[row] -= abs(a[row] - p) + abs(b[row] - q) + abs(c[row] - r) + abs(d[row] - s)
        for column in range(whole, len(columns)):
            a, p = columns[column], columns[column, query]
            for row in range(len(out)):
                out[row] -= abs(a[row] - p)


def manhattan_by_rows(rows: Floats, edges: Integers, cells: Floats) -> None:
    """For many columns: vectors run along the columns, four rows are measured at a time, and each pair once."""
    last = len(rows) - 1
    for fold in range(len(edges) - 1):
        for query in range(edges[fold], edges[fold + 1]):
            own, cells[query, query] = rows[query], 0
            for first in range(edges[fold + 1], len(rows), 4):
                others = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
                a, b, c, d = rows[others[0]], rows[others[1]], rows[others[2]], rows[others[3]]
                p = q = r = s = np.float32(0)
                for column in range(len(own)):
                    value = own[column]
                    p, q = p - abs(a[column] - value), q - abs(b[column] - value)
                    r, s = r - abs(c[column] - value), s - abs(d[column] - value)
                for row, total in zip(others, (p, q, r, s)):
                    cells[query, row] = cells[row, query] = total


COUNT_ERRORS = numba.njit(fastmath=True)(count_errors)
BY_COLUMNS = numba.njit(fastmath=True)(manhattan_by_columns)
BY_ROWS = numba.njit(fastmath=True)(manhattan_by_rows)


class ManhattanMatrix(GramMatrix):
    """Manhattan distances, negated. With 0 on the diagonal, they rank rows as a Gram matrix does."""

    def of(self, mask: Mask) -> Floats:
        chosen = self.columns.compress(mask, 0)
        if len(chosen) < 128:
            BY_COLUMNS(chosen, self.cells)
        else:
            BY_ROWS(np.ascontiguousarray(chosen.T), self.edges, self.cells)
        return self.cells


def tuned_numba(
    x: Floats, labels: Integers, folds: Integers, k: int = 5, matrix: type[GramMatrix] = GramMatrix
) -> Errors:
    """One Gram matrix through BLAS, then a compiled top k and vote."""
    gram, classes = matrix(x, folds), labels.max() + 1
    labels = labels[gram.order]
    return lambda mask: float(COUNT_ERRORS(gram.of(mask), labels, gram.edges, k, classes))
