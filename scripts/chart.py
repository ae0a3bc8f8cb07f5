"""Draws the speed-ups in docs/performance.md. usage: python scripts/chart.py >docs/speedups.svg"""

import math
import re
from pathlib import Path

GROUPS = {
    "field": ("GPAW", "#0072b2"),
    "radial": ("SIRIUS", "#009e73"),
    "projectors": ("SIRIUS", "#56b4e9"),
    "augmentation": ("SIRIUS", "#332288"),
    "gravity": ("gpupot", "#e69f00"),
    "gpunb": ("NBODY6++GPU", "#8c6d1f"),
    "fmm": ("Ryoanji or jz-fmm", "#cc79a7"),
    "eam": ("LAMMPS KOKKOS", "#d55e00"),
    "npt": ("LAMMPS KOKKOS", "#d55e00"),
    "adp": ("LAMMPS KOKKOS", "#d55e00"),
}
LEFT, PER_DOUBLING, TOP, ROW = 250, 80, 44, 20

page = (Path(__file__).resolve().parents[1] / "docs/performance.md").read_text()
section = page[page.index("## Speed-ups on a GPU") : page.index("## More on the GPU")]
rows = re.findall(r"^\| `((\w+)/\w+)` \|.*\| ([\d.]+) \|$", section, re.MULTILINE)
bottom = TOP + ROW * len(rows)

print(
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 30}" font-family="sans-serif" font-size="13">'
)
print('<rect width="100%" height="100%" fill="white"/>')
print(f'<text x="{LEFT}" y="24" font-weight="bold">Speed-up over the original CUDA code, on one H100</text>')
for doublings in range(6):
    x = LEFT + PER_DOUBLING * doublings
    print(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{"#ddd" if doublings else "#333"}"/>')
    print(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{2**doublings}×</text>')
for i, (name, group, speedup) in enumerate(rows):
    peer, colour = GROUPS[group]
    y, width = TOP + ROW * i, round(PER_DOUBLING * math.log2(float(speedup)), 1)
    print(f'<text x="{LEFT - 8}" y="{y + 12}" text-anchor="end">{name}</text>')
    print(f'<rect x="{LEFT}" y="{y}" width="{width}" height="{ROW - 5}" fill="{colour}"/>')
    print(f'<text x="{LEFT + width + 6:.1f}" y="{y + 12}">{speedup}× <tspan fill="#666">{peer}</tspan></text>')
print("</svg>")
