"""Reads docs/results.txt, and renews it from a run of potentia_benchmarks."""

import json
import math
import re
import statistics
from fnmatch import fnmatchcase
from typing import Any

MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}


class Results:
    """The figures of each row. They are kept as text, so that they keep their digits."""

    def __init__(self, text: str) -> None:
        self.rows: dict[str, dict[str, str]] = {}
        for line in text.splitlines():
            if not line.strip() or line.startswith("#"):
                continue
            if not re.fullmatch(r"\S+ +\w+( +[^\s=]+=\S+)+ *", line):
                raise ValueError(f"expected a name, a card and figures as key=value: {line}")
            name, card, *figures = line.split()
            if name in self.rows:
                raise ValueError(f"the row {name} stands twice")
            self.rows[name] = dict(figure.split("=", 1) for figure in [f"card={card}", *figures])

    def names(self, pattern: str) -> list[str]:
        names = [name for name in self.rows if fnmatchcase(name, pattern)]
        if not names:
            raise ValueError(f"the results have no row {pattern}")
        return names

    def stored(self, key: str, name: str) -> str:
        if key not in self.rows.get(name, {}):
            raise ValueError(f"the results have no {key} for {name}")
        text = self.rows[name][key]
        return self.stored(key, text) if "/" in text else text

    def number(self, key: str, name: str) -> float:
        """A stored figure, or one of three that are computed: gain, rate and ns."""
        if key == "gain":
            return self.number("peer", name) / self.number("s" if "s" in self.rows[name] else "ms", name)
        if key == "ns":  # for each atom or particle, whose count ends the name
            return 1e6 * self.number("ms", name) / int(name.rpartition("_")[2])
        if key == "rate":  # in million atom-steps a second
            return 1e3 / self.number("ns", name)
        value = float(self.stored(key, name))
        if not 0 < value < math.inf:
            raise ValueError(f"the {key} of {name} is {value}, expected a positive number")
        return value


def rounded(value: float) -> str:
    """A computed figure. Near 1 it has a third digit, which tells a small gain from none."""
    return f"{value:.{2 if value < 1.095 else 1 if value < 9.95 else 0}f}"


def written_like(old: str, value: float) -> str:
    """`value` in the notation of `old`, with as many digits, but at least three if it has no exponent."""
    if "e" in old:
        return f"{value:.1e}".replace("e-0", "e-")
    digits = max(3, len(old.replace(".", "").lstrip("0")))
    return f"{value:.{max(0, digits - 1 - int(f'{value:.{digits - 1}e}'.partition('e')[2]))}f}"


def measurements(report: dict[str, Any]) -> dict[str, dict[str, float]]:
    """Each row of a Google Benchmark report, with the medians of its time and counters."""
    if (backend := report["context"].get("backend")) not in ("Cuda", "HIP", "SYCL"):
        raise ValueError(f"the benchmarks ran on {backend}, not on a GPU")
    runs: dict[str, list[dict[str, Any]]] = {}
    for run in report["benchmarks"]:
        name = "/".join(run["run_name"].split("/")[:2])
        if run.get("error_occurred"):
            raise ValueError(f"the benchmark {name} failed: {run.get('error_message')}")
        if run.get("aggregate_name", "median") == "median":
            ms = run["real_time"] * MILLISECONDS[run["time_unit"]]
            runs.setdefault(name, []).append({**run, "ms": ms, "s": ms / 1e3})
    return {
        name: {
            key.replace(" ", "_"): statistics.median(run[key] for run in repeats)
            for key, value in repeats[0].items()
            if isinstance(value, int | float)
        }
        for name, repeats in runs.items()
    }


def renewed(text: str, report: str, card: str) -> tuple[str, list[str]]:
    """The results with Potentia's figures on `card` taken from the report, and that card's rows that it lacks."""
    try:
        measured = measurements(json.loads(report))
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise ValueError(f"not a JSON file of Google Benchmark: {error}") from error
    names = [name for name, row in Results(text).rows.items() if row["card"] == card]
    if not measured.keys() & names:
        raise ValueError(f"the results have none of these benchmarks on the card {card}")

    def renew(line: str) -> str:
        name = line.partition(" ")[0]
        for key, value in measured.get(name, {}).items() if name in names else ():
            if old := re.search(rf" {re.escape(key)}=(\S+)( *)", line):
                new = written_like(old[1], value)
                padded = f"{new} ".ljust(len(old[1] + old[2])) if old[2] else new
                line = line[: old.start(1)] + padded + line[old.end() :]
        return line

    return "\n".join(map(renew, text.split("\n"))), [name for name in names if name not in measured]
