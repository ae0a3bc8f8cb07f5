"""Draws the manual's two charts as SVG."""

import math
from collections.abc import Iterator

from figures_results import Results, rounded

PEERS = {
    "field": ("GPAW", "#0072b2"),
    "radial": ("SIRIUS", "#009e73"),
    "projectors": ("SIRIUS", "#56b4e9"),
    "augmentation": ("SIRIUS", "#332288"),
    "gravity": ("gpupot", "#e69f00"),
    "gpunb": ("NBODY6++GPU", "#8c6d1f"),
    "fmm": ("Ryoanji or jz-fmm", "#cc79a7"),
    "eam": ("LAMMPS KOKKOS", "#d55e00"),
    "adp": ("LAMMPS KOKKOS", "#d55e00"),
    "npt": ("LAMMPS KOKKOS", "#d55e00"),
    "meam": ("LAMMPS KOKKOS", "#d55e00"),
}
# A curve has a label, a colour, its rows, and their keys for the error and the time. A peer's error is our tolerance.
Curve = tuple[str, str, str, str, str]
GPU_CURVES = [
    ("Potentia, Plummer", "#0072b2", "tolerance/plummer_1048576_*", "error", "ms"),
    ("Potentia, cube", "#56b4e9", "tolerance/cube_1048576_*", "error", "ms"),
    ("Ryoanji, Plummer", "#d55e00", "fmm/plummer*_1048576", "tolerance", "peer"),
    ("jz-fmm, cube", "#e69f00", "fmm/cube_1048576", "tolerance", "peer"),
]
CPU_CURVES = [
    ("Potentia, Plummer", "#0072b2", "tolerance/plummer_300000_*", "error", "ms"),
    ("pytreegrav, Plummer", "#d55e00", "pytreegrav/*", "error", "ms"),
]


def svg(width: int, height: int, elements: list[str]) -> str:
    start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
    return "\n".join(
        [f'{start} font-size="13">', '<rect width="100%" height="100%" fill="white"/>', *elements, "</svg>\n"]
    )


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{words}</text>'


def gains(results: Results) -> dict[str, float]:
    """The speed-ups that the bar chart shows."""
    names = [name for group in PEERS for name in results.names(f"{group}/*") if "peer" in results.rows[name]]
    return {name: results.number("gain", name) for name in names}


def speedups_alt_text(results: Results) -> str:
    ranked = [f"{rounded(gain)} for {name}" for gain, name in sorted((g, name) for name, g in gains(results).items())]
    return f"Speed-ups over the original CUDA kernels, tree codes and LAMMPS, from {ranked[0]} to {ranked[-1]}"


def speedups(results: Results) -> str:
    bars = gains(results)
    left, per_doubling, top, pitch = 250, 80, 44, 20
    bottom, doublings = top + pitch * len(bars), math.ceil(math.log2(max(bars.values())))
    cards = " or ".join(sorted({results.stored("card", name) for name in bars}))
    elements = [text(left, 24, f"Speed-up over the original CUDA code, on one {cards}", "start", 'font-weight="bold"')]
    for doubling in range(doublings + 1):
        x = left + per_doubling * doubling
        elements.append(f'<path d="M{x} {top - 4}V{bottom}" stroke="{"#ddd" if doubling else "#333"}"/>')
        elements.append(text(x, bottom + 18, f"{2**doubling}×"))
    for row, (name, gain) in enumerate(bars.items()):
        peer, colour = PEERS[name.partition("/")[0]]
        y, width = top + pitch * row, max(0, round(per_doubling * math.log2(gain), 1))
        elements += [
            text(left - 8, y + 12, name, "end"),
            f'<rect x="{left}" y="{y}" width="{width}" height="{pitch - 5}" fill="{colour}"/>',
            text(left + width + 6, y + 12, f'{rounded(gain)}× <tspan fill="#666">{peer}</tspan>', "start"),
        ]
    return svg(left + per_doubling * doublings + 130, bottom + 30, elements)


def error_panel(results: Results, left: int, title: str, curves: list[Curve]) -> Iterator[str]:
    top, width, height = 40, 320, 260
    finest, coarsest = -7, -2  # decades of error
    decades = [
        [(math.log10(results.number(x, name)), math.log10(results.number(y, name))) for name in results.names(rows)]
        for _, _, rows, x, y in curves
    ]
    times = [time for points in decades for _, time in points]
    low, high = math.floor(min(times)), math.ceil(max(times))

    def x_of(decade: float) -> float:
        return round(left + width * (decade - finest) / (coarsest - finest), 1)

    def y_of(decade: float) -> float:
        return round(top + height * (high - decade) / (high - low), 1)

    yield text(left, top - 14, title, "start", 'font-weight="bold"')
    yield text(left + width / 2, top + height + 38, "measured rms relative error of the acceleration")
    for decade in range(finest, coarsest + 1):
        yield f'<path d="M{x_of(decade)} {top}v{height}" stroke="#ddd"/>'
        yield text(x_of(decade), top + height + 18, f"1e{decade}")
    for decade in range(low, high + 1):
        yield f'<path d="M{left} {y_of(decade)}h{width}" stroke="#ddd"/>'
        yield text(left - 6, y_of(decade) + 4, f"{10**decade} ms" if decade < 3 else f"{10 ** (decade - 3)} s", "end")
    for row, (label, colour, *_) in enumerate(curves):
        places = [(x_of(error), y_of(time)) for error, time in decades[row]]
        yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in places)}" fill="none" stroke="{colour}"/>'
        yield from (f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>' for x, y in places)
        yield text(left + 8, top + height - 17 * (len(curves) - row) + 8, label, "start", f'fill="{colour}"')


def gravity_error(results: Results) -> str:
    card = results.stored("card", "fmm/plummer_1048576")
    gpu = error_panel(results, 64, f"2^20 particles on one {card}", GPU_CURVES)
    cpu = error_panel(results, 456, "300,000 particles on one CPU core", CPU_CURVES)
    return svg(800, 350, [*gpu, *cpu])
