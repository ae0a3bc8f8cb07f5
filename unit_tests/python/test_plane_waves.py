"""Augmentation, atomic fields, spinors and the UPF reader."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import potentia

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CELL = [[6, 0.3, 0], [-0.5, 6.5, 0.2], [0.4, 0, 7]]
POSITIONS = [[0.1, 0.2, 0.3], [0.6, -0.4, 1.2]]


def random_waves(*shape):
    return np.random.default_rng(1).normal(size=(*shape, 2)) @ [1, 1j]


def assert_close(found, expected, tolerance):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def test_augmentation_cases(place, cases, pseudo):
    for case, load, _ in cases("augmentation"):
        crystal = ([pseudo / name for name in case["upf"]], case["cell"], case["species"], case["positions"])
        projectors = potentia.Projectors(*crystal, cutoff=case["psi_cutoff"], k=case["k"], miller=load("psi_miller"))
        charges, fields = (
            make(*crystal, miller=load("miller")) for make in (potentia.Augmentation, potentia.AtomicFields)
        )
        psi, rho, potential = (place.put(load(name)) for name in ("psi", "density_matrix", "potential"))
        found = {
            "density_matrix": projectors.density_matrix(psi, case["occupations"]),
            "rho_aug": charges.density(rho),
            "d_matrices": charges.d_matrices(potential),
            "forces": charges.forces(rho, potential),
            "stress": place.put(charges.stress(rho, potential)),
            "v_local": fields.local_potential(like=psi),
            "core_density": fields.core_density(like=psi),
            "atomic_density": fields.atomic_density(like=psi),
            "local_forces": fields.local_forces(place.put(load("density"))),
        }
        for name, tolerance in case["tolerances"]["same_quadrature"].items():
            assert_close(place.get(found[name]), load(name), tolerance)
        overlap = place.get(projectors.apply_h_and_s(psi, q=charges.q_matrices(like=psi))[1])
        assert_close(load("psi").conj() @ overlap.T, np.eye(len(overlap)), 1e-9)
        two_spins = place.get(charges.density(place.put([load("density_matrix"), -2 * load("density_matrix")])))
        assert_close(two_spins, [load("rho_aug"), -2 * load("rho_aug")], 1e-9)


def test_spin_orbit_cases(place, cases, pseudo):
    for case, load, folder in cases("spin-orbit"):
        crystal = ([pseudo / name for name in case["upf"]], case["cell"], range(len(case["upf"])), case["positions"])
        with pytest.raises(potentia.Error, match="spin-orbit coupling"):
            potentia.Projectors(*crystal, cutoff=1)
        projectors = potentia.Projectors(
            *crystal, cutoff=case["cutoff"], k=case["k"], miller=load("miller"), spinors=True
        )
        rows = projectors.first_rows[1]
        assert_close(projectors.d_matrices[0, :, :, :rows, :rows], load("d_so_0"), 1e-14)
        psi = place.put(load("psi"))
        v_psi, s_psi = map(place.get, projectors.apply_h_and_s(psi))
        assert_close(v_psi[:4], load("vnl_psi"), 1e-8)
        assert_close(np.einsum("msg,nsg->mn", load("psi").conj(), s_psi), np.eye(len(s_psi)), 1e-8)
        rho = place.get(projectors.density_matrix(psi, case["occupations"]))
        assert rho.shape[:2] == (4, len(case["upf"]))
        assert projectors.project(psi).shape == (len(s_psi), 2, projectors.first_rows[-1])
        spins_first = place.put(np.zeros((2, len(s_psi), len(projectors.miller)), complex))
        projectors.apply(psi, spins_first.swapaxes(0, 1), d=place.put(projectors.d_matrices))
        assert_close(place.get(spins_first).swapaxes(0, 1), v_psi, 1e-14)
        if not (folder / "s_psi.npy").exists():
            assert_allclose(place.get(projectors.forces(psi, case["occupations"])), case["forces"], rtol=0, atol=1e-7)
            assert_allclose(projectors.stress(psi, case["occupations"]), case["stress"], rtol=0, atol=1e-7)


def test_gaussian_charges_have_their_closed_forms(place, ultrasoft_upf):
    species = potentia.read_upf(ultrasoft_upf)
    assert (species.valence, species.q.tolist(), list(species.charges)) == (2, [[1]], [(0, 0, 0)])
    miller = potentia.gk_sphere(CELL, (0, 0, 0), 3, gamma_half_sphere=True)
    g2 = ((2 * np.pi * miller @ np.linalg.inv(CELL).T) ** 2).sum(axis=1)
    clouds = np.exp(-g2 / 4 - 2j * np.pi * (POSITIONS @ miller.T)) / np.linalg.det(CELL)
    crystal = (ultrasoft_upf, CELL, [0, 0], POSITIONS)
    charges = potentia.Augmentation(*crystal, miller=miller, gamma_half_sphere=True)
    assert_close(place.get(charges.density(place.put([[[2.0]], [[3.0]]]))), [2, 3] @ clouds, 1e-9)
    potential = potentia.AtomicFields(*crystal, miller=miller, gamma_half_sphere=True).local_potential()
    assert_close(potential[1:], -8 * np.pi * clouds.sum(axis=0)[1:] / g2[1:], 1e-9)
    screening = np.linalg.det(CELL) * (clouds.conj() @ (np.where(g2 > 0, 2, 1) * potential)).real
    assert_close(place.get(charges.d_matrices(place.put(potential)))[:, 0, 0], 1.5 + screening, 1e-9)
    with pytest.raises(potentia.Error, match="potential has extents"):
        charges.d_matrices(potential[1:])


def test_a_callers_own_spin_blocks(place, gaussian_upf):
    projectors = potentia.Projectors(gaussian_upf, CELL, [0, 0], POSITIONS, cutoff=2, k=(0.1, 0, 0), spinors=True)
    beta, psi, d = projectors.values(), random_waves(3, 2, len(projectors.miller)), random_waves(2, 2, 2, 1, 1)
    expected = np.einsum("ag,ast,ah,nth->nsg", beta, d[..., 0, 0], beta.conj(), psi)
    assert_close(place.get(projectors.apply(place.put(psi), d=d)), expected, 1e-13)
    with pytest.raises(potentia.Error, match=r"spinors are \[band\]\[2\]\[G\]"):
        projectors.apply(psi[0, 0])
    with pytest.raises(potentia.Error, match="d has the shape"):
        projectors.apply(psi, d=d.reshape(8, 1, 1))


def test_a_half_sphere_gives_the_whole_spheres_sums(place, gaussian_upf):
    half = potentia.Projectors(gaussian_upf, CELL, [0, 0], POSITIONS, cutoff=3, gamma_half_sphere=True)
    miller = np.concatenate([half.miller, -half.miller[1:]])
    assert sorted(map(tuple, miller)) == sorted(map(tuple, potentia.gk_sphere(CELL, (0, 0, 0), 3)))
    whole = potentia.Projectors(gaussian_upf, CELL, [0, 0], POSITIONS, cutoff=3, miller=miller)
    psi = random_waves(2, len(half.miller))
    psi[:, 0] = 1
    assert_close(place.get(half.project(place.put(psi))), whole.project(np.hstack([psi, psi[:, 1:].conj()])), 1e-13)
    with pytest.raises(potentia.Error, match="only one of G and -G"):
        half.set_k_point((0, 0, 0), miller)
    assert half.project(psi).shape == (2, 2)


def test_k_points_and_atoms_move_and_a_changed_file_is_read_again(place, gaussian_upf):
    like = place.put([0.0])
    moved = potentia.Projectors(gaussian_upf, CELL, [0, 0], np.zeros((2, 3)), cutoff=3)
    moved.values(like=like)
    moved.set_k_point((0.2, 0, 0.4))
    moved.set_positions(POSITIONS)
    gaussian_upf.write_text(gaussian_upf.read_text().replace("<PP_DIJ>3", "<PP_DIJ>5"))
    fresh = potentia.Projectors(gaussian_upf, CELL, [0, 0], POSITIONS, cutoff=3, k=(0.2, 0, 0.4))
    assert_close(place.get(moved.values(like=like)), fresh.values(), 1e-13)
    assert (moved.d_matrices[0, 0, 0], fresh.d_matrices[0, 0, 0]) == (1.5, 2.5)
    assert fresh.row_labels.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0]]


def test_core_and_local_derivatives_match_finite_differences(place, pseudo):
    miller = potentia.gk_sphere(CELL, (0, 0, 0), 4)
    partner, volume = random_waves(len(miller)), np.linalg.det(CELL)
    move, strain = np.random.default_rng(2).normal(size=(2, 3, 3)) * 1e-5

    def fields(cell=CELL):
        return potentia.AtomicFields(pseudo / "O.pz-kjpaw.UPF", cell, [0, 0], POSITIONS, miller=miller)

    at_rest, moved = fields(), fields()
    for kind, name in (("local", "local_potential"), ("core", "core_density"), ("atomic", "atomic_density")):
        by_move = by_strain = 0
        for sign in (1, -1):
            moved.set_positions(POSITIONS + sign * move[:2] @ np.linalg.inv(CELL))
            by_move += sign * volume * np.vdot(partner, getattr(moved, name)()).real / 2
            by_strain += sign * np.vdot(partner, getattr(fields(CELL @ (np.eye(3) + sign * strain.T)), name)()).real / 2
        forces = place.get(getattr(at_rest, kind + "_forces")(place.put(partner)))
        assert_allclose(-np.vdot(forces, move[:2]), by_move, rtol=1e-6)
        if kind != "atomic":
            assert_allclose(np.vdot(getattr(at_rest, kind + "_stress")(partner), strain), by_strain, rtol=1e-6)


def test_bessel_transform(place):
    r, q = 0.01 * np.arange(1001), np.array([0, 0.5, 2])
    f, gaussian = place.put(r * np.exp(-r * r / 2)), np.sqrt(np.pi / 2) * np.exp(-q * q / 2)
    assert_close(place.get(potentia.bessel_transform(r, f, 1, q)), q * gaussian, 1e-9)
    slopes = potentia.bessel_transform(r, f[None], 1, q, derivative=True, rab=np.full(1001, 0.01))
    assert_close(place.get(slopes), [(1 - q * q) * gaussian], 1e-12)
    with pytest.raises(potentia.Error, match="rab"):
        potentia.bessel_transform(r, f, 1, q, quadrature="qe")


def test_a_faulty_part_is_named_where_it_is_needed(gaussian_upf):
    gaussian_upf.write_text(gaussian_upf.read_text().replace("</UPF>", "<PP_RHOATOM>1 2</PP_RHOATOM></UPF>"))
    with pytest.warns(RuntimeWarning, match="PP_RHOATOM has 2 values"):
        assert potentia.read_upf(gaussian_upf).d.tolist() == [[1.5]]
    with pytest.raises(potentia.Error, match="PP_RHOATOM has 2 values"):
        potentia.AtomicFields(gaussian_upf, CELL, [0], [[0, 0, 0]], miller=[[0, 0, 0]])


@pytest.mark.filterwarnings("error")
def test_every_upf_file_of_the_package_loads(pseudo):
    names = [*pseudo.iterdir(), *Path("/usr/share/doc/quantum-espresso").rglob("*")]
    paths = [path for path in names if re.search(r"\.upf(\.gz)?$", path.name, re.IGNORECASE)]
    assert paths
    for path in paths:
        species = potentia.read_upf(path)
        crystal = (species, CELL, [0], [[0, 0, 0]])
        electrons = potentia.AtomicFields(*crystal, miller=[[0, 0, 0]]).atomic_density()[0] * np.linalg.det(CELL)
        assert 0.6 < electrons.real / species.valence < 1.001, path
        # The charges integrate to the file's own Q. Those of lead have a kink, where no quadrature is accurate.
        tolerance = 3e-3 if path.name == "Pb.pz-d-van.UPF" else 1e-4
        projectors = potentia.Projectors(*crystal, cutoff=0, spinors=True, quadrature="sirius")
        integrals = potentia.Augmentation(*crystal, miller=[[0, 0, 0]]).q_matrices()
        assert_allclose(
            projectors.spin_blocks(integrals), projectors.q_matrices, rtol=0, atol=tolerance, err_msg=path.name
        )


def test_the_default_overlap_has_the_integrals_of_the_charges(ultrasoft_upf):
    ultrasoft_upf.write_text(ultrasoft_upf.read_text().replace("<PP_Q>1<", "<PP_Q>1.001<"))
    crystal = (ultrasoft_upf, CELL, [0], [[0, 0, 0]])
    projectors = potentia.Projectors(*crystal, cutoff=1)
    assert_allclose(projectors.q_matrices, 1, rtol=1e-12)
    assert potentia.Projectors(*crystal, cutoff=1, quadrature="sirius").q_matrices.item() == 1.001
    for name in ("q_matrices", "cutoff"):
        with pytest.raises(AttributeError, match="give it as an argument"):
            setattr(projectors, name, 2)


def test_the_scf_example_gives_the_energy_forces_and_stress_of_pw_x(pseudo):
    def results(text):
        rows = re.findall(r"^!? +(\S+) +(\S+) +(\S+)$", text.split("&control")[0], re.MULTILINE)
        return float(re.search(r"total energy(?: of|:) (\S+) Ry", text)[1]), *np.split(np.array(rows, float), [2])

    command = [sys.executable, EXAMPLES / "silicon_scf.py", pseudo / "Si.pbe-nl-rrkjus_psl.1.0.0.UPF"]
    energy, forces, stress = results(subprocess.check_output(command, text=True))
    qe_energy, qe_forces, qe_stress = results((EXAMPLES / "silicon_scf.in").read_text())
    assert abs(energy - qe_energy) < 1e-6
    assert_allclose(forces, qe_forces, rtol=0, atol=1e-6)
    assert_allclose(np.diag(stress), -np.diag(qe_stress), rtol=0, atol=3e-8)
    # Off the diagonal pw.x adds two terms that are not symmetric, one of them transposed.
    assert_allclose(stress, -qe_stress, rtol=0, atol=5e-7)
    assert_allclose(stress, stress.T, rtol=0, atol=2e-8)
