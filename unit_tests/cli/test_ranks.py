"""The command under mpirun, which MPIEXEC names."""

import os
import signal
from pathlib import Path

import test_commands as alone
import test_drivers
import test_outputs
import test_stored
import test_structures
import test_whole_structures
from command import MetalTest, flat, on, wait_until
from test_interrupts import InterruptTest


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


class GravityOnThreeRanks(alone.Gravity):
    launcher = on(3)

    def test_fmm_takes_the_direct_sum_of_few_particles_with_the_files_softenings_and_the_kernel(self):
        table = self.write("soft", "m x y z eps\n2 0 0 0 8\n3 0 4 0 0\n")
        options = ["--method=fmm", "--kernel=spline", "--per-particle"]
        found = self.result("gravity", table, *options, warning="")
        self.assertEqual(found["method"], "direct")
        self.assert_close([found["potential_energy"], *found["potential"]], [-1.4, -0.7, -1.4 / 3], 1e-14)


class MetalOnFourRanks(alone.Metal):
    launcher = on(4)


class ConstraintsOnThreeRanks(test_structures.Constraints):
    launcher = on(3)


class WholeStructuresOnThreeRanks(test_whole_structures.WholeStructures):
    launcher = on(3)


class RelaxOnThreeRanks(test_drivers.Relax):
    launcher = on(3)


class EnsemblesOnThreeRanks(test_drivers.Ensembles):
    launcher = on(3)


class TrajectoriesOnTwoRanks(test_outputs.Appending):
    launcher = on(2)


class StoredStatesOnThreeRanks(test_stored.StoredStates):
    launcher = on(3)


class InterruptsOnFourRanks(InterruptTest):
    launcher = on(4)

    def test_ctrl_c_leaves_a_state(self):
        # Open MPI waits this long before its SIGTERM and again before its SIGKILL, and meanwhile reads no output.
        process = self.start_with_state(env={**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "3"})
        process.send_signal(signal.SIGINT)
        self.assert_continues(process.communicate(timeout=120)[1], self.state)


class Jobs(MetalTest):
    launcher = on(3)

    def test_the_rank_count_changes_only_the_rounding(self):
        def run(launcher):
            self.launcher = launcher
            frames = self.folder / "frames.xyz"
            options = ["--replicate", "5,4,3", "--temperature", 900, "--langevin", 600, "--trajectory", frames]
            found = self.result(*self.md, self.crystal, *options, "--steps", 40, "--every", 20, "--thermo", 10)
            lines = frames.read_text().splitlines()
            atoms = [[float(word) for word in line.split()[1:]] for line in lines if line.startswith("Cu")]
            headers = [line for line in lines if not line.startswith("Cu")]
            return [list(row.values()) for row in found["thermo"]], atoms, headers

        thermo, atoms, headers = run(())
        self.assertEqual(len(flat(atoms)), 3 * 240 * 10)
        for ranks in (1, 2, 8):
            found = run(on(ranks))
            self.assert_close(found[0], thermo, 1e-10)
            self.assert_close(found[1], atoms, 1e-10)
            self.assertEqual(found[2], headers)

    def test_a_warning_names_the_atom_that_one_process_names(self):
        # Atoms 1 and 2 pass close by each other, while all fly on into the other rank's brick.
        flat_metal = "\n\n\n1 Cu\n5 0.25 5 1 4\n29 63.5\n0 0 0 0 0\n4 3 2 1 0\n0 0 0 0 0\n"
        atoms = "Cu 0 40 0 250 0 0\nCu 0 -4 0 250 25 0\nCu 1 4 0 250 -25 0\nCu 0 -40 0 250 0 0\nCu 150 0 0 250 0 0\n"
        start = self.write("fly.xyz", f"5\nProperties=species:S:1:pos:R:3:velo:R:3\n{atoms}")
        arguments = ["md", start, "--potential", self.write("flat", flat_metal), "--velocity-unit=A/ps", "--dt=0.001"]
        for self.launcher in ((), on(2), on(3)):
            self.result(*arguments, "--steps=500", "--thermo=500", warning="density at atom 1 ")

    def test_other_commands_print_once(self):
        self.assertEqual(self.result("info")["ranks"], 3)
        self.assertEqual(self.call("--version").stdout.count("potentia"), 1)
        self.assert_refused(["md"], "is required", 2)

    def test_an_error_on_rank_0_alone_ends_the_job(self):
        arguments = [*self.md, self.crystal, "--steps", 10**9, "--json", "--trajectory"]
        self.assert_refused([*arguments, self.folder / "absent" / "frames"], "cannot write the file", timeout=60)
        self.assert_refused([*arguments, "/dev/full"], "No space left", timeout=60)

    def test_a_killed_rank_ends_the_job(self):
        process = self.start(*self.md, self.crystal, "--steps", 10**9)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        if not children.exists():
            self.skipTest("this kernel does not list a process's children")
        ranks = [int(word) for word in children.read_text().split()]
        os.kill(ranks[-1], signal.SIGKILL)
        self.assertIn("signal 9", "".join(process.communicate(timeout=60)))
        self.assertNotEqual(process.returncode, 0)
        self.assertTrue(wait_until(lambda: all(map(has_ended, ranks))))
