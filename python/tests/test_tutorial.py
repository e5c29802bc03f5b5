"""The tutorial and the README show what their own code prints. SWARMSIFT_BLESS=1 renews that output on the pages.

A page's blocks run in order, in one folder:

- `sh` runs line by line, and a line that ends with `&` stays in the background. All `python` blocks share variables.
- A block whose first line is `# NAME.py` or `# NAME.toml` is saved as that file.
- `text` is the standard output of the latest code. After `<!-- paragraphs: A | B -->`, it is only the paragraphs that
  begin with A and with B.
- A block after `<!-- not run -->` is left out.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BLESS = os.environ.get("SWARMSIFT_BLESS") == "1"
BLOCK = re.compile(r"(?ms)^(?:<!-- (?P<note>[^\n]*) -->\n)?```(?P<language>\w+)\n(?P<body>.*?)^```$")
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))\n")


class Reader:
    """Follows a page, as a person would in a terminal and a notebook."""

    def __init__(self):
        self.variables = {}
        self.background = []

    def follow(self, block):
        """Carries out a block of code, and returns what it prints."""
        if name := FILE_NAME.match(block["body"]):
            Path(name[1]).write_text(block["body"], encoding="utf-8")
            return ""
        if block["language"] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(block["body"], self.variables)  # noqa: S102
            return printed.getvalue()
        assert block["language"] == "sh", block[0]
        return "".join(map(self.shell, block["body"].splitlines()))

    def shell(self, line):
        if line.startswith("cd "):
            os.chdir(line.removeprefix("cd "))
            return ""
        if line.endswith("&"):
            self.background.append(subprocess.Popen("exec " + line.removesuffix("&"), shell=True))
            return ""
        ended = subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", timeout=300, check=False)
        assert ended.returncode == 0, f"{line}\n{ended.stdout}{ended.stderr}"
        return ended.stdout


@pytest.fixture
def reader(repository, command_path, tmp_path, monkeypatch):
    shutil.copytree(repository / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("SWARMSIFT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SWARMSIFT_LISTEN", "127.0.0.1:0")
    monkeypatch.setenv("PATH", str(command_path.parent), prepend=os.pathsep)
    reader = Reader()
    yield reader
    for process in reversed(reader.background):
        process.kill()
        process.wait()


def excerpt(printed, note):
    if note is None:
        return printed
    paragraphs = printed.rstrip("\n").split("\n\n")
    shown = []
    for start in note.removeprefix("paragraphs: ").split(" | "):
        found = [paragraph for paragraph in paragraphs if paragraph.startswith(start)]
        assert len(found) == 1, f"{len(found)} paragraphs begin with {start!r} in:\n{printed}"
        shown += found
    return "\n\n".join(shown) + "\n"


def check(path, reader, only_code_with_output=False):
    page = path.read_text(encoding="utf-8")
    blocks = [block for block in BLOCK.finditer(page) if block["note"] != "not run"]
    languages = [block["language"] for block in blocks]
    assert {"sh", "python", "text"} <= set(languages)

    renewed, position, printed = "", 0, ""
    for block, next_language in zip(blocks, [*languages[1:], None], strict=True):
        if block["language"] == "text":
            output = excerpt(printed, block["note"])
            assert output, f"nothing was printed for:\n{block[0]}"
            renewed += page[position : block.start("body")] + output
            position = block.end("body")
        elif next_language == "text" or not only_code_with_output:
            printed = reader.follow(block)
    renewed += page[position:]

    if BLESS:
        path.write_text(renewed, encoding="utf-8")
    else:
        assert page == renewed, "Renew the output with SWARMSIFT_BLESS=1, and check the sentences that explain it"


def test_the_tutorial_shows_what_it_prints(repository, reader):
    check(repository / "docs/tutorial.md", reader)


def test_the_readme_shows_what_it_prints(repository, reader):
    check(repository / "README.md", reader, only_code_with_output=True)
