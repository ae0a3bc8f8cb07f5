"""Processes that a launcher starts are the ranks of one run, or say that they are not."""

import json
import os

from command import PROGRAM, MetalTest, on, read_frames


class OtherLaunchers(MetalTest):
    """The variables are those that srun and MPICH's mpiexec set."""

    def environment(self, **variables):
        return {**os.environ, **{name: str(value) for name, value in variables.items()}}

    def test_processes_that_are_no_ranks_stop_unless_they_are_meant_to_be_apart(self):
        state = self.folder / "state.xyz"
        arguments = [*self.md, self.crystal, "--steps=1", "--final", state]
        for launcher, variables in [
            ((), {"SLURM_STEP_NUM_TASKS": 4, "SLURM_NTASKS": 4, "SLURM_PROCID": 0}),
            ((), {"SLURM_NTASKS": 4, "SLURM_PROCID": 2}),
            (on(1)[:1], {"PMI_SIZE": 4, "PMI_RANK": 0, "OMPI_MCA_ess_singleton_isolated": 1}),
        ]:
            self.launcher, env = launcher, self.environment(**variables)
            self.assert_refused(arguments, "started 4 processes", env=env)
            self.assertFalse(state.exists())
            self.assertEqual(self.result(*arguments, "--no-mpi", env=env)["ranks"], 1)
            state.unlink()

    def test_a_batch_script_is_one_process(self):
        self.assertEqual(self.result("info", env=self.environment(SLURM_NTASKS=4, SLURM_PROCID=0))["ranks"], 1)


class Inputs(MetalTest):
    launcher = on(2)

    def test_ranks_with_different_arguments_are_refused(self):
        self.launcher = on(1)
        first, second = ([*self.md, self.crystal, "--steps=1", "--seed", seed] for seed in (1, 2))
        self.assert_refused([*first, ":", "-n", 1, PROGRAM, *second], "different arguments")

    def test_a_task_farm_needs_no_mpi(self):
        for rank in (0, 1):
            (self.folder / str(rank)).mkdir()
            self.write(f"{rank}/start", f"2\n\nCu 0 0 0\nCu {2 + rank} 0 0\n")
            self.write(f"{rank}/table", f"1 0 0 0 0 0 0\n1 {2 + rank} 0 0 0 0 0\n")
        self.launcher = (*on(2), "sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh")
        md = [*self.md, "start", "--steps=0", "--final=state"]
        for arguments in (md, ["gravity", "table"]):
            self.assert_refused(arguments, "different files under this name; for a run of its own", cwd=self.folder)
        self.assertEqual(self.call("--no-mpi", *md, cwd=self.folder).returncode, 0)
        self.assertEqual([read_frames(self.folder / f"{rank}/state")[0]["pos"][1][0] for rank in (0, 1)], [2, 3])

    def test_a_pipe_reaches_all_ranks(self):
        found = self.result("eam", "/dev/stdin", *self.potential, input=self.dimer.read_text())
        self.assert_close(found["energy"], 0.5, 1e-8)

    def test_the_ranks_share_the_cores_that_the_job_has(self):
        cores = sorted(os.sched_getaffinity(0))[:4]
        # The launch script sets a thread count, which would take precedence.
        self.launcher = (on(2)[0], "env", "-u", "OMP_NUM_THREADS", *on(2)[1:], "--bind-to", "none")
        done = self.call("info", "--json", preexec_fn=lambda: os.sched_setaffinity(0, cores))
        self.assertIn(json.loads(done.stdout)["host_threads"], {1, len(cores) // 2}, done.stderr)
