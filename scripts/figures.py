"""Rewrites the GPU figures of the README and the manual, and their charts, from docs/results.txt.

figures_pages.py says how a page marks a figure.
"""

import argparse
import re
import sys
from pathlib import Path

from figures_charts import gravity_error, speedups, speedups_alt_text
from figures_pages import filled
from figures_results import Results, renewed

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "docs/results.txt"


def generated(results: Results) -> dict[Path, str]:
    """What each chart and page should hold."""
    files = {ROOT / "docs/speedups.svg": speedups(results), ROOT / "docs/gravity-error.svg": gravity_error(results)}
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        page = re.sub(
            r"!\[[^]]*\](?=\(\S*speedups\.svg\))", f"![{speedups_alt_text(results)}]", path.read_text("utf-8")
        )
        try:
            files[path] = filled(results, page)
        except ValueError as error:
            raise ValueError(f"{path.relative_to(ROOT)}: {error}") from error
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    mode.add_argument(
        "--take",
        nargs=2,
        metavar=("CARD", "JSON"),
        help="first take Potentia's figures on CARD from the --benchmark_out file of potentia_benchmarks",
    )
    options = parser.parse_args()

    text = RESULTS.read_text("utf-8")
    if options.take:
        card, report = options.take
        text, missing = renewed(text, Path(report).read_text("utf-8"), card)
        print("not in this run, so left as they are:", ", ".join(missing))
    files = {RESULTS: text, **generated(Results(text))}
    stale = [path for path, new in files.items() if not path.exists() or path.read_text("utf-8") != new]
    for path in stale:
        if options.check:
            print(f"{path.relative_to(ROOT)} is stale: run scripts/figures.py")
        else:
            path.write_text(files[path], "utf-8")
            print(f"rewrote {path.relative_to(ROOT)}")
    return int(options.check and bool(stale))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        sys.exit(f"figures.py: {error}")
