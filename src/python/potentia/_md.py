"""Molecular dynamics."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, host_array
from ._files import Elements, listed_names, new_names
from ._foreign import require_plain_numbers
from ._kinds import result_kind
from ._md_arrays import AtomArrays, read_only
from ._native import Error
from ._potential import Potential, PotentialOrPaths
from ._pressure import Pressure, pressures_of
from ._structure import Start, one_name_each

if TYPE_CHECKING:
    from ase import Atoms

_DAMPING, _BAROSTAT_DAMPING = 0.1, 0.1


class _ThermoRow(NamedTuple):
    step: int
    pe: float
    ke: float
    temp: float
    press: float


class Thermo(_ThermoRow):
    """Energies are totals in eV, temp is in K, and press is in bar: NaN if the cell has no volume.

    It unpacks to step, pe, ke, temp and press. The rest are attributes only.

    Attributes:
        time: In ps.
        volume: In cubic angstrom.
        stress: In bar, with the kinetic part: xx yy zz xy xz yz. It is positive under tension.
    """

    time: float = math.nan
    volume: float = math.nan
    stress: NDArray[np.float64] = np.broadcast_to(math.nan, 6)


def _thermostat(langevin: float | None, damping: float) -> tuple[float, float, float, int] | None:
    require_plain_numbers(langevin=langevin, damping=damping)
    return None if langevin is None else (langevin, damping, langevin, 0)


def _barostat(pressure: Pressure | None, kind: str | None, damping: float) -> tuple[Pressure | None, str | None, float]:
    require_plain_numbers(barostat_damping=damping)
    return pressures_of(pressure), kind, damping


class Dynamics(AtomArrays):
    """Molecular dynamics with EAM, ADP or MEAM, in angstrom, eV, ps and bar. It runs on the GPU if the build has one.

    To steer a run, set dt, langevin, damping, pressure, barostat, barostat_damping or cell between calls. To change
    its atoms, set positions, velocities, species or symbols.

    It copies its arrays, and gives arrays of the library and on the device that the first positions came in.

    The random numbers follow from the seed and the starting atoms, so runs from different starts have unrelated noise.
    A pickled or copied run, and one that goes through to_atoms and from_atoms, go on with the noise that they had.
    """

    def __init__(
        self,
        potential: PotentialOrPaths,
        symbols: Sequence[str],
        positions: ArrayLike,
        cell: ArrayLike | None = None,
        pbc: bool | ArrayLike = True,
        *,
        dt: float,
        velocities: ArrayLike | None = None,
        temperature: float | None = None,
        langevin: float | None = None,
        damping: float = _DAMPING,
        seed: int = 1,
        style: str | None = None,
        elements: Elements | None = None,
        precision: str = "double",
        skin: float = 1.0,
        pressure: Pressure | None = None,
        barostat: str | None = None,
        barostat_damping: float = _BAROSTAT_DAMPING,
        zero_momentum: bool = False,
        masses: ArrayLike | None = None,
        fixed: ArrayLike | None = None,
        step: int = 0,
        time: float | None = None,
        continuation: str | None = None,
    ) -> None:
        """
        Args:
            potential, style, elements, precision: As for potentia.ase.EAM.
            symbols: Each atom's element.
            cell, pbc: Lattice vectors, one a row, and which of them are periodic. No cell means a free cluster.
            velocities: In angstrom/ps, which is not ASE's unit. The default is rest.
            temperature: Replaces the velocities by random ones, in K.
            langevin, damping: A thermostat's temperature and time constant. Without one the energy is conserved.
            pressure, barostat, barostat_damping: A barostat's pressure, whether it is "iso" or "aniso", and its time
                constant. It needs the thermostat. Three pressures are one for each axis, where None holds the axis.
                The default is "iso" for one pressure, and "aniso" for three.
            zero_momentum: Holds the centre of mass at rest, along the axes on which no atom is fixed.
            masses: One for each atom, in g/mol. The default is the potential's.
            fixed: A flag for each atom, or for each of its x, y and z. Fixed atoms only follow the cell.
            step, time: Where the run starts. The default time is step * dt.
            continuation: That attribute of the run whose state this is. The noise then goes on as it would have there.
        """
        require_plain_numbers(dt=dt, temperature=temperature, skin=skin, time=time)
        symbols = one_name_each(symbols)
        if renamed := new_names(elements):
            symbols = [renamed.get(symbol, symbol) for symbol in symbols]
        self._start = Start(symbols, positions, cell, pbc, velocities, masses, fixed, step, time, continuation)
        self._kind = result_kind(positions=positions, velocities=velocities, cell=cell, masses=masses)
        _native.check_run_options(
            langevin is not None,
            damping != _DAMPING,
            pressure is not None,
            barostat not in (None, "iso"),
            barostat_damping != _BAROSTAT_DAMPING,
        )
        self._dt, self._langevin, self._damping = dt, langevin, damping
        self._pressure, self._barostat, self._barostat_damping = _barostat(pressure, barostat, barostat_damping)
        self._zero_momentum = bool(zero_momentum)
        self._template: Any = None  # the Atoms that the run was made from
        self._has_warned = self._has_set_species = False
        self._seed, self._skin, self._precision = seed, skin, precision
        whole = Potential.read(potential, style, listed_names(elements))  # a copy, which later changes do not reach
        self._whole = whole
        self._renamed = whole._version.names(elements)
        self._begin(self._start, self._start.choose_potential(whole, None, None, precision), {}, temperature)

    def _begin(
        self,
        start: Start,
        potential: _native.ChosenPotential,
        element_masses: dict[str, float],
        temperature: float | None = None,
    ) -> None:
        self._inner = _native.Dynamics(
            potential,
            start.hand_over(),
            self._dt,
            self._skin,
            temperature,
            _thermostat(self._langevin, self._damping),
            self._seed,
            (self._pressure, self._barostat, self._barostat_damping),
            self._zero_momentum,
            element_masses,
        )
        self._start, self._potential = start, potential
        start.elements = potential.elements

    def _snapshot(self) -> tuple[dict[str, Any], dict[str, float]]:
        """The arguments of a Start from which the run goes on, and the masses that a change of species gives."""
        positions, velocities, cell, mass_of, continuation, types, masses = self._inner.state()
        start, now = self._start, self._advance(0)
        atoms = {
            "symbols": start.elements,
            "types": types,
            "positions": positions,
            "cell": cell,
            "pbc": start.periodic,
            "velocities": velocities,
            "masses": masses if masses.size else None,
            "fixed": start.fixed if start.fixed.size else None,
            "step": now.step,
            "time": now.time,
            "continuation": continuation,
        }
        return atoms, mass_of if masses.size else {}

    def __getstate__(self) -> dict[str, Any]:
        atoms, element_masses = self._snapshot()
        # An array's library knows how to pickle its device.
        sample = self._kind.give(np.zeros(1, np.float32))
        kept = {name: value for name, value in vars(self).items() if name not in ("_inner", "_start", "_kind")}
        return {"attributes": kept, "atoms": atoms, "element_masses": element_masses, "sample": sample}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from before species could be set has only the elements in use.
        vars(self).update({"_whole": None, "_renamed": {}, "_has_set_species": False, **state["attributes"]})
        self._kind = result_kind(positions=state["sample"])
        self._begin(Start(**state["atoms"]), self._potential, state.get("element_masses", {}))

    @classmethod
    def from_atoms(
        cls,
        potential: PotentialOrPaths,
        atoms: "Atoms",
        *,
        elements: Elements | None = None,
        velocity_unit: str | None = None,
        **options: Any,
    ) -> "Dynamics":
        """Takes the positions, cell, pbc, masses, velocities, constraints, step and time. Arrays and info that ASE has
        only carried over from a file, such as "velo" and "fixx", count as they do for the command.

        Args:
            elements: As for potentia.ase.EAM.
            velocity_unit: "A/ps" or "A/fs", for an array of velocities whose unit is not stated.
            options: The constructor's keywords, which win over the atoms' own.
        """
        from . import _atoms

        names = _atoms.names_of(atoms, elements)
        contents = _atoms.contents_of(
            atoms,
            names,
            velocity_unit,
            takes_velocities="velocities" not in options and options.get("temperature") is None,
            takes_masses="masses" not in options,
            takes_clock="step" not in options,
        )
        own = {
            "velocities": contents.velocities,
            "masses": contents.masses if contents.masses.size else None,
            "fixed": _atoms.fixed_coordinates(atoms, contents.fixed, True),
            "zero_momentum": _atoms.holds_center(atoms),
            "step": contents.step,
            "time": contents.time,
            "continuation": contents.continuation,
            "elements": listed_names(elements),
        }
        run = cls(potential, names, atoms.positions, atoms.cell.array, atoms.pbc, **{**own, **options})
        assert run._whole is not None
        run._renamed = run._whole._version.names(elements)
        keeps_constraints = "fixed" not in options and run._zero_momentum == own["zero_momentum"]
        run._template = _atoms.template_of(atoms, contents, run._start, run._zero_momentum, keeps_constraints)
        return run

    def to_atoms(self) -> "Atoms":
        """The present state, which knows its energy, forces and stress. from_atoms goes on from it."""
        from . import _atoms

        start, now = self._start, self.advance(0)
        positions, velocities, cell, mass_of, continuation, start.types, start.masses = self._inner.state()
        template = _atoms.atoms_like(start, self._zero_momentum) if self._template is None else self._template
        atoms = _atoms.moved_copy(template, positions, cell)
        if self._template is not None and self._has_set_species:
            _atoms.set_names(atoms, [start.elements[k] for k in start.types], self._renamed)
        masses = start.masses if start.masses.size else np.array([mass_of[e] for e in start.elements])[start.types]
        if not np.array_equal(masses, atoms.get_masses()):
            atoms.set_masses(masses)
        atoms.set_momenta(velocities * masses[:, None] / _atoms.PICOSECOND, apply_constraint=False)
        if atoms.has("velo"):  # from a file that Potentia wrote
            atoms.arrays["velo"] = velocities
        atoms.info.update(step=now.step, time_ps=now.time, potentia_continuation=continuation)
        _atoms.attach_results(atoms, self._inner)
        return atoms

    def advance(self, steps: int, *, ramp_to: float | None = None) -> Thermo:
        """Takes that many steps, which may be none, and reports on the last. Ctrl-C stops it between two steps.

        With `ramp_to`, the thermostat goes linearly from `langevin` to that temperature, and stays there.
        """
        if ramp_to is None:
            return self._advance(steps)
        require_plain_numbers(ramp_to=ramp_to)
        if self._langevin is None:
            raise Error("ramp_to needs a thermostat to start from; set langevin")
        first, begin = self._langevin, self._advance(0).step
        self._inner.set_thermostat((first, self._damping, ramp_to, steps))
        try:
            row = self._advance(steps)
        except KeyboardInterrupt:
            self.langevin = first + (ramp_to - first) * (self._advance(0).step - begin) / max(steps, 1)
            raise
        self._langevin = ramp_to
        return row

    def _advance(self, steps: int) -> Thermo:
        while True:
            part = min(steps, self._start.slice(self._potential))
            step, pe, ke, temp, press, time, volume, stress, past_table = self._inner.advance(part)
            if past_table is not None and not self._has_warned:
                self._has_warned = True
                _native.warn_past_table(past_table)
            steps -= part
            if steps == 0:
                row = Thermo(step, pe, ke, temp, press)
                row.time, row.volume, row.stress = time, volume, np.array(stress)
                return row

    def _take_in(self, new: list[str]) -> None:
        """Starts again from the present state, with the tables of more elements. Unused tables would slow a run."""
        assert self._whole is not None
        atoms, element_masses = self._snapshot()
        atoms["symbols"] = [*atoms["symbols"], *new]
        if self._template is not None and atoms["masses"] is not None:
            from . import _atoms

            element_masses.update(_atoms.standard_masses(new, self._renamed))
        potential = _native.ChosenPotential(self._whole._version.native, atoms["symbols"], self._precision)
        self._begin(Start(**atoms), potential, element_masses)

    def stress(self) -> Array:
        """As in Thermo, and on the host."""
        return self._kind.give_stress(self.advance(0).stress)

    @property
    def continuation(self) -> str:
        """What a new run needs, beside state(), the cell, the step and the seed, to go on with this run's noise."""
        return self._inner.state()[4]

    @property
    def cell(self) -> NDArray[np.float64]:
        """The lattice vectors, one a row. When they are set, the atoms follow the periodic ones."""
        vectors: NDArray[np.float64] = read_only(np.array(self._inner.cell()))
        return vectors

    @cell.setter
    def cell(self, vectors: ArrayLike) -> None:
        self._inner.set_cell(host_array("cell", vectors, "float64", [3, 3]).tolist())

    @property
    def dt(self) -> float:
        return self._dt

    @dt.setter
    def dt(self, value: float) -> None:
        require_plain_numbers(dt=value)
        self._inner.set_dt(value)
        self._dt = value

    def _set_thermostat(self, langevin: float | None, damping: float) -> None:
        self._inner.set_thermostat(_thermostat(langevin, damping))
        self._langevin, self._damping = langevin, damping

    @property
    def langevin(self) -> float | None:
        """The thermostat's temperature, or None without one."""
        return self._langevin

    @langevin.setter
    def langevin(self, value: float | None) -> None:
        self._set_thermostat(value, self._damping)

    @property
    def damping(self) -> float:
        return self._damping

    @damping.setter
    def damping(self, value: float) -> None:
        self._set_thermostat(self._langevin, value)

    def _set_barostat(self, pressure: Pressure | None, kind: str | None, damping: float) -> None:
        values = _barostat(pressure, kind, damping)
        self._inner.set_barostat(values)
        self._pressure, self._barostat, self._barostat_damping = values

    @property
    def pressure(self) -> Pressure | None:
        """The barostat's pressure, or a tuple with that of each axis, or None without a barostat."""
        return self._pressure

    @pressure.setter
    def pressure(self, value: Pressure | None) -> None:
        self._set_barostat(value, self._barostat, self._barostat_damping)

    @property
    def barostat(self) -> str:
        return _native.barostat_name((self._pressure, self._barostat, self._barostat_damping))

    @barostat.setter
    def barostat(self, value: str | None) -> None:
        self._set_barostat(self._pressure, value, self._barostat_damping)

    @property
    def barostat_damping(self) -> float:
        return self._barostat_damping

    @barostat_damping.setter
    def barostat_damping(self, value: float) -> None:
        self._set_barostat(self._pressure, self._barostat, value)
