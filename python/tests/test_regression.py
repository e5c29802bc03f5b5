import pickle

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift import Model, SiftClassifier, SiftRegressor, SiftSelector


@pytest.fixture
def harvest():
    """Only `rain` and `soil` tell the yield."""
    random, rows = np.random.default_rng(0), 300
    X = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=["rain", "wind", "slope", "noise"])
    X["soil"] = random.choice(["clay", "loam", "sand"], rows)
    y = 50 + 4 * X["rain"] + 5 * (X["soil"] == "loam") + random.normal(size=rows)
    return X, y.round(2).rename("yield")


def test_a_regressor_predicts_with_intervals(harvest):
    X, y = harvest
    regressor = pickle.loads(pickle.dumps(SiftRegressor().fit(X[:150], y[:150])))
    assert list(regressor.get_feature_names_out()) == ["rain", "soil"] and regressor.score(X[150:], y[150:]) > 0.9
    low, high = regressor.predict_interval(X[150:]).T
    assert 0.88 < y[150:].between(low, high).mean() and (high - low).mean() < 5
    with pytest.raises(ValueError, match="predict_interval"):
        regressor.model_.predict_proba(X)
    with pytest.raises(ValueError, match="predict_proba"):
        SiftClassifier().fit(X, y > 50).model_.predict_interval(X)


def test_select_equals_the_command_and_each_opens_the_others_model(harvest, command, tmp_path):
    X, y = harvest
    file = tmp_path / "harvest.csv"
    X.join(y).to_csv(file, index=False)
    theirs = command("select", file, "--label", "yield", "--repeats", 1, "--out", tmp_path / "theirs")
    ours = swarmsift.select(X, y, repeats=1)
    assert [ours.selected, ours.r2, ours.rmse, ours.mae] == [theirs[key] for key in ("selected", "r2", "rmse", "mae")]
    assert (ours.task, ours.accuracy) == ("regression", None) and ours.interval[0] < ours.r2 < ours.interval[1]
    assert "Predicted against actual" in ours._repr_html_()

    SiftRegressor().fit(X, y).save(tmp_path / "fitted")
    for folder in ("theirs", "fitted"):
        model, predicted = Model.load(tmp_path / folder), command("predict", tmp_path / folder, file)
        assert list(model.predict(X)) == predicted["predictions"] == list(ours.model.predict(X))
        assert model.predict_interval(X).tolist() == predicted["intervals"]


def test_the_values_of_y_tell_the_task_unless_it_is_given(harvest):
    X, y = harvest
    prices, grades = (y * 100).astype(int), (y // 6).astype(int)
    for values in (y, prices, y.astype(object), list(y)):
        assert list(SiftSelector().fit(X, values).get_feature_names_out()) == ["rain", "soil"]
    for values, given, task in [
        (prices, "auto", "regression"),
        (grades, "auto", "classification"),
        (grades, "regression", "regression"),
        ((y // 2 / 2).clip(11, 14).astype("category"), "auto", "classification"),
    ]:
        assert swarmsift.select(X, values, task=given, repeats=1, model="linear").task == task


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda y: y * 0, "only one"),
        (lambda y: y.mask(y.index == 3), "missing"),
        (lambda y: y.mask(y.index == 3, np.inf), "y is infinite in 1 of"),
        (lambda y: np.where(y > 50, "high", "low"), "needs a target of numbers"),
    ],
)
def test_a_bad_target_is_named(change, cause, harvest):
    with pytest.raises(ValueError, match=cause):
        SiftRegressor().fit(harvest[0], change(harvest[1]))
