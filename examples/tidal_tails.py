"""A star cluster orbits in a model of the Milky Way, and loses stars into two tidal tails. Needs matplotlib.

Units are solar masses, pc and km/s, so that of time is 0.978 Myr.
"""

import argparse
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import potentia
from potentia.external import NFW, Hernquist, MiyamotoNagai

G = 0.00430091733
MYR = 1 / 0.977792
GALAXY = Hernquist(5e9, 1000) + MiyamotoNagai(6.8e10, 3000, 280) + NFW(5.4e11, 15_600)  # bulge, disc and halo
MASS, RADIUS = 1e4, 8.0  # of the cluster


def plummer_sphere(stars: int) -> tuple[Any, Any]:
    """Positions and velocities in equilibrium, without the outermost 3% of the mass."""
    random = np.random.default_rng(1)

    def in_any_direction(lengths: Any) -> Any:
        vectors = random.normal(size=(stars, 3))
        return vectors * (lengths / np.linalg.norm(vectors, axis=1))[:, None]

    r = RADIUS / np.sqrt(random.uniform(0, 0.97, stars) ** (-2 / 3) - 1)
    escape_speed = np.sqrt(2 * G * MASS / np.hypot(r, RADIUS))
    # The ratio q of the speed to that one has the density q^2 (1 - q^2)^(7/2).
    return in_any_direction(r), in_any_direction(escape_speed * np.sqrt(random.beta(1.5, 4.5, stars)))


def plot(path: str, position: Any, orbit: Any, times: Any, errors: Any) -> None:
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(*orbit[:, :2].T / 1000, color="0.8", linewidth=0.8, zorder=0)
    left.scatter(*position[:, :2].T / 1000, s=2)
    left.set(xlabel="x / kpc", ylabel="y / kpc", aspect="equal", title=f"The stars after {times[-1]:.0f} Myr")
    right.plot(times, errors)
    right.set(xlabel="time / Myr", ylabel="change / the cluster's binding energy", title="The total energy")
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=1000)
    parser.add_argument("--until", type=float, default=600, help="in Myr")
    parser.add_argument("--plot", default="tidal_tails.png")
    arguments = parser.parse_args()

    position, velocity = plummer_sphere(arguments.stars)
    mass, softening = MASS / arguments.stars, 0.2
    binding_energy = -potentia.NBody(mass, position, velocity, G=G, softening=softening).energy()
    position, velocity = position + [8000, 0, 0], velocity + [0, 140, 40]
    # The galaxy's energy dwarfs the cluster's, so the steps must resolve the orbit finely.
    run = potentia.NBody(mass, position, velocity, G=G, softening=softening, external=GALAXY, dt=0.05)

    times, first_energy = np.linspace(0, arguments.until, 201), run.energy()
    orbit, errors = [], []
    for time in times:
        run.advance_to(time * MYR)
        position = run.state().position
        orbit.append(np.median(position, axis=0))
        errors.append((run.energy() - first_energy) / binding_energy)

    lost = np.count_nonzero(np.linalg.norm(position - orbit[-1], axis=1) > 10 * RADIUS)
    print(f"the energy has changed by {abs(errors[-1]):.1e} of the binding energy; {lost} stars are in the tails")
    plot(arguments.plot, position, np.array(orbit), times, errors)


if __name__ == "__main__":
    main()
