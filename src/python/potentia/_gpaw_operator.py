"""Reads the operator of one of GPAW's propagators into a GridHamiltonian."""

import numbers
from typing import Any

import numpy as np
from gpaw.utilities import unpack_hermitian

from ._grid import GridDomain, GridHamiltonian

_TAGS = 7301, 7302  # of messages that go to a lower domain, and to an upper one


def _is_gpaws(owner: Any, name: str, defined_in: str) -> bool:
    """Whether a method is the one of that class of GPAW's, and has not been replaced."""
    function = getattr(getattr(owner, name, None), "__func__", None)
    module = getattr(function, "__globals__", {}).get("__name__", "")
    return bool(module.startswith("gpaw.") and getattr(function, "__qualname__", "") == f"{defined_in}.{name}")


def _is_kick(propagator: Any) -> bool:
    return _is_gpaws(propagator.td_hamiltonian, "apply", "AbsorptionKickHamiltonian")


def obstacle_in(propagator: Any) -> str | None:
    """Why the propagator's system is not one that Operator can read."""
    if not _is_gpaws(propagator, "dot", "ExplicitCrankNicolson"):
        return f"the propagator {type(propagator).__name__} has an operator of its own"
    if propagator.preconditioner is not None or not _is_gpaws(propagator, "apply_preconditioner", "BasePropagator"):
        return "it has a preconditioner"
    if not isinstance(propagator.time_step, numbers.Real):
        return "the time step is not a real number"
    wfs, time_dependent = propagator.wfs, propagator.td_hamiltonian
    if type(wfs.kin).__name__ != "GUCLaplace" or type(wfs.pt).__name__ != "LocalizedFunctionsCollection":
        return "its wave functions do not use finite differences and real-space projectors"
    if not _is_gpaws(propagator.td_overlap, "apply", "Overlap"):
        return "it has an overlap operator of its own"
    if _is_kick(propagator):
        return None
    if not (
        _is_gpaws(time_dependent, "apply", "TimeDependentHamiltonian")
        and _is_gpaws(time_dependent.hamiltonian, "apply", "Hamiltonian")
        and _is_gpaws(time_dependent.hamiltonian, "apply_local_potential", "Hamiltonian")
    ):
        return "it has a Hamiltonian of its own"
    if time_dependent.P is not None:
        return "it has Ehrenfest's extra term"
    if getattr(time_dependent.hamiltonian.xc, "type", None) == "MGGA":
        return "the functional is a meta-GGA"
    boundary = time_dependent.absorbing_boundary
    if boundary is not None and boundary.type != "IPOT":
        return f"the absorbing boundary is of type {boundary.type}, and no imaginary potential"
    return None


def _first_point(gd: Any) -> Any:
    """GPAW does not store point 0 of an open axis."""
    return 1 - gd.pbc_c.astype(int)


def _domain_of(gd: Any) -> GridDomain:
    comm, neighbours = gd.comm, gd.neighbor_cd.tolist()

    def exchange(axis: int, to_lower: Any, to_upper: Any, from_lower: Any, from_upper: Any) -> None:
        requests = []
        for side, (sent, received) in enumerate([(to_lower, from_lower), (to_upper, from_upper)]):
            if sent is not None:
                requests.append(comm.receive(received, neighbours[axis][side], _TAGS[1 - side], False))
                requests.append(comm.send(sent, neighbours[axis][side], _TAGS[side], False))
        comm.waitall(requests)

    return GridDomain(gd.beg_c - _first_point(gd), gd.n_c, exchange, comm.sum)


def _directions_of(kinetic: Any) -> list[tuple[Any, float]]:
    """A nearest neighbour's coefficient is its direction's weight, times -1/2 and 2 radius / (radius + 1)."""
    radius, rounding = int(kinetic.mp), 1e-15 * abs(kinetic.coef_p[0])
    return [
        (step, -coefficient * (radius + 1) / radius)
        for step, coefficient in zip(np.array(kinetic.offset_pc), kinetic.coef_p, strict=True)
        if np.abs(step).max() == 1 and tuple(step) > (0, 0, 0) and abs(coefficient) > rounding
    ]


def _sphere_of(sphere: Any, gd: Any) -> tuple[Any, Any]:
    """GPAW keeps each radial function and periodic image apart, as runs of the domain's flat indices."""
    if not sphere.A_wgm:
        return np.zeros((0, 3), int), np.zeros((0, sphere.Mmax))
    parts = []
    for runs, image in zip(sphere.G_wb, sphere.sdisp_wc, strict=True):
        lengths = runs[1::2] - runs[::2]
        flat = np.arange(lengths.sum()) + np.repeat(runs[1::2] - lengths.cumsum(), lengths)
        parts.append(np.transpose(np.unravel_index(flat, gd.n_c)) + gd.beg_c - _first_point(gd) + image * gd.N_c)
    points, places = np.unique(np.concatenate(parts).astype(int), axis=0, return_inverse=True)
    values = np.zeros((len(points), sphere.Mmax))
    rows = np.split(places.ravel(), np.cumsum([len(part) for part in parts])[:-1])
    for own_rows, first, part in zip(rows, sphere.M_w, sphere.A_wgm, strict=True):
        values[own_rows, first : first + part.shape[1]] = part
    return points, values


class Operator:
    """The GridHamiltonian for one set of GPAW's wave functions."""

    def __init__(self, wfs: Any, device: str) -> None:
        gd = wfs.gd
        self.wfs = wfs
        self.hamiltonian = GridHamiltonian(
            gd.N_c - _first_point(gd),
            gd.h_cv,
            periodic=gd.pbc_c,
            radius=int(wfs.kin.mp),
            directions=_directions_of(wfs.kin),
            domain=_domain_of(gd),
            device=device,
        )
        self._projectors = None  # GPAW makes a new object when the atoms move
        self._kinds: set[object] = set()

    def update(self, propagator: Any) -> bool:
        """Takes the propagator's present terms. Returns whether they are of a kind that it has not had before."""
        wfs, kpt, time_dependent = self.wfs, propagator.kpt, propagator.td_hamiltonian
        if self._projectors is not wfs.pt.lfc:
            self.hamiltonian.set_projectors(_sphere_of(sphere, wfs.gd) for sphere in wfs.pt.sphere_a)
            self._projectors = wfs.pt.lfc
            self._kinds.clear()

        width = max((setup.ni for setup in wfs.setups), default=0)
        dH, dO = np.zeros((2, len(wfs.setups), width, width))
        potential: Any = None
        is_kick, strength = _is_kick(propagator), np.zeros(3)
        if is_kick:
            strength = time_dependent.abs_hamiltonian
        else:
            potential = time_dependent.hamiltonian.vt_sG[kpt.s]
            if time_dependent.absorbing_boundary is not None:
                potential = potential + time_dependent.absorbing_boundary.get_potential_matrix()
            if time_dependent.td_potential is not None:
                laser = time_dependent.td_potential.strength
                strength = np.add(laser(time_dependent.time), laser(time_dependent.old_time)) / 2
            for atom, packed in time_dependent.hamiltonian.dH_asp.items():
                dH[atom, : wfs.setups[atom].ni, : wfs.setups[atom].ni] = unpack_hermitian(packed[kpt.s])
            wfs.gd.comm.sum(dH)  # each atom's matrix is in one domain
        for atom, setup in enumerate(wfs.setups):
            dO[atom, : setup.ni, : setup.ni] = setup.dO_ii

        self._set_field(strength, time_dependent.spos_ac, dH)
        self.hamiltonian.set_k_point(wfs.pt.ibzk_qc[kpt.q])
        self.hamiltonian.set_kinetic_factor(0 if is_kick else 0.5)
        self.hamiltonian.set_potential(potential)
        self.hamiltonian.set_matrices(dH, dO)

        kind = is_kick, kpt.s, kpt.q, bool(np.any(strength)), np.iscomplexobj(potential)
        is_new = kind not in self._kinds
        self._kinds.add(kind)
        return is_new

    def _set_field(self, strength: Any, positions: Any, dH: Any) -> None:
        """Also adds the field within the spheres to dH, from the multipoles of each pair of partial waves.

        GPAW takes its coordinates from the cell's diagonal alone. It builds the right-hand side with them, so the
        solve must use them too. On a skewed cell they amount to another uniform field.
        """
        gd = self.wfs.gd
        self.hamiltonian.set_field(np.linalg.solve(gd.h_cv, gd.h_cv.diagonal() * strength), -_first_point(gd) @ gd.h_cv)
        if not np.any(strength):
            return
        for atom, setup in enumerate(self.wfs.setups):
            at_the_centre = np.dot(positions[atom] * gd.cell_cv.diagonal(), strength)
            slopes = np.asarray(strength)[[1, 2, 0]] / np.sqrt(3)  # the harmonics of l = 1 go as y, z and x
            weights = np.sqrt(4 * np.pi) * np.array([at_the_centre, *slopes])
            dH[atom, : setup.ni, : setup.ni] += setup.Delta_iiL[:, :, :4] @ weights
