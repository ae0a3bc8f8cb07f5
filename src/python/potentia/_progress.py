"""A line that tells how far a long call is."""

import sys
import time


class ProgressLine:
    """On standard error, from half a second on."""

    def __init__(self) -> None:
        self._start, self._width = time.monotonic(), 0

    def show(self, text: str, share: float | None) -> None:
        """`share` is the part of the work that is done, if that is known."""
        elapsed = time.monotonic() - self._start
        if elapsed >= 0.5:
            self._print(f"{text}: {share:.0%}, about {elapsed * (1 - share) / share:.0f} s left" if share else text)

    def clear(self) -> None:
        if self._width:
            self._print("")

    def _print(self, line: str) -> None:
        print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(line)
