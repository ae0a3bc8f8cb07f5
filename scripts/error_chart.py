"""Draws gravity's times against its errors, from docs/performance.md.

usage: python scripts/error_chart.py >docs/gravity-error.svg
"""

import math
import re
from pathlib import Path

PANELS = {"H100": "2^20 particles on one H100", "one core": "300,000 particles on one CPU core"}
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00"]
LEFT, TOP, WIDTH, HEIGHT, GAP = 64, 40, 320, 260, 72
FINEST, COARSEST = -7, -2  # decades of error

Points = list[tuple[float, float]]


def read_curves() -> dict[str, dict[str, Points]]:
    """For each machine and code, its (error, milliseconds)."""
    page = (Path(__file__).resolve().parents[1] / "docs/performance.md").read_text()
    curves: dict[str, dict[str, Points]] = {machine: {} for machine in PANELS}
    for machine, code, cells in re.findall(rf"^\| ({'|'.join(PANELS)}) \| ([^|]+) \|(.*)$", page, re.MULTILINE):
        pairs = re.findall(r"([\d.,]+) at ([\d.]+e-\d)", cells)
        curves[machine][code] = [(float(error), float(time.replace(",", ""))) for time, error in pairs]
    return curves


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> None:
    print(f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{words}</text>')


def draw_panel(left: int, title: str, curves: dict[str, Points]) -> None:
    decades = [math.log10(time) for points in curves.values() for _, time in points]
    low, high = math.floor(min(decades)), math.ceil(max(decades))

    def x_of(decade: float) -> float:
        return round(left + WIDTH * (decade - FINEST) / (COARSEST - FINEST), 1)

    def y_of(decade: float) -> float:
        return round(TOP + HEIGHT * (high - decade) / (high - low), 1)

    text(left, TOP - 14, title, "start", 'font-weight="bold"')
    text(left + WIDTH / 2, TOP + HEIGHT + 38, "measured rms relative error of the acceleration")
    for decade in range(FINEST, COARSEST + 1):
        print(f'<path d="M{x_of(decade)} {TOP}v{HEIGHT}" stroke="#ddd"/>')
        text(x_of(decade), TOP + HEIGHT + 18, f"1e{decade}")
    for decade in range(low, high + 1):
        print(f'<path d="M{left} {y_of(decade)}h{WIDTH}" stroke="#ddd"/>')
        text(left - 6, y_of(decade) + 4, f"{10**decade} ms" if decade < 3 else f"{10 ** (decade - 3)} s", "end")
    for row, (code, points) in enumerate(curves.items()):
        colour = COLOURS[2 * (not code.startswith("Potentia")) + ("cube" in code)]
        places = [(x_of(math.log10(error)), y_of(math.log10(time))) for error, time in points]
        print(f'<polyline points="{" ".join(f"{x},{y}" for x, y in places)}" fill="none" stroke="{colour}"/>')
        for x, y in places:
            print(f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>')
        text(left + 8, TOP + HEIGHT - 17 * (len(curves) - row) + 8, code, "start", f'fill="{colour}"')


print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 350" font-family="sans-serif" font-size="13">')
print('<rect width="100%" height="100%" fill="white"/>')
for column, (name, found) in enumerate(read_curves().items()):
    draw_panel(LEFT + column * (WIDTH + GAP), PANELS[name], found)
print("</svg>")
