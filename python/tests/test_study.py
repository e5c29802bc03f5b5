import io
import pickle
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import swarmsift
from swarmsift._progress import Progress

ALGORITHMS = [{"name": "gwo"}, {"name": "ecapsa"}]


def study_of(*datasets, **keys):
    return {"seeds": 3, "budget": {"iterations": 5}, "datasets": list(datasets), "algorithms": ALGORITHMS, **keys}


def test_a_dict_of_frames_gives_the_commands_bytes(wine, wine_file, command, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        f'seeds = 3\nbudget.iterations = 5\ndatasets = [{{ path = "{wine_file}" }}]\n'
        'algorithms = [{ name = "gwo" }, { name = "ecapsa" }]'
    )
    command("run", study, "--out", tmp_path / "command")
    X, y = wine
    forms = [
        study,
        str(study),
        study_of({"path": wine_file}, seeds=range(3), control=None),
        study_of({"name": "wine", "X": X, "y": y}, seeds=np.int64(3)),
        study_of({"name": "wine", "X": X.to_numpy(), "y": list(y)}, seeds=np.arange(3)),
        study_of({"name": "wine", "data": pd.read_csv(wine_file).assign(extra=1), "label": "class", "ignore": "extra"}),
    ]
    for number, form in enumerate(forms):
        swarmsift.run(form, out=tmp_path / str(number))
        assert (tmp_path / str(number) / "runs.csv").read_bytes() == (tmp_path / "command/runs.csv").read_bytes()


def test_the_frames_are_the_files(wine, clinic, tmp_path):
    results = swarmsift.run(study_of(wine, clinic), out=tmp_path)
    runs = results.runs.assign(selected=results.runs["selected"].map(lambda subset: " ".join(map(str, subset))))
    for name, frame in [("runs", runs.drop(columns="selected_names")), ("comparisons", results.comparisons)]:
        written = pd.read_csv(tmp_path / f"{name}.csv", dtype={"selected": str})
        pd.testing.assert_frame_equal(frame, written, check_dtype=False)
    assert results.runs["selected_names"][0] == list(wine[0].columns[results.runs["selected"][0]])
    assert len(results.times) == 12 and set(results.standings["algorithm"]) == {"gwo", "ecapsa"}
    for other in (swarmsift.load(tmp_path), swarmsift.run(study_of(wine, clinic), threads=1)):
        assert other.runs.equals(results.runs) and other.comparisons.equals(results.comparisons)


def test_an_empty_table_has_its_columns(wine):
    results = swarmsift.run(study_of(wine, algorithms=ALGORITHMS[:1]))
    assert results.comparisons["p_holm"].empty and results.failures["reason"].empty


def test_a_stored_folder_opens(repository):
    assert len(swarmsift.load(repository / "tests/stored/0.1.0/finished").runs) == 36


def test_a_notebook_gets_the_headline_and_figures_and_text_stays_text(wine):
    results = swarmsift.run(study_of({"name": "<script>", "X": wine[0], "y": wine[1]}))
    html = pickle.loads(pickle.dumps(results))._repr_html_()
    assert results.headline[-40:] in html and html.count("<svg") == 4
    assert "&lt;script&gt;" in html and "<script>" not in html


def test_a_failed_run_is_a_warning_and_a_row(wine):
    study = study_of(wine, algorithms=[{"name": "broken", "command": [sys.executable, "-c", "exit(3)"]}], seeds=1)
    with pytest.raises(ValueError, match="`allow_commands`"):
        swarmsift.run(study)
    with pytest.warns(UserWarning, match="1 of the runs failed"):
        results = swarmsift.run(study, allow_commands=True)
    assert results.runs["accuracy"].empty and list(results.failures["algorithm"]) == ["broken"]
    assert "<svg" not in results._repr_html_()


def test_a_leak_is_a_warning(wine):
    X, y = wine
    with pytest.warns(UserWarning, match="`answer`"):
        swarmsift.run(study_of((X.assign(answer=y), y)))


def test_ctrl_c_keeps_finished_runs_and_a_usable_interpreter(wine, tmp_path, monkeypatch):
    def press_ctrl_c(self, finished, *_):
        if finished:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Progress, "update", press_ctrl_c)
        swarmsift.run(study_of(wine, seeds=100_000), out=tmp_path)
    assert 0 < len(swarmsift.load(tmp_path).runs) < 200_000
    assert len(swarmsift.run(study_of(wine), out=tmp_path).runs) == 6


def test_a_terminal_gets_a_bar_and_a_log_does_not(monkeypatch):
    for is_terminal in (True, False):
        stream = io.StringIO()
        monkeypatch.setattr(stream, "isatty", lambda answer=is_terminal: answer)
        monkeypatch.setattr(sys, "stderr", stream)
        progress = Progress(shown=True)
        for _ in range(2):
            progress.update(3, 0, 10, 0, "no worker is connected")
        progress.close()
        assert ("3/10" in stream.getvalue()) == is_terminal
        assert stream.getvalue().count("waiting: no worker is connected") == 1


def test_a_cluster_gives_the_same_results(wine, command_path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    access = tmp_path / "state/access.json"
    nodes = [subprocess.Popen([command_path, "coordinator", "--state", access.parent, "--listen", address])]
    try:
        while subprocess.run([command_path, "status", "--access", access], capture_output=True, check=False).returncode:
            assert nodes[0].poll() is None
            time.sleep(0.1)
        nodes.append(subprocess.Popen([command_path, "worker", "--access", access]))
        assert swarmsift.run(study_of(wine), access=access).runs.equals(swarmsift.run(study_of(wine)).runs)
    finally:
        for node in nodes:
            node.kill()
            node.wait()
    with pytest.raises(ConnectionError, match=address):
        swarmsift.run(study_of(wine), access=access)


X, Y = np.arange(60.0).reshape(20, 3), np.arange(20) % 2


@pytest.mark.parametrize(
    ("study", "error", "cause"),
    [
        (7, TypeError, "`study` must be"),
        ("nowhere.toml", ValueError, "nowhere.toml"),
        ({}, ValueError, "dataset|algorithm"),
        (study_of((X, Y), seed=3), ValueError, "`seeds`"),
        (study_of((X, Y), seeds=10**30), ValueError, "seeds: .* too large"),
        (study_of((X, Y), seeds=range(10**12)), ValueError, "seeds"),
        (study_of((X, Y), algorithms=[{"name": "ecapas"}]), ValueError, "algorithms.0.name.*`ecapsa`"),
        (study_of((X, Y), algorithms=[{"name": "gwo", "population": object()}]), TypeError, "algorithms.0.population"),
        (study_of(X), TypeError, "datasets.0: a dataset is a dict"),
        (study_of({"X": X}), ValueError, "datasets.0: .*no label"),
        (study_of({"y": Y}), ValueError, "datasets.0: .*`X`"),
        (study_of((X, Y), (X, Y[1:])), ValueError, "datasets.1: .*19 values"),
        (study_of({"X": X, "y": Y, "lable": 0}), ValueError, "datasets.0.lable.*`label`"),
        (study_of({"X": X, "y": Y, "path": "a.csv"}), ValueError, "not both"),
        (study_of((X[:2], Y[:2])), ValueError, "row"),
    ],
)
def test_a_bad_study_names_the_cause(study, error, cause):
    with pytest.raises(error, match=cause):
        swarmsift.run(study)


def test_a_bad_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match=tmp_path.name):
        swarmsift.load(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises((OSError, ValueError), match="file"):
        swarmsift.run(study_of((X, Y)), out=tmp_path / "file/results")


def test_a_continuous_target_has_regressors_as_judges_and_gives_an_optimizer_its_values():
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.neighbors import KNeighborsRegressor

    X = np.random.default_rng(0).random((80, 6))
    y = 100 + 3 * X[:, 1] - 2 * X[:, 4]

    def least_squares(fitness, *_):
        X, y = swarmsift.training_rows()
        assert y.min() > 98
        fitness(np.abs(np.linalg.lstsq(X - X.mean(0), y, rcond=None)[0]) > 1)

    study = {"seeds": 2, "datasets": [(X, y)], "algorithms": [{"python": least_squares}]}
    own = swarmsift.run({**study, "judges": [{"python": LinearRegression}]}, progress=False)
    assert own.runs["selected"].tolist() == [[1, 4]] * 2
    assert own.judges["r2"].tolist() == pytest.approx([1, 1])
    theirs = swarmsift.run({**study, "fitness": {"model": {"python": KNeighborsRegressor}}}, progress=False)
    for column in ("r2", "rmse", "mae", "fitness"):
        assert theirs.runs[column].tolist() == pytest.approx(own.runs[column].tolist())
    with pytest.warns(UserWarning, match="is a classifier, and the target is continuous"):
        swarmsift.run({**study, "fitness": {"model": {"python": LogisticRegression}}}, progress=False)


def test_a_run_that_does_not_fit_in_memory_is_refused_with_the_keyword(wine, clinic):
    with pytest.raises(ValueError, match="allow more with `memory`"):
        swarmsift.run(study_of(wine, clinic), memory=1)


@pytest.mark.filterwarnings("ignore:.*separate the classes")
@pytest.mark.parametrize("classes", [[1, 2], ["1.1", "1.10"]])
def test_predictions_keep_the_classes_apart(classes):
    y = np.array(classes * 15)
    X = np.random.default_rng(0).normal(size=(30, 3)) + 9 * (y == classes[0])[:, None]
    predictions = swarmsift.run(study_of({"X": X, "y": y}), progress=False).predictions("data")
    assert list(predictions["actual"]) == list(y[predictions["row"]]) == list(predictions["predicted"])
