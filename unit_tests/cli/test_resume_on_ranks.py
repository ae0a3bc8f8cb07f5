"""Checkpoints under mpirun, which MPIEXEC names."""

import os
import signal
from pathlib import Path

import test_resume
from command import PROGRAM, on, read_frames, wait_until


class KillsOnTwoRanks(test_resume.Kills):
    launcher = on(2)


class RelaxationsOnTwoRanks(test_resume.Relaxations):
    launcher = on(2)


class FullDiskOnTwoRanks(test_resume.FullDisk):
    launcher = on(2)


class Launcher(test_resume.ResumeTest):
    def test_the_checkpoint_outlasts_the_launcher_and_any_number_of_ranks_takes_it_up(self):
        job = self.job(*self.bath, "--checkpoint=0", "--resume", steps=3000, copies="5,4,3", every=100)
        unbroken = self.unbroken(job)
        self.launcher = on(2)
        process = self.start(*job, lines=0)
        self.assertTrue(wait_until(self.state.exists))
        process.terminate()
        process.communicate(timeout=60)
        self.launcher = on(3)
        self.assertGreater(self.result(*job)["resumed_at"], 0)
        self.assert_ends_as(unbroken)

    def test_the_slurm_script_saves_before_it_requeues_and_then_goes_on(self):
        """Its crystal is smaller, and its scontrol is a stand-in."""
        script = (Path(__file__).resolve().parents[2] / "examples" / "md.sbatch").read_text()
        self.write("job", script.replace("20,20,20", "3,3,3").replace("--pressure 0", "--pressure 1e6"))
        self.crystal.rename(self.folder / "cell.extxyz")
        self.alloy[1].rename(self.folder / "CuNi.eam.alloy")
        self.write("mpirun", f'#!/bin/sh\nexec {" ".join(map(str, on(2)))} "$@"').chmod(0o755)
        self.write("scontrol", '#!/bin/sh\ncp state.extxyz "$1.$2"').chmod(0o755)
        path = os.pathsep.join([str(self.folder), str(Path(PROGRAM).resolve().parent), os.environ["PATH"]])
        self.command = lambda: ["bash", "job"]
        step = None
        for job in ("1", "2"):
            process = self.start(lines=0, cwd=self.folder, env={**os.environ, "PATH": path, "SLURM_JOB_ID": job})
            self.assertIn("precision\n" if step is None else f"resumed at step {step} ", process.stdout.readline())
            process.send_signal(signal.SIGUSR1)
            self.assertIn("interrupted at step", process.communicate(timeout=60)[1])
            step = read_frames(self.folder / f"requeue.{job}")[0]["step"]
