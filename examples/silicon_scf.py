"""A self-consistent LDA calculation of ultrasoft silicon with its forces and stress, in hartree atomic units.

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
POSITIONS = np.array([[0, 0, 0], [0.27, 0.25, 0.24]])  # the second atom is 0.16 bohr from its site
K_POINTS = [(0.25, a, b) for a in (0.25, -0.25) for b in (0.25, -0.25)]  # a 2 x 2 x 2 grid, less each -k
WAVE_CUTOFF, DENSITY_CUTOFF, GRID = math.sqrt(16), math.sqrt(128), 27  # the roots of the cutoffs in rydberg

crystal: Any = ([UPF], CELL, [0, 0], POSITIONS)
volume, reciprocal = abs(np.linalg.det(CELL)), 2 * np.pi * np.linalg.inv(CELL).T
valence = potentia.read_upf(UPF).valence
bands = round(len(POSITIONS) * valence / 2)
occupations = np.full(bands, 2 / len(K_POINTS))
miller = potentia.gk_sphere(CELL, (0, 0, 0), DENSITY_CUTOFF)
g_vectors = miller @ reciprocal
g2 = (g_vectors**2).sum(axis=1)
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


def coulomb_stress(energies: Any, spread: float = 0) -> Any:
    """Of an energy whose term for each G goes as exp(-spread G^2) / (volume G^2)."""
    slopes = 2 * energies * (coulomb / (4 * np.pi) + spread)
    return ((slopes * g_vectors.T) @ g_vectors - energies.sum() * np.eye(3)) / volume


def ewald(eta: float = 1.0) -> tuple[float, Any, Any]:
    """The energy, forces and stress of the ions."""
    charges = valence * np.exp(-2j * np.pi * POSITIONS @ miller.T)
    structure, kernel = charges.sum(axis=0), coulomb * np.exp(-g2 / (4 * eta**2)) / volume
    terms = kernel * abs(structure) ** 2 / 2
    terms[0] = -np.pi * abs(structure[0]) ** 2 / (2 * volume * eta**2)
    energy = terms.sum() - len(POSITIONS) * valence**2 * eta / np.pi**0.5
    forces = -(kernel * charges * structure.conj()).imag @ g_vectors
    stress = coulomb_stress(terms, 1 / (4 * eta**2))
    atoms = range(len(POSITIONS))
    for a, b, shift in itertools.product(atoms, atoms, itertools.product(range(-2, 3), repeat=3)):
        r = (POSITIONS[a] - POSITIONS[b] + shift) @ CELL
        if distance := np.linalg.norm(r):
            pair = valence**2 * math.erfc(eta * distance) / distance
            force = (pair + valence**2 * 2 * eta / np.pi**0.5 * np.exp(-((eta * distance) ** 2))) * r / distance**2
            energy += pair / 2
            forces[a] += force
            stress -= np.outer(force, r) / (2 * volume)
    return energy, forces, stress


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
ion_energy, forces, stress = ewald()
for step in range(1, 50):
    screening = coulomb * density + exchange_correlation(density + core)[1]
    d = augmentation.d_matrices(local + screening)
    states = [lowest_bands(k, one, local + screening, d) for k, one in zip(K_POINTS, operators, strict=True)]
    energy, smooth, density_matrix = ion_energy, 0.0, 0.0
    for projectors, (levels, psi) in zip(operators, states, strict=True):
        energy += occupations @ levels
        smooth += np.tensordot(occupations, abs(to_space(psi, projectors.miller)) ** 2, 1) / volume
        density_matrix += projectors.density_matrix(psi, occupations)
    new = to_sphere(smooth) + augmentation.density(density_matrix)
    energy += volume * np.vdot(new, coulomb * new / 2 - screening).real + exchange_correlation(new + core)[0]
    residual = volume * np.vdot(new - density, coulomb * (new - density)).real / 2
    print(f"step {step:2}: {2 * energy:.8f} Ry, residual {2 * residual:.1e} Ry")
    if residual < 1e-13:
        break
    density += 0.7 * (new - density)
else:
    sys.exit("The density has not converged.")
print(f"total energy: {2 * energy:.8f} Ry")

# Each term's forces and stress: the ions' are there already, and the Hartree and kinetic energies give no force.
xc_energy, xc_potential = exchange_correlation(new + core)
forces += fields.local_forces(new) + fields.core_forces(xc_potential)
stress += fields.local_stress(new) + fields.core_stress(xc_potential)
forces += augmentation.forces(density_matrix, local + screening)
stress += augmentation.stress(density_matrix, local + screening)
stress += coulomb_stress(volume * coulomb * abs(new) ** 2 / 2)
stress += (xc_energy / volume - np.vdot(xc_potential, new).real) * np.eye(3)
for k, projectors, (levels, psi) in zip(K_POINTS, operators, states, strict=True):
    forces += projectors.forces(psi, occupations, levels, d=d)
    stress += projectors.stress(psi, occupations, levels, d=d)
    q = (projectors.miller + k) @ reciprocal
    stress -= (occupations @ abs(psi) ** 2 * q.T) @ q / volume
forces -= forces.mean(axis=0)  # as pw.x does: the grid of exchange and correlation leaves a net force of 1e-5 Ry/bohr
for title, rows in (("forces in Ry/bohr", forces), ("stress in Ry/bohr^3, which pw.x prints negated", stress)):
    print(f"{title}:")
    np.savetxt(sys.stdout, 2 * rows, "%12.8f")
