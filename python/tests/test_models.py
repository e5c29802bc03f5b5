"""Each built-in model misclassifies as many rows as scikit-learn does, through every interface."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import CategoricalNB

import swarmsift

ORACLE = runpy.run_path(str(Path(__file__).parents[2] / "tests/oracle/models.py"))
ROWS = 60


def table(features):
    return make_classification(ROWS, features, n_informative=4, n_classes=3, weights=[0.5, 0.3], random_state=1)


def errors(X, y, folds, **settings):
    return round(swarmsift.Fitness(X, y, folds=folds, alpha=1, **settings)(np.ones(X.shape[1])) * len(y))


@pytest.mark.parametrize("model", ["naive-bayes", "lda", "kernel-ridge"])
@pytest.mark.parametrize("features", [8, 80])
@pytest.mark.parametrize("count", [5, 23, ROWS])
def test_errors_are_those_of_scikit_learn(model, features, count):
    (X, y), folds = table(features), np.arange(ROWS) % count
    expected = ORACLE["cross_validation_errors"](model, X, y, folds)
    assert 0 < expected == errors(X, y, "loo" if count == ROWS else folds, model=model)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
@pytest.mark.parametrize("votes", ["plain", "balanced"])
@pytest.mark.parametrize("count", [5, ROWS])
def test_neighbours_are_those_of_scikit_learn(distance, votes, count):
    (X, y), folds = table(8), np.arange(ROWS) % count
    expected = ORACLE["neighbour_errors"](X, y, folds, distance, votes)
    assert 0 < expected == errors(X, y, "loo" if count == ROWS else folds, distance=distance, votes=votes)


@pytest.mark.parametrize(
    "settings",
    [
        {"distance": "manhattan", "votes": "balanced", "k": 3},
        {"model": "naive-bayes"},
        {"model": "lda", "shrinkage": 0.05},
        {"model": "kernel-ridge", "ridge": 2.0},
    ],
)
def test_a_study_and_the_command_score_as_the_fitness_does(settings, command, tmp_path):
    X, y = table(8)
    pd.DataFrame(X, columns=list("abcdefgh")).assign(label=y).to_csv(tmp_path / "table.csv", index=False)
    model = {"name": settings.get("model", "knn")} | {key: settings[key] for key in settings.keys() - {"model"}}
    expected = errors(X, y, "loo", model=model)
    assert expected != errors(X, y, "loo")

    options = [word for key, value in settings.items() for word in (f"--{key}", value)]
    scored = command("score", tmp_path / "table.csv", "--features", ",".join("abcdefgh"), "--folds", "loo", *options)
    study = {"seeds": 1, "protocol": "cv-only", "algorithms": [{"name": "all-features"}]}
    study |= {"datasets": [(X, y)], "fitness": {"folds": "loo", **settings}}
    run = swarmsift.run(study, progress=False).runs.iloc[0]
    assert scored["results"][0]["errors"] == expected == round(run["search_error"] * ROWS)
    assert run["accuracy"] == pytest.approx(1 - expected / ROWS)


def test_naive_bayes_counts_categories():
    (X, y), folds = table(8), np.arange(ROWS) % 5
    codes = np.digitize(X, [-0.5, 0.5])
    predicted = cross_val_predict(CategoricalNB(), codes, y, cv=PredefinedSplit(folds))
    frame = pd.DataFrame(np.array(["low", "middle", "high"])[codes], columns=list("abcdefgh"))
    assert errors(frame, y, folds, model="naive-bayes") == (predicted != y).sum()


def test_leave_one_out_leaves_a_whole_group_out():
    (X, y), groups = table(8), np.arange(ROWS) // 3
    assert errors(X, y, "loo", groups=groups, model="lda") == errors(X, y, groups, model="lda")


def test_mistakes_are_named():
    X, y = table(8)
    with pytest.raises(ValueError, match="`k` is only for the model `knn`"):
        swarmsift.Fitness(X, y, k=3, model="lda")
    with pytest.raises(ValueError, match="did you mean `naive-bayes`"):
        swarmsift.Fitness(X, y, model="naive_bayes")
    with pytest.raises(ValueError, match="at most 2,000 training rows, and here there are 2,400"):
        swarmsift.Fitness(np.tile(X, (40, 1)), np.tile(y, 40), model="kernel-ridge")
