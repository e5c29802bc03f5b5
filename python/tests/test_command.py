"""The package as it is installed: its command, its imports and its docs."""

import inspect
import re
import signal
import subprocess
import sys

import pytest

import swarmsift


def test_the_command_has_the_binarys_exit_codes(command_path):
    def run(*arguments):
        return subprocess.run([command_path, *arguments], capture_output=True, text=True, check=False)

    assert run("--version").stdout == f"swarmsift {swarmsift.__version__}\n"
    assert "Usage: swarmsift select" in run("select", "--help").stdout
    assert run("selekt").returncode == 2
    missing = run("inspect", "nowhere.csv")
    assert missing.returncode == 2 and missing.stderr.startswith("error: nowhere.csv")


def test_ctrl_c_stops_the_command_in_good_order(command_path, wine_file, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f'seeds = 100000\ndatasets = [{{ path = "{wine_file}" }}]\nalgorithms = [{{ name = "gwo" }}]')
    arguments = [command_path, "run", study, "--out", tmp_path / "results"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "to compute" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 1 and "Run the same command again" in rest and "Traceback" not in rest


def test_the_command_imports_no_large_library():
    code = "import sys, swarmsift.__main__; print(*{'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_every_public_name_has_a_docstring():
    for name in set(swarmsift.__all__) - {"__version__"}:
        assert inspect.getdoc(getattr(swarmsift, name)), name


@pytest.mark.parametrize("page", ["docs/python.md", "docs/judges.md"])
def test_the_manuals_code_runs(page, repository, tmp_path):
    (tmp_path / "examples").symlink_to(repository / "examples")
    blocks = re.findall(r"```python\n(.*?)```", (repository / page).read_text(), re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_the_analysts_example_runs(repository, command, tmp_path):
    script = repository / "examples/python/analyst.py"
    printed = subprocess.check_output([sys.executable, script, tmp_path / "panel"], text=True)
    assert float(re.search(r"On the new rows: ([\d.]+)%", printed)[1]) > 90
    assert command("predict", tmp_path / "panel", repository / "examples/data/breast-cancer.csv")["rows"] == 569
