import _thread
import multiprocessing
import pickle
import runpy
import sys
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import minmax_scale

from swarmsift import Fitness

POSITIONS = np.random.default_rng(0).random((40, 13))


def score_by_command(command, file, masks, tmp_path, *options):
    np.savetxt(tmp_path / "masks", masks, "%d")
    return [row["fitness"] for row in command("score", file, "--masks", tmp_path / "masks", *options)["results"]]


@pytest.mark.parametrize("features", [1, 13, 64, 77, 200])
def test_it_follows_the_rule(features, repository):
    rule, random = runpy.run_path(str(repository / "tests/oracle/knn.py")), np.random.default_rng(features)
    X, y, folds = random.random((60, features)), random.integers(0, 3, 60), np.arange(60) % 4
    masks = random.random((6, features)) > 0.5
    masks[:, -1] = True
    errors = [rule["cross_validation_errors"](rule["min_max"](X)[0], y, folds, mask) for mask in masks]
    expected = 0.99 * np.array(errors) / 60 + 0.01 * masks.sum(1) / features
    fitness = Fitness(X, y, k=5, folds=folds, alpha=0.99)
    for batch in (masks, masks * 1.0, np.asfortranarray(masks)):
        assert fitness(batch) == pytest.approx(expected, abs=1e-12)


def test_on_a_continuous_target_it_is_scikit_learns_knn_regression():
    random, folds = np.random.default_rng(0), np.arange(90) % 4
    X, masks = random.random((90, 13)), POSITIONS > 0.5
    y = np.round(100 * (X[:, 0] + X[:, 1] ** 2))

    def expected(mask, y):
        predicted = cross_val_predict(KNeighborsRegressor(5), minmax_scale(X)[:, mask], y, cv=PredefinedSplit(folds))
        return 0.99 * min(1, 1 - r2_score(y, predicted)) + 0.01 * mask.mean()

    assert Fitness(X, y / 7, folds=folds)(masks) == pytest.approx([expected(mask, y / 7) for mask in masks])
    grades = (y // 50).astype(int)
    fitness = pickle.loads(pickle.dumps(Fitness(X, grades, folds=folds, task="regression")))
    assert fitness(masks[0]) == pytest.approx(expected(masks[0], grades))
    with pytest.raises(ValueError, match="needs classes"):
        Fitness(X, y / 7, model="lda")


def test_it_equals_the_command(wine, wine_file, command, tmp_path):
    fitness = Fitness(*wine, k=3, folds=4, alpha=0.9, seed=7, error="balanced")
    options = ["--k", 3, "--folds", 4, "--alpha", 0.9, "--seed", 7, "--error", "balanced"]
    assert fitness(POSITIONS).tolist() == score_by_command(command, wine_file, POSITIONS > 0.5, tmp_path, *options)


def test_a_frame_with_categories_gaps_and_groups_equals_its_file(clinic, command, tmp_path):
    X, y = clinic
    groups, masks = [f"p{row // 3}" for row in range(len(X))], POSITIONS[:, :6] > 0.5
    X.assign(patient=groups, outcome=y).to_csv(tmp_path / "clinic.csv", index=False)
    expected = score_by_command(command, tmp_path / "clinic.csv", masks, tmp_path, "--group", "patient")
    for features in (X, X.convert_dtypes(), X.astype(object), X.to_numpy(), X.to_numpy().tolist()):
        assert Fitness(features, y, groups=groups)(masks).tolist() == expected
    assert Fitness(X, y)(masks).tolist() != expected


def unaligned(values):
    packed = np.zeros(values.shape, [("pad", "u1"), ("value", "f8")])
    packed["value"] = values
    return packed["value"]


def read_only(values):
    return np.broadcast_to(values, values.shape)


LAYOUTS = [
    np.asfortranarray,
    unaligned,
    read_only,
    np.ndarray.tolist,
    np.ma.masked_array,
    pd.DataFrame,
    lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    lambda values: np.repeat(values, 2, axis=1)[:, ::2],
    *(lambda values, kind=kind: values.astype(kind) for kind in ["f2", "f4", ">f8", "g", "i1", "u8", object]),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_and_number_type_change_nothing(layout):
    random = np.random.default_rng(0)
    X, y, masks = random.integers(0, 100, (50, 13)) * 1.0, random.integers(0, 2, 50), (POSITIONS > 0.5) * 1.0
    assert Fitness(layout(X), y)(layout(masks)).tolist() == Fitness(X, y)(masks).tolist()


def test_a_masked_cell_is_a_gap(wine):
    X, y = wine[0].to_numpy(), wine[1]
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    expected = Fitness(np.where(gaps, np.nan, X), y)(POSITIONS)
    assert Fitness(np.ma.masked_array(X, gaps), y)(POSITIONS).tolist() == expected.tolist()


def test_one_position_gives_a_float_and_a_batch_an_array(wine):
    fitness = Fitness(*wine)
    singles = [fitness(position) for position in POSITIONS]
    assert {type(value) for value in singles} == {float}
    assert fitness(POSITIONS).tolist() == singles == [fitness(list(position > 0.5)) for position in POSITIONS]
    assert fitness(unaligned(POSITIONS[0])) == singles[0]
    assert fitness(np.full(13, 0.5)) == 1
    assert fitness(POSITIONS[:0]).shape == (0,)


def test_it_keeps_its_own_copy_through_a_pickle(wine):
    X = wine[0].to_numpy(copy=True)
    fitness = Fitness(X, wine[1], folds=np.array(list("abc"))[np.arange(178) % 3])
    expected = fitness(POSITIONS).tolist()
    X[:] = 0
    assert pickle.loads(pickle.dumps(fitness))(POSITIONS).tolist() == expected


INHERITED = {}


def score_inherited(batch):
    return INHERITED["fitness"](batch).tolist()


def test_threads_and_processes_give_the_same_scores(wine):
    fitness = INHERITED["fitness"] = Fitness(*wine, threads=2)
    batch = np.tile(POSITIONS, (50, 1))
    expected = Fitness(*wine, threads=1)(batch).tolist()
    assert fitness(batch).tolist() == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(score_inherited, [batch] * 2).get(120) == [expected] * 2
    for backend in ("loky", "threading"):
        scores = joblib.Parallel(2, backend=backend)(joblib.delayed(fitness)(batch) for _ in range(2))
        assert [each.tolist() for each in scores] == [expected] * 2


def test_a_batch_releases_the_gil_and_heeds_ctrl_c():
    random = np.random.default_rng(0)
    fitness = Fitness(random.random((4000, 20)), random.integers(0, 2, 4000))
    hours_of_work = np.broadcast_to(np.ones(20, bool), (1_000_000, 20))
    # With so long a switch interval, the other thread gets its turn only when the GIL is released.
    interval, scoring = sys.getswitchinterval(), threading.Event()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=lambda: scoring.wait() and _thread.interrupt_main()).start()
        with pytest.raises(KeyboardInterrupt):
            scoring.set()
            fitness(hours_of_work)
    finally:
        sys.setswitchinterval(interval)
    assert 0 < fitness(hours_of_work[0]) < 1


X, Y = np.arange(60.0).reshape(20, 3), np.arange(20) % 2


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"X": X[:, 0]}, ValueError, r"shape \(20,\)"),
        ({"X": X[:0], "y": []}, ValueError, "0 rows"),
        ({"X": X[:, :0]}, ValueError, "0 features"),
        ({"X": None}, ValueError, "X must have"),
        ({"X": np.where(X == 4, np.inf, X)}, ValueError, "inf"),
        ({"X": X * 1j}, ValueError, "Complex"),
        ({"X": scipy.sparse.csr_matrix(X)}, TypeError, "sparse"),
        ({"X": pd.DataFrame({"day": pd.date_range("2020", periods=20)})}, TypeError, "`day` holds Timestamp"),
        ({"X": pd.DataFrame({"dose": ["?", *map(str, range(29))]}), "y": [0, 1] * 15}, ValueError, "`dose`.*'[?]'"),
        ({"y": None}, TypeError, "y must"),
        ({"y": Y[1:]}, ValueError, "19 values.*20 rows"),
        ({"y": Y * 0}, ValueError, "only value"),
        ({"y": np.full(len(X), 0.5), "task": "regression"}, ValueError, "constant"),
        ({"task": "ranking"}, ValueError, "`task` must be"),
        ({"y": X}, ValueError, "one value for each row"),
        ({"y": [None, *Y[1:]]}, ValueError, "y is missing"),
        ({"y": [" ", *Y[1:].astype(str)]}, ValueError, "y is missing"),
        ({"k": 0}, ValueError, "`k`"),
        ({"k": -1}, ValueError, "`k`"),
        ({"k": "five"}, ValueError, "`k`"),
        ({"k": 10**30}, ValueError, "k: .* too large"),
        ({"alpha": np.nan}, ValueError, "`alpha`"),
        ({"folds": 1}, ValueError, "`folds`"),
        ({"folds": [0, 1]}, ValueError, "2 numbers.*20 rows"),
        ({"folds": Y * 0}, ValueError, "one fold"),
        ({"folds": Y, "groups": Y}, ValueError, "not both"),
        ({"groups": Y * 0}, ValueError, "group"),
        ({"seed": -1}, ValueError, "`seed`"),
        ({"threads": 0}, ValueError, "`threads`"),
        ({"scaling": "minmax"}, ValueError, "min-max"),
    ],
)
def test_bad_data_or_settings_name_the_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        Fitness(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize("position", [[1, 0], 0.7, None, np.ones((2, 4)), np.ones((1, 1, 3)), "101", [1j, 0, 0]])
def test_a_bad_position_is_refused(position):
    with pytest.raises((ValueError, TypeError), match="position"):
        Fitness(X, Y)(position)
