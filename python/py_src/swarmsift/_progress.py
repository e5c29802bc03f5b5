"""The progress bar."""

from __future__ import annotations

import sys
import time
import warnings
from typing import Any

# Where no bar can be drawn, as in a log, a line is written this often.
SECONDS_BETWEEN_LINES = 10.0


class Progress:
    """Is told by the extension how work goes. If `shown`, it passes that on to standard error."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._bar: Any = None
        self._blocked_by: str | None = None
        self._last_line = time.monotonic()

    def note(self, text: str) -> None:
        if not self._shown or sys.stderr is None:
            return
        if self._bar is None:
            print(text, file=sys.stderr)
        else:
            self._bar.write(text, file=sys.stderr)

    def warn(self, text: str) -> None:
        # The warning points at the user's call of `run` or `select`.
        warnings.warn(text, stacklevel=3)

    def update(self, finished: int, failed: int, runs: int, to_judge: int, blocked_by: str | None) -> None:
        self.wait(blocked_by)
        ended = finished + failed
        notes = [f"{failed:,} failed"] * (failed > 0) + [f"{to_judge:,} judgements left"] * (
            ended == runs and to_judge > 0
        )
        if self._shown and _is_interactive():
            if self._bar is None:
                from tqdm import tqdm

                self._bar = tqdm(total=runs, initial=ended, unit="run", leave=False, miniters=0)
            self._bar.set_postfix_str(", ".join(notes), refresh=False)
            self._bar.update(ended - self._bar.n)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.note(", ".join([f"{ended:,} of {runs:,} runs", *notes]))

    def wait(self, reason: str | None) -> None:
        if reason and reason != self._blocked_by:
            self.note(f"waiting: {reason}")
        self._blocked_by = reason

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _is_interactive() -> bool:
    """Whether standard error goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
