"""A self-consistent LDA calculation of ultrasoft silicon, in hartree atomic units.

usage: silicon_scf.py [UPF_FILE]

Potentia does all that involves the pseudopotential. This script has the FFTs, exchange and correlation, the Ewald sum
and the eigensolver. silicon_scf.in is the same calculation for Quantum ESPRESSO's pw.x.
"""

import itertools
import math
import sys
from typing import Any

import numpy as np

import potentia

UPF = sys.argv[1] if len(sys.argv) > 1 else "/usr/share/espresso/pseudo/Si.pbe-nl-rrkjus_psl.1.0.0.UPF"
CELL = 10.26 / 2 * np.array([[-1, 0, 1], [0, 1, 1], [-1, 1, 0]])
POSITIONS = np.array([[0, 0, 0], [0.25, 0.25, 0.25]])
K_POINTS = [(0.25, a, b) for a in (0.25, -0.25) for b in (0.25, -0.25)]  # a 2 x 2 x 2 grid, less each -k
WAVE_CUTOFF, DENSITY_CUTOFF, GRID = math.sqrt(16), math.sqrt(128), 27  # the roots of the cutoffs in rydberg

crystal: Any = ([UPF], CELL, [0, 0], POSITIONS)
volume, reciprocal = abs(np.linalg.det(CELL)), 2 * np.pi * np.linalg.inv(CELL).T
valence = potentia.read_upf(UPF).valence
bands = round(len(POSITIONS) * valence / 2)
occupations = np.full(bands, 2 / len(K_POINTS))
miller = potentia.gk_sphere(CELL, (0, 0, 0), DENSITY_CUTOFF)
g2 = ((miller @ reciprocal) ** 2).sum(axis=1)
coulomb = np.append(0, 4 * np.pi / g2[1:])  # G = 0 comes first


def on_grid(values: Any, indices: Any = miller) -> Any:
    grid = np.zeros((*values.shape[:-1], GRID, GRID, GRID), complex)
    grid[(..., *indices.T)] = values
    return grid


def to_space(values: Any, indices: Any = miller) -> Any:
    return np.fft.ifftn(on_grid(values, indices), axes=(-3, -2, -1), norm="forward")


def to_sphere(field: Any) -> Any:
    return np.fft.fftn(field, norm="forward")[tuple(miller.T)]


def exchange_correlation(density: Any) -> tuple[float, Any]:
    """The energy and V(G), by Perdew and Zunger's fit."""
    n = to_space(density).real
    rs = (3 / (4 * np.pi * n)) ** (1 / 3)
    exchange, log, below = -0.75 * (1.5 / np.pi) ** (2 / 3) / rs, np.log(rs), 1 + 1.0529 * rs**0.5 + 0.3334 * rs
    dense = 0.0311 * log - 0.048 + 0.002 * rs * log - 0.0116 * rs, 0.0311 + 0.002 * rs * (log + 1) - 0.0116 * rs
    dilute = -0.1423 / below, 0.1423 * (1.0529 / 2 * rs**0.5 + 0.3334 * rs) / below**2
    correlation, by_log_rs = np.where(rs < 1, dense, dilute)
    return volume * np.mean(n * (exchange + correlation)), to_sphere(4 / 3 * exchange + correlation - by_log_rs / 3)


def ewald_energy(eta: float = 1.0) -> float:
    structure = valence * np.exp(-2j * np.pi * miller @ POSITIONS.T).sum(axis=1)
    energy = (coulomb * abs(structure) ** 2 * np.exp(-g2 / (4 * eta**2))).sum() / (2 * volume)
    energy -= np.pi * abs(structure[0]) ** 2 / (2 * volume * eta**2) + len(POSITIONS) * valence**2 * eta / np.pi**0.5
    for a, b, shift in itertools.product(POSITIONS, POSITIONS, itertools.product(range(-2, 3), repeat=3)):
        if distance := np.linalg.norm((a - b + shift) @ CELL):
            energy += valence**2 * math.erfc(eta * distance) / (2 * distance)
    return float(energy)


def lowest_bands(k: Any, projectors: potentia.Projectors, potential: Any, d: Any) -> tuple[Any, Any]:
    """Solves H psi = e S psi with whole matrices, which Potentia gives when it is applied to every plane wave."""
    g = projectors.miller
    non_local, overlap = projectors.apply_h_and_s(np.eye(len(g)), d=d)
    kinetic = np.diag((((g + k) @ reciprocal) ** 2).sum(axis=1) / 2)
    hamiltonian = kinetic + on_grid(potential)[tuple(np.moveaxis(g[:, None] - g, -1, 0))] + non_local.T
    inverse = np.linalg.inv(np.linalg.cholesky(overlap.T))
    levels, vectors = np.linalg.eigh(inverse @ hamiltonian @ inverse.conj().T)
    return levels[:bands], vectors[:, :bands].T @ inverse.conj()


fields, augmentation = potentia.AtomicFields(*crystal, miller=miller), potentia.Augmentation(*crystal, miller=miller)
operators = [potentia.Projectors(*crystal, cutoff=WAVE_CUTOFF, k=k) for k in K_POINTS]
local, core, density = fields.local_potential(), fields.core_density(), fields.atomic_density()
for step in range(1, 50):
    screening = coulomb * density + exchange_correlation(density + core)[1]
    d = augmentation.d_matrices(local + screening)
    energy, smooth, density_matrix = ewald_energy(), 0.0, 0.0
    for k, projectors in zip(K_POINTS, operators, strict=True):
        levels, psi = lowest_bands(k, projectors, local + screening, d)
        energy += occupations @ levels
        smooth += np.tensordot(occupations, abs(to_space(psi, projectors.miller)) ** 2, 1) / volume
        density_matrix += projectors.density_matrix(psi, occupations)
    new = to_sphere(smooth) + augmentation.density(density_matrix)
    energy += volume * np.vdot(new, coulomb * new / 2 - screening).real + exchange_correlation(new + core)[0]
    residual = volume * np.vdot(new - density, coulomb * (new - density)).real / 2
    print(f"step {step:2}: {2 * energy:.8f} Ry, residual {2 * residual:.1e} Ry")
    if residual < 1e-10:
        break
    density += 0.7 * (new - density)
else:
    sys.exit("The density has not converged.")
print(f"total energy: {2 * energy:.8f} Ry")
