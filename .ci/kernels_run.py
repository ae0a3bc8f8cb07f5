"""usage: kernels_run.py LCOV_FILE

Fails unless a coverage run has executed every kernel in src/potentia. The kernels are looked up in the source, because
a template that is never instantiated leaves no trace in coverage data.
"""

import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src" / "potentia"
# A functor's call operator or a lambda, up to the brace that opens its body.
KERNEL = re.compile(r"(KOKKOS_\w*FUNCTION void operator\(\)|KOKKOS_LAMBDA)[^{;]*\{")


def executed_lines(lcov: str) -> set[tuple[Path, int]]:
    lines = set()
    for name, record in re.findall(r"^SF:(.*?)\n(.*?)^end_of_record", lcov, re.MULTILINE | re.DOTALL):
        path = Path(name).resolve()
        lines |= {(path, int(line)) for line in re.findall(r"^DA:(\d+),[1-9]", record, re.MULTILINE)}
    return lines


def kernels() -> list[tuple[Path, int]]:
    texts = {path: path.read_text() for path in sorted(SOURCES.rglob("*.[ch]pp"))}
    return [(path, text.count("\n", 0, at.end()) + 1) for path, text in texts.items() for at in KERNEL.finditer(text)]


def main() -> int:
    executed, wanted = executed_lines(Path(sys.argv[1]).read_text()), kernels()
    missing = [kernel for kernel in wanted if kernel not in executed]
    for path, line in missing:
        print(f"{path}:{line}: no test runs this kernel")
    print(f"The tests ran {len(wanted) - len(missing)} of {len(wanted)} kernels.")
    return 1 if missing or not wanted else 0


if __name__ == "__main__":
    sys.exit(main())
